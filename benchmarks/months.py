"""What a store costs after months of live traffic: python -m benchmarks.months [CONVERSATIONS]

Each conversation has three turns of 1 KB. Times are CPU seconds of the real server or command.
"""

import http.client
import json
import random
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from sqlalchemy import text

from benchmarks.drills.common import serving, store_of
from benchmarks.long_sessions import on_its_own
from tests.support import Command
from turnscore.core.logs.intake import add_to_log, find_log
from turnscore.core.logs.scoring import delete_conversations
from turnscore.core.store.archive import DATABASE
from turnscore.core.store.settings import set_setting
from turnscore.core.store.tables.tasks import transcripts
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.logs import Conversation, LogTurn, Selection
from turnscore.core.workspace import set_team_zone

DAYS, SENDERS, REQUESTS = 100, 8, 400
FIRST_DAY = datetime(2026, 1, 5, 9, tzinfo=UTC)

pick = random.Random(0)
WORDS = ["".join(pick.choices("etaoinshrdlucmfwyp", k=pick.randint(2, 9))) for _ in range(5_000)]


def prose(size: int) -> str:
    return " ".join(pick.choices(WORDS, k=size // 6))[:size]


def fill(command: Command, size: int) -> None:
    """One day is taken in, and copied in SQL to the others under other IDs."""

    def talk(number: int) -> Conversation:
        turns = tuple(LogTurn(ScriptTurn(prose(200), None, prose(800))) for _ in range(3))
        return Conversation(f"day-{number}", FIRST_DAY, turns, {"channel": "web"})

    with store_of(command) as store:
        set_team_zone(store, "UTC")
        set_setting(store, "demo_offered", True)
        add_to_log(store, "Shop", [talk(number) for number in range(size // DAYS)])
        for n in range(1, DAYS):
            moved = f"hash(key, {n}) >> 1 AS key, day + {n} AS day, time + to_days({n}) AS time"
            copies = (
                f"SELECT * REPLACE ({moved}, replace(content, 'day-', 'day{n}-') AS content) FROM log_conversations"
            )
            store.execute(text(f"INSERT INTO log_conversations {copies} WHERE day = '{FIRST_DAY.date()}'"))


def as_json() -> tuple[str, object]:
    turns = [{"question": prose(200), "reply": prose(800)} for _ in range(3)]
    return "/api/logs/Shop", [{"id": uuid.uuid4().hex, "time": int(time.time()), "channel": "web", "turns": turns}]


def as_trace() -> tuple[str, object]:
    """One model call, with two earlier turns in its prompt."""

    def messages(*roles: str) -> str:
        return json.dumps(
            [{"role": r, "parts": [{"type": "text", "content": prose(200 if r == "user" else 800)}]} for r in roles]
        )

    def attributes(given: dict[str, str]) -> list[object]:
        return [{"key": key, "value": {"stringValue": value}} for key, value in given.items()]

    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.conversation.id": uuid.uuid4().hex,
        "gen_ai.input.messages": messages("user", "assistant", "user", "assistant", "user"),
        "gen_ai.output.messages": messages("assistant"),
    }
    span = {
        "traceId": uuid.uuid4().hex,
        "spanId": uuid.uuid4().hex[:16],
        "name": "chat",
        "attributes": attributes(call),
    }
    span |= {"startTimeUnixNano": str(time.time_ns()), "endTimeUnixNano": str(time.time_ns())}
    resource = {"attributes": attributes({"service.name": "Shop"})}
    return "/v1/traces", {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [span]}]}]}


def send(port: int, requests: list[tuple[str, object]]) -> float:
    """One after another, on one connection. Returns the longest wait."""
    waits = []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for path, body in requests:
            began = time.monotonic()
            connection.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
            answer = connection.getresponse()
            assert (answer.read(), answer.status)[1] == 200
            waits.append(time.monotonic() - began)
    return max(waits)


def cpu_of(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def milliseconds_a_request(pid: int, port: int, make: Callable[[], tuple[str, object]], senders: int) -> float:
    def once() -> float:
        shares = [[make() for _ in range(REQUESTS // SENDERS)] for _ in range(senders)]
        before = cpu_of(pid)
        with ThreadPoolExecutor(senders) as pool:
            list(pool.map(partial(send, port), shares))
        return 1000 * (cpu_of(pid) - before) / sum(map(len, shares))

    send(port, [make()])  # which loads the route
    return median(once() for _ in range(3))


def measure(command: Command) -> Iterator[tuple[str, str]]:
    store = command.folder / "home" / DATABASE
    yield "The store's file", f"{store.stat().st_size >> 20} MB"
    cost = on_its_own(command, "backup", "-o", "backup.zip")
    yield "A backup", f"{cost.seconds:.1f} s, {cost.megabytes} MB of memory"
    cost = on_its_own(command, "restore", "backup.zip")
    yield "Restoring it", f"{cost.seconds:.1f} s, {cost.megabytes} MB of memory"
    with serving(command) as (server, api):
        port = api.base_url.port
        send(port, [as_json()])
        yield "A start, until a conversation is taken", f"{cpu_of(server.pid):.1f} s"
        for name, make in (("a conversation", as_json), ("a trace", as_trace)):
            for senders in (1, SENDERS):
                cost = milliseconds_a_request(server.pid, port, make, senders)
                yield f"A request with {name}, from {senders}", f"{cost:.1f} ms"
    with store_of(command) as opened:
        delete_conversations(opened, find_log(opened, "Shop"), Selection(last=FIRST_DAY.date()))
    with serving(command) as (server, api):
        port, file, waits = api.base_url.port, store.stat().st_ino, []
        send(port, [as_json()])
        yield "A start after a deletion", f"{(started := cpu_of(server.pid)):.1f} s"
        while store.stat().st_ino == file:
            time.sleep(0.5)
            waits.append(send(port, [as_json()]))
        yield "Getting its text off the disk", f"{cpu_of(server.pid) - started:.1f} s"
        yield "The longest wait of a sender meanwhile, by the clock", f"{max(waits):.1f} s"


def back_up_long_sessions(sessions: int) -> str:
    """Tasks of 1,000 transcripts of 18 KB, as `benchmarks.long_sessions` plays them."""
    with TemporaryDirectory() as folder:
        with store_of(command := Command(Path(folder))) as store:
            store.insert_many(
                transcripts, ({"task_id": 0, "number": n, "content": prose(18_000)} for n in range(1_000))
            )
            for n in range(1, sessions // 1_000):
                copies = (
                    f"SELECT * REPLACE ({n} AS task_id, '{n}' || content AS content) FROM transcripts WHERE task_id = 0"
                )
                store.execute(text(f"INSERT INTO transcripts {copies}"))
        cost = on_its_own(command, "backup", "-o", "backup.zip")
    return f"{cost.seconds:.1f} s, {cost.megabytes} MB of memory"


def main(size: str = "200000") -> None:
    with TemporaryDirectory() as folder:
        fill(command := Command(Path(folder)), int(size))
        for name, figure in measure(command):
            print(f"| {name} | {figure} |", flush=True)
    for sessions in (int(size) // 20, int(size) // 2):
        print(f"| A backup of {sessions:,} long sessions | {back_up_long_sessions(sessions)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
