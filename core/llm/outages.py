"""Telling an outage, which is worth waiting out, from a wrong address and from one question that a server fails on."""

import math
import time

from core.failures import Cause

REMEMBER_SECONDS = 600


class Health:
    """One address, as all its callers have found it."""

    def __init__(self) -> None:
        self._answered_at, self._failing = -math.inf, set[object]()

    def answered(self) -> None:
        self._answered_at = time.monotonic()
        self._failing.clear()

    def is_outage(self, caller: object, cause: Cause) -> bool:
        """It has answered lately, and now takes no connection, or is unavailable to more than one caller."""
        if time.monotonic() - self._answered_at > REMEMBER_SECONDS:
            return False
        if cause is Cause.UNAVAILABLE:
            self._failing.add(caller)
            return len(self._failing) > 1
        return cause is Cause.UNREACHABLE


_healths: dict[str, Health] = {}


def health_of(url: str) -> Health:
    return _healths.get(url) or _healths.setdefault(url, Health())
