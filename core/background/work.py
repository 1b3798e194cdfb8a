"""A piece of work while it runs: its progress, its stop signal and its budget of calls."""

import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from turnscore.core.calls.stopping import StoppedError
from turnscore.core.store.database import StoreError
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import Message


class Work:
    def __init__(self, group: object = None) -> None:
        self.group = group
        self.stop, self.finished = threading.Event(), threading.Event()
        self.cancelled = False  # by a person. Work that was merely interrupted goes on at the next start
        self.failure: Failure | None = None
        self.begin(0, 0)

    def begin(self, done: int, total: int, stage: Message | None = None) -> None:
        self.done, self.total, self.stage = done, total, stage
        self._done_before, self._began = done, time.monotonic()

    def cancel(self) -> None:
        self.cancelled = True
        self.stop.set()

    def fail(self, failure: Failure) -> None:
        """Ends the work as failed, unless it is stopping already."""
        if not self.stop.is_set():
            self.failure = failure
            self.stop.set()

    def fail_if_fatal(self, failure: Failure | None) -> None:
        if failure and failure.fatal:
            self.fail(failure)

    @property
    def seconds_left(self) -> float | None:
        advance = self.done - self._done_before
        return (time.monotonic() - self._began) / advance * (self.total - self.done) if advance > 0 else None


class Budget:
    """A cap on the requests that a piece of work sends."""

    def __init__(self, work: Work, spent: int, limit: int, record: Callable[[int], None]) -> None:
        self.spent, self.limit, self._work, self._record = spent, limit, work, record
        self._lock = threading.Lock()

    @property
    def left(self) -> int:
        return self.limit - self.spent

    def paying_for(self, target: Target) -> Target:
        """The same target, whose every request counts: retries, re-asks and the windows of a long session too."""
        return replace(target, before_request=self._spend)

    def _spend(self) -> None:
        """A request is recorded before it is sent, so a crash cannot hide it."""
        with self._lock:
            if self.left <= 0:
                raise StoppedError
            try:
                self._record(self.spent + 1)
            except StoreError:  # inside a job, it would pass for one session's failure
                self._work.fail(Failure("turnscore", Cause.STORE))
                raise StoppedError from None
            self.spent += 1
