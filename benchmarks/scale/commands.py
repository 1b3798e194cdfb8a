"""Each command once, start-up included. `cluster` is left out, since it never opens a store."""

import shlex
from pathlib import Path

from benchmarks import workload
from benchmarks.logs import posted
from benchmarks.scale.timing import Stopwatch
from tests.knowledge.documents import write_cases
from tests.support import Command, Server
from turnscore.core.cli.parsing import COMMANDS

SESSIONS = 100
ANYWHERE = """
    --help
    tasks
    sets list
    sets import set.csv --name Imported
    sets export 1
    sets generate faq.txt --name Generated --count 20 --judge-url {generator} --judge-model writer
    export {b}
    export {b} -o results.xlsx
    export {b} -o results.html
    compare {a} {b}
    run Imported --bot fake-bot --judge fake-judge --name Timed
    resume Timed
    rescore Timed
    logs import log.json --bot Imported
    logs score --bot Imported --sample 10 --judge key-content
    logs trend --bot Shop
    logs export --bot Shop -o log.csv
    logs delete --bot Imported --older-than 1 --yes
    rules export '{rule_name}'
    rules optimise '{rule_name}' --judge key-content
    demo
    backup -o backup.zip
    accounts add admin
    accounts add member
    accounts list
    accounts token member ci
    accounts revoke member ci
    accounts reset member
    accounts remove member
"""
DIRECT_ONLY = "restore backup.zip"


def write_files(folder: Path) -> None:
    with (folder / "set.csv").open("w", newline="", encoding="utf-8") as file:
        workload.write(file, workload.sessions(SESSIONS, 5))
    (folder / "faq.txt").write_text("".join(f"Model {n} of the tent weighs {n + 900} grams.\n" for n in range(400)))
    (folder / "log.json").write_bytes(posted(1_000, 10, "file"))
    (folder / "password").write_text("a password for the benchmark\n")


def time_commands(watch: Stopwatch, folder: Path, ids: dict[str, object], through_server: bool) -> None:
    lines = [line.strip() for line in ANYWHERE.strip().splitlines()]
    timed = {line.split()[0] for line in (*lines, DIRECT_ONLY)}
    assert set(COMMANDS) - timed == {"serve", "cluster"}, "a command is not timed"
    with Server(write_cases) as generator:
        for line in lines if through_server else (*lines, DIRECT_ONLY):
            name = f"turnscore {line.partition(' --judge-url')[0]}{', through the server' * through_server}"
            with (folder / "password").open() as password, watch(name):
                Command(folder)(*shlex.split(line.format(generator=generator.url, **ids)), stdin=password)
