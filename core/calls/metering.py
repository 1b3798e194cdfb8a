"""Counting every call that may be billed, where it is made: those that fail or are tried again too."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from turnscore.core.calls.stopping import StoppedError
from turnscore.core.values.failures import Party
from turnscore.core.values.sessions import Usage

# Providers' names for each count, in lower case and without underscores.
TOKENS_IN = "prompttokens inputtokens inputcount tokensin prompttokencount promptevalcount input prompt in"
TOKENS_OUT = "completiontokens outputtokens outputcount tokensout candidatestokencount evalcount output completion out"
TOTAL = "totaltokens totaltokencount"
CACHED = "cachedtokens promptcachehittokens cachedcontenttokencount cachereadinputtokens"
UNCOUNTED = Usage(1, calls_uncounted=1)

_meter: ContextVar["Meter | None"] = ContextVar("meter", default=None)


class Meter:
    def __init__(self) -> None:
        self.usage = Usage()

    @contextmanager
    def running(self) -> Iterator[None]:
        """It counts the calls that this thread makes meanwhile."""
        before = _meter.set(self)
        try:
            yield
        finally:
            _meter.reset(before)

    @contextmanager
    def reported_if_stopped(self, party: Party) -> Iterator[None]:
        """A job that is stopped has no result to carry its usage."""
        try:
            yield
        except StoppedError as stopped:
            stopped.spent[party] = self.usage
            raise


def bill(usage: Usage) -> None:
    if meter := _meter.get():
        meter.usage += usage


def read_usage(told: Mapping[str, Any] | None) -> Usage:
    """Of one call. Some providers count cached input or reasoning apart, and others within the input or output."""
    counts = dict(_counts(told or {}))

    def count(names: str) -> int:
        return next((int(counts[name]) for name in names.split() if counts.get(name)), 0)

    sent, received, reasoning = count(TOKENS_IN), count(TOKENS_OUT), count("reasoningtokens")
    if "prompttokens" not in counts:  # Anthropic's input is only what the cache had no part in
        sent += count("cachereadinputtokens") + count("cachecreationinputtokens")
    received += count("thoughtstokencount") or reasoning * (reasoning > received)
    if sent:
        received = max(received, count(TOTAL) - sent)
    return Usage(1, sent, received, min(sent, count(CACHED)))


def _counts(told: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """With those of objects such as `prompt_tokens_details`. The outer ones come last, and so prevail."""
    inner = (each for part in told.values() if isinstance(part, Mapping) for each in part.items())
    for name, count in (*inner, *told.items()):
        if not isinstance(count, Mapping):
            yield name.lower().replace("_", ""), count
