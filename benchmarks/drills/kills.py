"""`turnscore` is killed at a seeded moment of a run, an import or verifying."""

import random
import threading
import time
from contextlib import suppress

import httpx2

from benchmarks.drills.common import TURNS, killed, serving, store_of, write_cases
from benchmarks.fake_endpoint import score_of, tag_of
from tests.support import Command, Server, endpoint_flags, sessions_of, until
from turnscore.core.store.cases import get_cases
from turnscore.core.store.sets import set_named
from turnscore.core.store.tasks import list_tasks
from turnscore.core.store.verifications import history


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
    acknowledged = {}
    with serving(command) as (process, api):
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
