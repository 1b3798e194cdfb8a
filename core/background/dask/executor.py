"""Dask's executor for one run, with what threads give for free: a stop signal, and no waiting on the dead."""

import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client, Security

from turnscore.core.background.cluster import ClusterError, check_encrypted
from turnscore.core.background.dask.nodes import RemoteJob, stop_run
from turnscore.core.calls.stopping import StoppedError
from turnscore.core.values.failures import Cause

ANSWER_SECONDS = 10
WORKERLESS_SECONDS = 60  # long enough for workers to be restarted
WATCH_SECONDS = 0.25


class DaskExecutor(Executor):
    def __init__(self, address: str, security: Security, stop: threading.Event) -> None:
        self._address, self._stop, self._run = address, stop, uuid.uuid4().hex
        self._waiting: set[Future[Any]] = set()
        self._closing = threading.Event()
        self._error: ClusterError | None = None
        try:
            self._client: Any = Client(address, security=security, timeout=ANSWER_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except Exception:  # Dask raises many kinds, by what it finds at the address
            raise self._unreachable() from None
        # A pure job's name would be a hash of its keys.
        self._executor = self._client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        try:
            if not self._has_workers():
                raise ClusterError(Cause.NO_WORKERS, self._address)
        except ClusterError:
            self._close()
            raise
        self._watcher = threading.Thread(target=self._watch, name="cluster", daemon=True)
        self._watcher.start()

    def submit(self, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        parcel = RemoteJob(partial(job, *args, **kwargs), self._run, self._stop)
        result: Future[Any] = Future()
        self._waiting.add(result)
        if self._error:
            raise self._error
        try:
            self._executor.submit(parcel).add_done_callback(partial(self._settle, result))
        except Exception:
            raise self._unreachable() from None
        return result

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closing.set()
        self._watcher.join()
        if self._waiting and not self._error:
            self._pass_on_stop()
        self._close()

    def _settle(self, result: Future[Any], remote: Future[Any]) -> None:
        self._waiting.discard(result)
        with suppress(InvalidStateError):  # already given up
            if remote.cancelled():
                result.set_exception(self._unreachable())
            elif error := remote.exception():
                result.set_exception(ClusterError(Cause.JOB_LOST, type(error).__name__))
            elif isinstance(remote.result(), StoppedError):
                result.set_exception(remote.result())
            else:
                result.set_result(remote.result())

    def _watch(self) -> None:
        """Dask would hold jobs for ever for a worker to come. A stop is repeated, for jobs that start after it."""
        staffed_at = time.monotonic()
        try:
            while not self._closing.wait(WATCH_SECONDS):
                if self._stop.is_set():
                    self._pass_on_stop()
                if self._has_workers():
                    staffed_at = time.monotonic()
                elif time.monotonic() - staffed_at > WORKERLESS_SECONDS:
                    raise ClusterError(Cause.NO_WORKERS, self._address)
        except ClusterError as error:
            self._error = error
            for result in list(self._waiting):
                with suppress(InvalidStateError):
                    result.set_exception(error)

    def _has_workers(self) -> bool:
        try:
            workers = self._client.sync(self._client.scheduler.ncores, callback_timeout=ANSWER_SECONDS)
        except Exception:
            raise self._unreachable() from None
        return bool([check_encrypted(address) for address in workers])

    def _pass_on_stop(self) -> None:
        with suppress(Exception):  # a worker that cannot be told ends with its session
            self._client.sync(self._client.run, stop_run, self._run, on_error="ignore", callback_timeout=1)

    def _close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=1)

    def _unreachable(self) -> ClusterError:
        return ClusterError(Cause.NO_SCHEDULER, self._address)
