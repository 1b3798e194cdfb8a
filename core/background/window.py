"""A bounded number of jobs in flight, on the shared pool unless given another executor."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from turnscore.core.calls.stopping import StoppedError
from turnscore.core.log import log, where
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Transcript

T = TypeVar("T")
IfStopped = Callable[[StoppedError], None]

POOL: Executor = ThreadPoolExecutor(max_workers=1024, thread_name_prefix="job")  # threads start only as needed
GRACE_SECONDS = 5  # after a stop, calls already paid for get this long to come back


class Window:
    """Each result goes to its `then` on the owner's thread, which may submit a follow-up in the freed place."""

    def __init__(self, width: int, stop: threading.Event, executor: Executor = POOL) -> None:
        self._width, self._stop, self._executor, self._give_up_at = width, stop, executor, math.inf
        self._in_flight: dict[Future[Any], tuple[Callable[[Any], None], IfStopped | None]] = {}
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self._stop.set()
        while not kind and self._in_flight and time.monotonic() < self._give_up_at:
            self._settle_one()

    def wait_for_room(self) -> bool:
        """Waits until another job may start. Returns False if the work is stopped instead."""
        while len(self._in_flight) >= self._width and not self._stop.is_set():
            self._settle_one()
        return not self._stop.is_set()

    def settle(self) -> bool:
        """Waits a moment for a job to end. False once none is in flight, or the work is stopped."""
        if busy := bool(self._in_flight) and not self._stop.is_set():
            self._settle_one()
        return busy

    def submit(self, job: Callable[[], T], then: Callable[[T], None], if_stopped: IfStopped | None = None) -> None:
        if not self._stop.is_set():
            future = self._executor.submit(job)
            self._in_flight[future] = then, if_stopped
            future.add_done_callback(self._finished.put)

    def _settle_one(self) -> None:
        if self._stop.is_set():
            self._give_up_at = min(self._give_up_at, time.monotonic() + GRACE_SECONDS)
        with suppress(Empty, StoppedError):
            future = self._finished.get(timeout=0.1)
            then, if_stopped = self._in_flight.pop(future)
            if if_stopped and isinstance(stopped := future.exception(), StoppedError):
                if_stopped(stopped)
            then(future.result())


R = TypeVar("R", Transcript, Verdict)


def catching_faults(result: type[R], job: Callable[[], R]) -> R:
    """A fault of ours on one odd session must not cost the others."""
    try:
        return job()
    except StoppedError:
        raise
    except Exception as error:
        log.error("A job raised %s", where(error))
        return result(failure=Failure("turnscore", Cause.INTERNAL, type(error).__name__))
