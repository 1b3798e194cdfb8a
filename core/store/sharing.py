"""A lock that many hold at once, and now and then one alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class SharedLock:
    def __init__(self) -> None:
        self._changed, self._holders, self._wanted = threading.Condition(), 0, False

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._wanted)
            self._holders += 1
        try:
            yield
        finally:
            with self._changed:
                self._holders -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self, seconds: float) -> Iterator[bool]:
        """Gives whether the others let go in that time. No new one comes in meanwhile."""
        with self._changed:
            self._wanted = True
            try:
                yield self._changed.wait_for(lambda: not self._holders, seconds)
            finally:
                self._wanted = False
                self._changed.notify_all()
