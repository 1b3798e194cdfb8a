"""Work that goes on with no browser open. Each piece has its own thread, and all share one pool for their calls."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from contextvars import copy_context

from core.authors import acting_as, current_person
from core.store.database import Store

log = logging.getLogger("turnscore")


class Work:
    """A running piece of work, which reports its progress here and watches `stop`."""

    def __init__(self) -> None:
        self.stop, self.finished = threading.Event(), threading.Event()
        self.done = self.total = self._done_before = 0
        self._began = time.monotonic()

    def begin(self, done: int, total: int) -> None:
        self.done, self.total, self._done_before, self._began = done, total, done, time.monotonic()

    @property
    def seconds_left(self) -> float | None:
        advance = self.done - self._done_before
        return (time.monotonic() - self._began) / advance * (self.total - self.done) if advance > 0 else None


_running: dict[tuple[Store, Hashable], Work] = {}
starting = threading.RLock()  # hold it to look at what is running and start something as one step


def start(store: Store, name: Hashable, run: Callable[[Work], None]) -> Work:
    """Runs `run` on a new thread as the person who starts it, unless work of that name is still going."""
    person = current_person()

    def body() -> None:
        try:
            with acting_as(person):
                run(work)
        except Exception:
            log.exception("%s ended with an error", name)
        finally:
            with starting:
                del _running[store, name]
            work.finished.set()

    with starting:
        if (store, name) not in _running:
            work = _running[store, name] = Work()
            threading.Thread(target=copy_context().run, args=(body,), name=str(name), daemon=True).start()
        return _running[store, name]


def running(store: Store, name: Hashable) -> Work | None:
    return _running.get((store, name))


def interrupt_all(store: Store) -> None:
    """Stops everything without marking it as stopped, so that the next start picks it up."""
    with starting:
        works = [work for (owner, _), work in _running.items() if owner is store]
    for work in works:
        work.stop.set()
    for work in works:
        work.finished.wait()
