"""Drills on loopback: `turnscore` is killed at seeded moments, and meets endpoints that misbehave.

    python -m benchmarks.drills [KILLS [SEED]]

The kills take turns at running, importing and verifying, all on one store. A drill that fails raises.
"""

import itertools
import json
import random
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from benchmarks import workload
from benchmarks.fake_endpoint import score_of, tag_of
from core.store.case_lists import get_cases
from core.store.sets import set_named
from core.store.tasks import list_tasks
from core.store.verifications import history
from core.workspace import open_store
from tests.support import Command, Response, Server, endpoint_flags, error, sessions_of, tagged, until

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


def kill_a_run(command: Command, pick: random.Random, count: int = 300) -> str:
    name, cases = write_cases(command, count, pick.getrandbits(32))
    calls = pick.randrange(1, count * (TURNS + 1))
    with Server() as server:
        with killed(command, "run", name, *endpoint_flags(server.url)):
            until(lambda: len(server.requests) >= calls)
        with store_of(command) as store:
            task = list_tasks(store)[0].id
            kept = {each.session_id: each for each in sessions_of(store, task) if each.transcript}
        server.requests.clear()
        command("resume")
    for request in server.requests:  # a call from before the kill may arrive late, but its session was not stored
        judged = request.model == "judge"
        first = request.data["conversation"][0]["user"] if judged else request.body["messages"][0]["content"]
        paid_twice = (each for key, each in kept.items() if cases[key][0] == first)
        assert not any(each.state == "scored" or not judged for each in paid_twice), first
    with store_of(command) as store:
        sessions = sessions_of(store, task)
    assert [each.session_id for each in sessions] == list(cases)
    for each in sessions:
        wanted = [score_of(tag_of(cases[each.session_id][:n])) for n in range(1, TURNS + 1)]
        assert (each.replies, each.score) == (wanted, wanted[-1]), each.session_id
        assert each.session_id not in kept or kept[each.session_id].transcript == each.transcript
    return f"{len(kept)} of {count} sessions were stored"


def kill_an_import(command: Command, pick: random.Random, count: int = 10_000) -> str:
    """A first import shows how long one takes, and must outlive the kill. The store is written towards the end."""
    (first, _), (second, cases) = (write_cases(command, count, pick.getrandbits(32)) for _ in range(2))
    began = time.monotonic()
    command("sets", "import", first, "--name", first)
    seconds = time.monotonic() - began

    def stored(name: str) -> list[str]:
        with store_of(command) as store:
            found = set_named(store, name)
            return [each.content.session_id for each in get_cases(store, found.id)] if found else []

    with killed(command, "sets", "import", second, "--name", second) as process:
        time.sleep(seconds * pick.uniform(0.5, 1))
        acknowledged = process.poll() == 0
    kept = stored(second)
    assert kept == list(cases) or not (kept or acknowledged)
    command("sets", "import", second, "--name", second)
    assert stored(first) == stored(second) == list(cases)
    return "it had finished" if acknowledged else f"{len(kept)} of {count} cases were stored"


def kill_verifying(command: Command, pick: random.Random) -> str:
    """Verifies the latest task through the server's API. The request under way at the kill may count or not."""
    with store_of(command) as store:
        task = list_tasks(store)[0].id
        numbers = [each.number for each in sessions_of(store, task) if each.verification_id is None]
    port, acknowledged = free_port(), {}
    with (
        killed(command, "serve", "--port", port) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False, timeout=60) as api,
    ):
        until(lambda: process.poll() is not None or listens(port))
        api.get(f"/tasks/{task}").raise_for_status()
        timer = threading.Timer(pick.uniform(0.2, 2), process.kill)
        timer.start()
        with suppress(httpx2.TransportError):
            for number in numbers:
                path = f"/tasks/{task}/sessions/{number}/verifications"
                acknowledged[number] = api.post(path, json={"score": number % 3}).raise_for_status().json()["id"]
        timer.join()
    with store_of(command) as store:
        stored = {number: history(store, task, number) for number in numbers}
    for number, verification in acknowledged.items():
        assert [(each.id, each.score) for each in stored[number]] == [(verification, number % 3)]
    assert sum(map(len, stored.values())) <= len(acknowledged) + 1
    return f"{len(acknowledged)} verifications were acknowledged"


def meet_a_bad_bot(command: Command, seconds: float = 2) -> str:
    """Each misbehaviour costs its own session alone, and odd text is kept as text."""
    done, html = threading.Event(), "<script>alert(1)</script> ![](http://example.invalid/a.png)"
    answers = {
        "hangs": (lambda: done.wait() and "late", "timed out"),
        "trickles": (lambda: Response(200, (b" " for _ in iter(lambda: done.wait(0.1), True))), "timed out"),
        "sends 100 MB": (lambda: Response(200, itertools.repeat(b"x" * 10**6, 100)), "too large"),
        "is blocked": (lambda: Response(403, b"<html>Firewall</html>"), "denied"),
        "sends NUL": (lambda: "a\0b", "a\ufffdb"),
        "sends a lone surrogate": (lambda: "a\ud800b", "a\ufffdb"),
        "sends HTML": (lambda: html, html),
    }
    (command.folder / "bad.csv").write_text("\n".join(["question", *answers]), "utf-8")
    with Server(lambda call: answers[call.last][0]() if call.model == "bot" else tagged(call)) as server:
        flags = [*endpoint_flags(server.url), "--timeout", seconds, "--retries", 0]
        result = command.json("run", "bad.csv", *flags, exits=1)
        done.set()
    for (_, wanted), line in zip(answers.values(), command.export(result["task"]), strict=True):
        assert wanted in (line["error"] or line["turns"][0]["reply"]), line
        assert (line["score"] is None) == bool(line["error"]), line
    assert (result["status"], result["sessions"]["scored"]) == ("done", 3)
    return ", ".join(answers)


def ride_out_an_outage(command: Command, how: str, seconds: float = 60) -> str:
    name, cases = write_cases(command, 200, 0)
    server = Server(lambda call: time.sleep(0.05) or tagged(call))
    with server, command.start("run", name, *endpoint_flags(server.url), "--json") as process:
        until(lambda: len(server.requests) >= 100)
        if how == "answers 503":
            server.handler = lambda _: error(503, "Down for maintenance")
        else:
            server.__exit__()
            server.handler = lambda _: Response(None)  # on the connections that are still open
        time.sleep(seconds)
        server.handler = tagged
        with Server(tagged, 0 if how == "answers 503" else server.server_port):
            result = json.loads(process.communicate()[0])
    assert (result["status"], result["sessions"]["scored"]) == ("done", len(cases)), result
    return f"{how} for {seconds} s"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main(kills: int = 50, seed: int = 0) -> None:
    pick, kinds = random.Random(seed), itertools.cycle((kill_a_run, kill_an_import, kill_verifying))
    drills = [(drill, pick) for drill in itertools.islice(kinds, kills)]
    drills += [(meet_a_bad_bot,), (ride_out_an_outage, "answers 503"), (ride_out_an_outage, "takes no connection")]
    with TemporaryDirectory() as folder:
        for drill, *arguments in drills:
            print(f"{drill.__name__}: {drill(Command(Path(folder)), *arguments)}", flush=True)
    print("Passed:", dict(Counter(drill.__name__ for drill, *_ in drills)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
