"""A cap on the requests that a piece of work sends."""

import threading
from collections.abc import Callable

from core.llm.stopping import Signal


class Budget:
    """The stop signal that its jobs are given.

    `core.llm.retrying` asks `is_set` once before each request, so each no is one call: retries, re-asks and the
    windows of a long session included. It is recorded before it is sent, so a crash cannot hide it.
    """

    def __init__(self, spent: int, limit: int, stop: Signal, record: Callable[[int], None]) -> None:
        self.spent, self.limit, self._stop, self._record = spent, limit, stop, record
        self._lock = threading.Lock()

    @property
    def left(self) -> int:
        return self.limit - self.spent

    def is_set(self) -> bool:
        with self._lock:
            if self._stop.is_set() or self.left <= 0:
                return True
            self._record(self.spent + 1)
            self.spent += 1
            return False

    def wait(self, timeout: float, /) -> bool:
        return self._stop.wait(timeout)
