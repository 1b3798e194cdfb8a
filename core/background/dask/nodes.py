"""What runs on the cluster's side: Dask's own scheduler and worker, with no port unguarded, and our jobs."""

import asyncio
import pickle
import threading
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import Any
from weakref import WeakValueDictionary

import dask
from distributed import Scheduler, Security, Worker

from turnscore.core.calls.stopping import StoppedError
from turnscore.core.values.i18n import UserError

# Dask always opens an HTTP port, which has no login. Here it is on loopback and serves no status pages.
QUIET = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
SETTINGS: dict[str, list[str]] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}


def run_scheduler(address: str, security: Security) -> None:
    _run(partial(Scheduler, host=address, security=security), address)


def run_worker(address: str, security: Security, threads: int) -> None:
    """It listens on the interface that leads to the scheduler."""
    _run(partial(Worker, address, nthreads=threads, security=security, death_timeout=60), address)


def _run(node: Callable[..., Any], address: str) -> None:
    async def serve() -> None:
        async with node(**QUIET) as started:
            await started.finished()

    try:
        with dask.config.set(SETTINGS):
            asyncio.run(serve())
    except (OSError, RuntimeError) as error:
        raise UserError("{path}: {cause}", path=address, cause=error.__cause__ or error) from None


_stops: WeakValueDictionary[str, threading.Event] = WeakValueDictionary()  # on a worker, by run
_lock = threading.Lock()


class RemoteJob:
    """Opaque to Dask, which names, shows and logs what it can see of a job: this one holds keys and conversations.

    An event cannot be pickled, so the run's `stop` is left out, and the worker puts in its own for that run.
    """

    def __init__(self, job: Callable[[], object], run: str, stop: threading.Event) -> None:
        class Packer(pickle.Pickler):
            def persistent_id(self, value: object) -> str | None:
                return run if value is stop else None

        packed = BytesIO()
        Packer(packed).dump(job)
        self._packed = packed.getvalue()

    def __call__(self) -> object:
        try:
            return _Unpacker(BytesIO(self._packed)).load()()
        except StoppedError as stopped:  # raised, Dask would log it as a fault
            return stopped


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, run: str) -> threading.Event:
        with _lock:
            return _stops.setdefault(run, threading.Event())


def stop_run(run: str) -> None:
    """Stops the run's jobs on the worker that it is called on."""
    with _lock:
        if stop := _stops.get(run):
            stop.set()
