"""DuckDB admits one process to a store. This lock says so alike on every system, and can be waited for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from turnscore.core.values.i18n import Message, UserError

WAIT_SECONDS = 10


class StoreInUseError(UserError):
    pass


@contextmanager
def holding(home: Path, wait: bool = True) -> Iterator[BaseFileLock]:
    lock = FileLock(home.resolve() / "store.lock", is_singleton=True, thread_local=False)
    try:
        lock.acquire(WAIT_SECONDS if wait else 0)
    except Timeout:
        raise in_use(home) from None
    try:
        yield lock
    finally:
        lock.release()


def is_alone(lock: BaseFileLock) -> bool:
    """Whether it has just one holder, since one process may open a store twice."""
    return lock.lock_counter == 1


def in_use(home: Path) -> UserError:
    why = Message(
        "The dashboard or another turnscore command is using the store in {home}. Stop it and try again.", home=home
    )
    return StoreInUseError("{cause}", cause=why)
