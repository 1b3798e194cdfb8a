"""Making one call succeed: paced, and tried again while the failure may pass."""

import math
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import quote

from turnscore.core.calls.pacing import pacer_for
from turnscore.core.calls.stopping import Signal, StoppedError, pause
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.failures import CallError, Cause

T = TypeVar("T")

# Each cause's share of the endpoint's `retries`: a timeout takes long, and a 429 is no fault.
RETRY_SHARES = {Cause.SERVER: 1, Cause.DROPPED: 1, Cause.TIMEOUT: 1 / 3, Cause.RATE_LIMITED: 3}
RETRY_SHARES |= {Cause.UNREACHABLE: 1, Cause.UNAVAILABLE: 1}
OUTAGE_COST = 1 / 4  # the share of a retry that a failure uses in an outage: six retries then last over two minutes
FIRST_WAIT, MOST_BACKOFF_FACTOR, LONGEST_RETRY_AFTER = 0.25, 40, 60
DETAIL_CHARS = 400
SHORTEST_SECRET = 16  # local servers take any word for a key, and a reply may hold that word


class ConversationLostError(CallError):
    """A bot that keeps the history may have taken the turn, so its conversation cannot go on."""


class Retries:
    """The retries that one call, or one conversation, has used for each cause of failure."""

    def __init__(self, target: Target, stop: Signal) -> None:
        self._target, self._stop, self._failures = target, stop, Counter[Cause]()
        self._health, self._spent = health_of(target.endpoint), defaultdict[Cause, float](float)
        self._began_at = self._failed_at = time.monotonic()

    def wait_or_raise(self, error: CallError, repeats_turns: bool = False) -> None:
        """Waits out the backoff before the next attempt, or raises the error when its retries are used up.

        A 429 uses none while the endpoint serves others: the call only waits its turn. That cannot hold where the
        attempt repeats answered turns, since their answers would keep it going for ever.
        """
        cause = error.cause
        self._failures[cause] += 1
        if cause is Cause.RATE_LIMITED and not repeats_turns and self._health.served_since(self._failed_at):
            self._spent[cause] = 0
        self._spent[cause] += OUTAGE_COST if self._health.is_outage(self, cause) else 1
        self._failed_at = time.monotonic()
        if self._spent[cause] > self._target.endpoint.retries * RETRY_SHARES.get(cause, 0):
            raise self._final(error) from None
        pause(self._stop, _backoff(self._failures[cause], error.retry_after))

    def _final(self, error: CallError) -> CallError:
        if self._target.why_no_key and error.cause in (Cause.KEY, Cause.FORBIDDEN):
            return CallError(self._target.why_no_key)
        if error.cause is Cause.RATE_LIMITED and self._health.served_since(self._began_at):
            error = CallError(Cause.UNAVAILABLE, error.wording)  # it costs this session, and does not stop the task
        return without_key(error, self._target.key)


def retrying(target: Target, stop: Signal, call: Callable[[], T]) -> T:
    """A `ConversationLostError` is passed on at once: only the caller can start again."""
    if target.why_no_key is Cause.KEY_LOST:
        raise CallError(Cause.KEY_LOST)
    pacer, retries = pacer_for(target.endpoint), Retries(target, stop)
    while not stop.is_set():
        if target.before_request:
            target.before_request()
        sent_at = pacer.admit(stop)
        try:
            return health_of(target.endpoint).watch(call)
        except CallError as error:
            if error.cause is Cause.RATE_LIMITED:
                pacer.refused(sent_at)
            if isinstance(error, ConversationLostError):
                raise
            retries.wait_or_raise(error)
    raise StoppedError


def without_key(error: CallError, key: str) -> CallError:
    """Servers quote a wrong key back, or the address that holds it, and the detail is stored and shown."""
    shown = _masked(error.detail, key)[:DETAIL_CHARS]
    return CallError(error.cause, error.wording if shown == error.detail else shown).like(error)


def reply_without_key(text: str, key: str) -> str:
    return _masked(text, key) if len(key) >= SHORTEST_SECRET else text


def _masked(text: str, key: str) -> str:
    for spelling in (key, quote(key, safe=""), key.replace("/", "\\/")) if key else ():
        text = text.replace(spelling, "***")
    return text


def _backoff(failures: int, retry_after: float | None) -> float:
    backoff = FIRST_WAIT * min(MOST_BACKOFF_FACTOR, 1 << (failures - 1)) * random.uniform(0.5, 1)
    return max(backoff, min(retry_after or 0, LONGEST_RETRY_AFTER))


RECENT_SECONDS, SLOWEST_REFUSAL = 600, 5


class Health:
    """Tells an outage from one bad request, and a busy endpoint from a closed one, by what all its callers see."""

    def __init__(self) -> None:
        self._answered_at, self._failing, self._under_way = -math.inf, set[object](), dict[int, float]()

    def watch(self, call: Callable[[], T]) -> T:
        self._under_way[threading.get_ident()] = time.monotonic()
        try:
            result = call()
        finally:
            del self._under_way[threading.get_ident()]
        self._answered_at = time.monotonic()
        self._failing.clear()
        return result

    def served_since(self, moment: float) -> bool:
        """It has answered a call since then, or is still at work on one that it took well before."""
        return (
            self._answered_at > moment
            or min(self._under_way.copy().values(), default=moment) < moment - SLOWEST_REFUSAL
        )

    def is_outage(self, caller: object, cause: Cause) -> bool:
        """The endpoint has answered lately, and now takes no connection, or is unavailable to more than one caller."""
        if time.monotonic() - self._answered_at > RECENT_SECONDS:
            return False
        if cause is Cause.UNAVAILABLE:
            self._failing.add(caller)
            return len(self._failing) > 1
        return cause is Cause.UNREACHABLE


_healths: dict[tuple[str, str], Health] = {}


def health_of(endpoint: Endpoint) -> Health:
    key = endpoint.url, endpoint.model
    return _healths.get(key) or _healths.setdefault(key, Health())
