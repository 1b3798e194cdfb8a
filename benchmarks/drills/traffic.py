"""The server is killed while eight senders post conversations, and while it takes deleted text off the disk."""

import random
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2

from benchmarks.drills.common import serving, store_of
from tests.logs.support import stored
from tests.support import Command, until
from turnscore.core.logs.intake import find_log
from turnscore.core.store.purging import purge

SENDERS = 8


def kill_taking_traffic(command: Command, pick: random.Random) -> str:
    """The kill comes just after the copy has begun, or just after it has taken the store's place."""
    name, secret, home = f"Log {pick.getrandbits(32):x}", uuid.uuid4().hex, command.folder / "home"
    acknowledged, sending = [], threading.Event()

    def send(sender: int) -> None:
        with suppress(httpx2.TransportError):
            for number in count():
                talk = {"id": f"{sender}-{number}", "turns": [{"question": "Hello?", "reply": "Hello."}]}
                api.post(f"/logs/{name}", json=[talk]).raise_for_status()
                acknowledged.append(talk["id"])
                sending.set()

    with serving(command) as (process, api), ThreadPoolExecutor(SENDERS) as pool:
        try:
            senders = pool.map(send, range(SENDERS))
            assert sending.wait(60)
            set_id = api.post("/sets", json={"name": secret}).raise_for_status().json()["id"]
            api.delete(f"/sets/{set_id}").raise_for_status()
            early = pick.random() < 0.5
            until(lambda: (early and any(home.glob(".turnscore-*"))) or not on_disk(command, secret))
            time.sleep(pick.uniform(0, 0.5))
        finally:
            process.kill()
        list(senders)
    outcome = "before the swap" if on_disk(command, secret) else "after the swap"
    with store_of(command) as store:
        kept = [each.id for each in stored(store, find_log(store, name))]
        assert not any(home.glob(".turnscore-*"))
        assert purge(store)
    assert set(acknowledged) <= set(kept) and len(set(kept)) == len(kept) <= len(acknowledged) + SENDERS
    assert not on_disk(command, secret)
    return f"{len(acknowledged)} conversations were acknowledged, and the kill came {outcome}"


def on_disk(command: Command, text: str) -> bool:
    return subprocess.run(["grep", "-rqs", text, command.folder / "home"], check=False).returncode == 0
