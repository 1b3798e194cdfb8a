"""How to reach a bot or a model."""

import math
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from turnscore.core.values.base import Value
from turnscore.core.values.failures import Cause
from turnscore.core.values.sessions import Reply, Usage

USUAL_ROOM = 60_000
PYTHON = "python"  # the kind of a bot that is a function, and the type of a check that is one


def same_address(one: str, other: str) -> bool:
    """A last "/" and the host's letter case make no other address."""
    first, second = ((u.scheme, u.netloc.lower(), u.path.rstrip("/"), u.query) for u in map(urlsplit, (one, other)))
    return first == second


class Price(Value, frozen=True):
    """Of a million tokens, in the team's currency."""

    tokens_in: float
    tokens_out: float
    tokens_cached: float | None = None  # None is the price of other input

    def of(self, usage: Usage) -> float:
        """A call that broke off before it told its tokens costs the mean of the others."""
        cached = self.tokens_in if self.tokens_cached is None else self.tokens_cached
        sent = (usage.tokens_in - usage.tokens_cached) * self.tokens_in + usage.tokens_cached * cached
        cost = (sent + usage.tokens_out * self.tokens_out) / 1e6
        return cost + cost / max(1, usage.calls - usage.calls_uncounted) * usage.calls_uncounted

    @property
    def is_valid(self) -> bool:
        return all(0 <= each < math.inf for each in (self.tokens_in, self.tokens_out, self.tokens_cached or 0))


class Endpoint(Value, frozen=True):
    """How to reach a bot or a model. The key travels beside it, never in it."""

    kind: str = "openai"
    url: str = ""
    model: str = ""
    prompt: str = ""
    parameters: dict[str, Any] = {}
    options: dict[str, str] = {}
    timeout: float = 120
    retries: int = 6
    context_chars: int | None = None  # the longest prompt, with its instructions and the rule
    price: Price | None = None
    concurrency: int | None = None  # of a judge: its calls at once

    @property
    def room(self) -> int:
        """How long we make a prompt, in characters."""
        return self.context_chars or USUAL_ROOM

    @property
    def behaviour(self) -> "Endpoint":
        """Without what changes no answer. Two endpoints are the same bot or judge where this is equal."""
        return replace(self, price=None, concurrency=None)


class Target(Value, frozen=True):
    """An endpoint with its key, ready to be called. Never stored."""

    endpoint: Endpoint
    key: str = ""
    before_request: Callable[[], None] | None = None  # retries too; it may raise to hold the request back
    why_no_key: Cause | None = None  # DELETED or KEY_LOST
    function: Callable[..., Reply] | None = None  # of a Python bot, given the messages and any recorded tools

    def __repr__(self) -> str:
        return f"Target({self.endpoint!r})"
