"""What a server does in the background: delete expired conversations, and get deleted text off the disk."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from turnscore.core.log import log
from turnscore.core.logs.retention import delete_expired
from turnscore.core.schedules.scheduler import contained
from turnscore.core.store.database import Store
from turnscore.core.store.purging import latest_erasure, purge

LOOK_SECONDS, RETENTION_SECONDS = 5, 600
REST = 10  # times as long as a purge took, so that many deletions cannot keep a large store copying
RETRY_SECONDS = 60


@contextmanager
def keeping_house(store: Store) -> Iterator[None]:
    """For as long as the server runs."""
    ending = threading.Event()

    def loop() -> None:
        expire_at, purge_at = 0.0, 0.0
        while not ending.wait(LOOK_SECONDS):
            with contained():
                if time.monotonic() >= expire_at:
                    expire_at = time.monotonic() + RETENTION_SECONDS
                    delete_expired(store)
                if time.monotonic() >= purge_at and latest_erasure(store):
                    purge_at = time.monotonic() + RETRY_SECONDS  # in case of an error
                    purge_at = _purge(store)

    thread = threading.Thread(target=loop, name="housekeeping", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        while thread.is_alive():
            store.interrupt_copying()
            thread.join(0.1)


def _purge(store: Store) -> float:
    """Returns when the next may begin."""
    began = time.monotonic()
    done = purge(store)
    log.info("Deleted text has left the disk" if done else "Deleted text is still on the disk, and will be tried again")
    return time.monotonic() + max(REST * (time.monotonic() - began), 0 if done else RETRY_SECONDS)
