"""How a job learns that its work is no longer wanted."""

from typing import Protocol

from turnscore.core.values.failures import Party
from turnscore.core.values.sessions import Usage


class Signal(Protocol):
    """The part of `threading.Event` that a job needs."""

    def is_set(self) -> bool: ...
    def wait(self, timeout: float, /) -> bool: ...


class StoppedError(Exception):
    """The job gave up between two calls. It has no result, so it is still to do."""

    def __init__(self) -> None:
        self.spent: dict[Party, Usage] = {}  # on the calls that it had made


def pause(stop: Signal, seconds: float) -> None:
    if stop.wait(seconds):
        raise StoppedError
