"""Each limit that the manual states is passed, and the biggest are all but reached, under a memory cap."""

import itertools
import json
import subprocess
import threading
from collections.abc import Callable
from contextlib import contextmanager, suppress

import psutil

from benchmarks.drills.common import serving, store_of
from benchmarks.drills.oversized import MB, cell, questions, repeating, table, word, workbook
from benchmarks.drills.upgrades import contents
from tests.knowledge.documents import pdf, write_cases
from tests.support import Command, Response, Server, endpoint_flags
from turnscore.core.demo import add_to_new_store
from turnscore.core.store.sets import set_named

CAP_MB = 1024

# A file's name, what its refusal must say, and how to make it.
SETS = {
    "size.csv": ("50 MB", lambda: b"q" * (50 * MB + 1)),
    "rows.csv": ("200,000 rows", lambda: questions(200_001)),
    "many-rows.csv": ("200,000 rows", lambda: table(["q"] * 24 * MB)),
    "many-rows.jsonl": ("200,000 rows", lambda: b'{"question":"q"}\n' * 2 * MB),
    "rows.xlsx": ("200,000 rows", lambda: workbook(cell(f"q{n}") for n in range(200_001))),
    "columns.csv": ("16,384 columns", lambda: table(["q," * 16_384 + "q"])),
    "many-columns.csv": ("16,384 columns", lambda: table(["qq," * 16 * MB])),
    "cells.csv": ("20,000,000 cells", lambda: table(["q," * 1_000] * 20_001)),
    "cells.xlsx": ("20,000,000 cells", lambda: workbook([], '<row r="99999"><c r="XFD99999"><v>1</v></c></row>')),
    "unpacked.xlsx": ("300 MB", lambda: workbook([cell("q" * 2**14)] * 64 * 300)),
    "repeated.xlsx": ("300 MB", lambda: repeating("q" * 30_000, 200_000)),
    "cell.csv": ("32,000 characters", lambda: questions(1, 32_001)),
    "long-cell.csv": ("1,000,000 characters", lambda: questions(1, 49 * MB)),
    "turns.csv": ("500 turns", lambda: table((f"s,q{n}" for n in range(501)), "session_id,question")),
}
DOCUMENTS = {
    "size.txt": ("50 MB", lambda: b"q" * (50 * MB + 1)),
    "text.txt": ("2,000,000 characters", lambda: b"q" * 2_000_001),
    "text.html": ("2,000,000 characters", lambda: b"<p>A fact.</p>" * 3 * MB),
    "text.docx": ("2,000,000 characters", lambda: word(MB)),
    "pages.pdf": ("2,000 pages", lambda: pdf(*[[(10, 10, "A fact.")]] * 2_001)),
    "unpacked.docx": ("200 MB", lambda: word(picture_bytes=200 * MB)),
    "xml.docx": ("50 MB", lambda: word(2 * MB)),
}
NEARLY = {
    "nearly.csv": lambda: questions(200_000, 259),
    "nearly.xlsx": lambda: workbook(cell(f"问{n}".ljust(1_500, "q")) for n in range(200_000)),
}


@contextmanager
def capped(process: subprocess.Popen, megabytes: int = CAP_MB):
    """Kills a process whose resident memory passes the cap. A limit on address space would upset DuckDB."""
    watched, done, used = psutil.Process(process.pid), threading.Event(), {"MB": 0, "CPU s": 0.0}

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while used["MB"] <= megabytes:
                if done.wait(0.01):
                    return
                used["MB"] = max(used["MB"], watched.memory_info().rss // MB)
                used["CPU s"] = round(sum(watched.cpu_times()[:2]), 1)
            process.kill()

    threading.Thread(target=watch).start()
    try:
        yield used
    finally:
        done.set()
        assert used["MB"] <= megabytes, f"killed at {used}"


def run_capped(command: Command, *arguments: object, exits: int, megabytes: int = CAP_MB) -> tuple[dict, dict]:
    with command.start(*arguments, "--json") as process, capped(process, megabytes) as used:
        out, err = process.communicate()
    assert process.returncode == exits, (out + err)[:2000]
    return json.loads(out), used


@contextmanager
def unchanged(command: Command):
    """The store opens before and after, and holds the same."""

    def opened() -> dict:
        with store_of(command):
            pass
        return contents(command.folder / "home")

    before = opened()
    yield
    after = opened()
    assert after == before, [table for table in after if after[table] != before[table]]


def refused(command: Command, cause: str, *arguments: object) -> str:
    with unchanged(command):
        result, used = run_capped(command, *arguments, exits=2)
    assert cause in result["error"], result
    return f"{result['error']} {used}"


def written(command: Command, name: str, make: Callable[[], bytes]) -> str:
    (command.folder / name).write_bytes(make())
    return name


def pass_a_set_limit(command: Command, name: str) -> str:
    cause, make = SETS[name]
    return refused(command, cause, "sets", "import", written(command, name, make), "--name", name)


def pass_a_document_limit(command: Command, name: str) -> str:
    """Such a document is listed with its cause, as any that cannot be read."""
    cause, make = DOCUMENTS[name]
    with Server(write_cases) as server:
        flags = ["--name", name, "--count", 1, "--judge-url", server.url, "--judge-model", "judge"]
        result, used = run_capped(command, "sets", "generate", written(command, name, make), *flags, exits=1)
    assert cause in result["files"][0]["error"], result
    with store_of(command) as store:
        assert (set_named(store, name).size, server.requests) == (0, [])
    return f"{name}: {result['files'][0]['error']} {used}"


def pass_the_limits_of_flags(command: Command) -> str:
    cases, document = (written(command, name, lambda: questions(1)) for name in ("one.csv", "one.txt"))
    with (command.folder / "baseline.jsonl").open("wb") as file:
        file.truncate(500 * MB + 1)
    with Server() as server:
        run = ["run", cases, *endpoint_flags(server.url)]
        generate = ["sets", "generate", "--name", "New", "--judge-url", server.url, "--judge-model", "judge"]
        lines = [
            refused(command, "500 MB", *run, "--baseline", "baseline.jsonl"),
            refused(command, "3,600", *run, "--timeout", 3601),
            refused(command, "20", *run, "--retries", 21),
            refused(command, "50", *run, "--simulate", "--max-turns", 51),
            refused(command, "120", *run, "--name", "n" * 121),
            refused(command, "200", "run", *run[2:], "--simulate", "--business", "A shop", "--sessions", 201),
            refused(command, "2,000", "run", *run[2:], "--simulate", "--business", "b" * 2_001),
            refused(command, "200", *generate, "--count", 201, document),
            refused(command, "50", *generate, "--count", 1, *[document] * 51),
        ]
    assert not server.requests
    return "\n  ".join(lines)


def pass_the_response_limit(command: Command) -> str:
    """Sixteen responses at once, none of which ends."""
    with Server(lambda _: Response(200, itertools.repeat(b"x" * MB))) as server:
        name = written(command, "sixteen.csv", lambda: questions(16))
        result, used = run_capped(command, "run", name, *endpoint_flags(server.url), exits=1)
    assert (result["failed"], result["sessions"]["scored"]) == (16, 0)
    assert all("8 MB" in line["error"] for line in command.export(result["task"]))
    return f"{result['failures']} {used}"


def pass_the_api_limits(command: Command) -> str:
    def cases(count: int, turns: int = 1, chars: int = 1) -> dict:
        return {"json": {"cases": [{"turns": [{"question": f"{n}".ljust(chars, "q")}] * turns} for n in range(count)]}}

    task = command.json(
        "run", written(command, "old.csv", lambda: table(["q,a,a"], "question,expected,reply")), "--recorded"
    )
    target = "/sets/" + command.json("sets", "import", "old.csv", "--name", "API")["set"]
    endless = {"content": itertools.repeat(b" " * MB, 2_000), "headers": {"Content-Type": "application/json"}}
    rule = {"name": "Long", "criteria": {"usable": "u" * 4_001, "basic": "b", "unusable": "u"}}
    requests = [
        (f"{target}/import", {"files": {"file": ("a.csv", b"q" * 51 * MB)}}, "MB"),
        (f"{target}/import", {"files": {"file": ("a.csv", b"q" * (50 * MB + 1))}}, "50 MB"),
        (f"{target}/cases", cases(200, chars=30_000), "5 MB"),
        (f"{target}/cases", endless, "5 MB"),
        (f"{target}/cases", cases(501), "500"),
        (f"{target}/cases", cases(1, turns=501), "500 turns"),
        (f"{target}/cases", cases(1, chars=32_001), "32,000"),
        ("/rules", {"json": rule}, "4,000"),
        (f"/tasks/{task['task']}/sessions/1/verifications", {"json": {"score": 1, "reason": "r" * 5_001}}, "5,000"),
    ]
    with store_of(command) as store:
        add_to_new_store(store)  # or the server notes that it was offered
    lines = []
    with unchanged(command), serving(command) as (process, api), capped(process) as used:
        for path, options, cause in requests:
            response = api.post(path, **options)
            assert response.is_client_error, (path, response.text)
            assert cause in response.text, (cause, response.text)
            lines.append(f"{response.status_code} {response.text}")
    return "\n  ".join([*lines, str(used)])


def nearly_reach_the_limits(command: Command, name: str) -> str:
    arguments = ("sets", "import", written(command, name, NEARLY[name]), "--name", name)
    _, used = run_capped(command, *arguments, exits=0, megabytes=4 * CAP_MB)
    with store_of(command) as store:
        assert set_named(store, name).size == 200_000
    return f"{name} {used}"
