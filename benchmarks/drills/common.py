"""What several drills need."""

import socket
import subprocess
from contextlib import closing, contextmanager

import httpx2

from benchmarks import workload
from tests.support import Command, until
from turnscore.core.workspace import open_store

TURNS = 3


def write_cases(command: Command, count: int, seed: int) -> tuple[str, dict[str, list[str]]]:
    cases, name = workload.sessions(count, TURNS, seed), f"cases-{seed}.csv"
    with (command.folder / name).open("w", encoding="utf-8", newline="") as file:
        workload.write(file, cases)
    return name, cases


def store_of(command: Command):
    return closing(open_store(command.folder / "home"))


@contextmanager
def killed(command: Command, *arguments: object):
    with command.start(*arguments, output=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(command: Command):
    """The server's process and a client of its API."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (
        killed(command, "serve", "--port", port) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False, timeout=60) as api,
    ):
        until(lambda: process.poll() is not None or listens(port))
        yield process, api


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
