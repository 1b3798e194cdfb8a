"""What ten times the sessions cost when they are long: python -m benchmarks.long_sessions [SESSIONS]

Each has 3 turns. A reply is 4 KB and comes with 2 KB of passages. The second run reuses every verdict of the first.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx2
import psutil

from benchmarks import workload
from benchmarks.drills.common import serving
from benchmarks.scale.timing import Stopwatch
from tests.support import Command, Response, Server, fake_endpoint

PAUSE = 0.25  # seconds between saves
WORDS = [f"{number * 2654435761 % 2**28:07x}" for number in range(5_000)]


class Cost(NamedTuple):
    seconds: float  # of CPU, start-up included
    megabytes: int
    wait: float | None = None  # the longest for an answer of the server


def bot(request) -> Response:
    """The same question gets the same words, which compress no better than prose."""
    pick = random.Random(request.body["question"])
    reply, *passages = (" ".join(pick.choices(WORDS, k=size // 8)) for size in (4096, 1024, 1024))
    return Response(200, {"answer": f"[ref:{pick.getrandbits(32):08x}] {reply}", "passages": passages})


def measure(sessions: int, bot_url: str, judge_url: str) -> Iterator[tuple[str, Cost]]:
    run = ["run", "set.csv", "--bot-url", bot_url, "--bot-kind", "http", "--bot-passages-path", "passages"]
    run += ["--bot-body", json.dumps({"question": "{{question}}"}), "--judge-url", judge_url, "--judge-model", "judge"]
    with TemporaryDirectory() as folder:
        command = Command(Path(folder))
        with Path(folder, "set.csv").open("w", newline="", encoding="utf-8") as file:
            workload.write(file, workload.sessions(sessions, 3))
        yield "run", on_its_own(command, *run)
        yield "export to CSV", on_its_own(command, "export", 1, "-o", "results.csv")
        with serving(command) as (server, api):
            api.get("/tasks")  # the first request loads the API
            with (watch := Stopwatch())("search"):
                assert api.get("/tasks/1/sessions", params={"search": WORDS[0]}).json()["total"]
            yield "the server: a search", used_by(server.pid, watch.median("search"))
        with serving(command) as (server, api):
            api.get("/tasks")
            wait = longest_save(api, command.start(*run, output=subprocess.DEVNULL))
            yield "the server: a second run, and saves", used_by(server.pid, wait)
        yield "rescore", on_its_own(command, "rescore", 1)


def on_its_own(command: Command, *arguments: object) -> Cost:
    _, status, usage = os.wait4(command.start(*arguments, output=subprocess.DEVNULL).pid, 0)
    assert status == 0, arguments
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)


def longest_save(api: httpx2.Client, run: subprocess.Popen) -> float:
    """Of someone who verifies a session and undoes that, over and over until the run ends."""
    watch, path = Stopwatch(), "/tasks/1/sessions/1/verifications"
    while run.poll() is None:
        with watch("save"):
            saved = api.post(path, json={"score": 1}).raise_for_status().json()
        time.sleep(PAUSE)
        with watch("save"):
            api.delete(f"{path}/{saved['id']}").raise_for_status()
        time.sleep(PAUSE)
    assert run.returncode == 0
    return max(watch.times["save"])


def used_by(pid: int, wait: float) -> Cost:
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return Cost(sum(psutil.Process(pid).cpu_times()[:2]), int(peak) // 1024, wait)


def main(sessions: str = "1000") -> None:
    with Server(bot) as server, fake_endpoint() as url:
        server.requests = deque(maxlen=0)  # a command's peak memory counts what this process had when it forked
        small = dict(measure(int(sessions), server.url, url))
        print("| What | CPU seconds | Ten times the sessions | Ratio | MB | Ten times | Longest wait |\n" + "|---" * 7)
        for name, large in measure(int(sessions) * 10, server.url, url):
            seconds = f"{small[name].seconds:.1f} | {large.seconds:.1f} | {large.seconds / small[name].seconds:.1f}"
            wait = f"{large.wait:.2f}" if large.wait else ""
            print(f"| {name} | {seconds} | {small[name].megabytes} | {large.megabytes} | {wait} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
