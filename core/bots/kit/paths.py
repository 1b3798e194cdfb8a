"""Finding values in a bot's JSON, by the paths and tests that the user gave. " | " separates alternatives."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from turnscore.core.calls.sse import Event


def at(value: Any, path: str) -> Any:
    """What stands at `data.items.0.text` or `$.data.items[0].text`, or None. A step `*` gives a list of them all."""
    for steps in _steps(path):
        if (found := _follow(value, steps)) is not None:
            return found
    return None


def text_at(value: Any, path: str) -> Any:
    """The texts that a step `*` finds are the parts of one reply."""
    found = at(value, path)
    return "\n".join(_parts(found)) or None if isinstance(found, list) and "*" in path else found


def holds(frame: Any, tests: str) -> bool:
    """PATH=VALUE, or a path to something true."""
    return any(_holds(frame, test) for test in _alternatives(tests))


def is_event(event: Event, marks: str) -> bool:
    """By the event's name, its whole data, or a test PATH=VALUE."""
    for mark in _alternatives(marks):
        with suppress(ValueError):
            if mark in (event.name, event.data.strip()) or ("=" in mark and _holds(event.json, mark)):
                return True
    return False


@lru_cache(maxsize=256)  # they are followed in every event of a stream
def _alternatives(text: str) -> list[str]:
    return [each.strip() for each in text.split(" | ")]


@lru_cache(maxsize=256)
def _steps(path: str) -> list[list[str]]:
    return [re.findall(r"[^.\[\]]+", each.removeprefix("$")) for each in _alternatives(path)]


def _follow(value: Any, steps: list[str]) -> Any:
    for place, step in enumerate(steps, 1):
        if step == "*" and isinstance(value, list):
            return [_follow(item, steps[place:]) for item in value]
        try:
            value = value[int(step)] if isinstance(value, list) else value.get(step)
        except (ValueError, IndexError, AttributeError):
            return None
    return value


def _parts(found: Any) -> list[Any]:
    return [part for item in found for part in _parts(item)] if isinstance(found, list) else [found] * bool(found)


def _holds(frame: Any, test: str) -> bool:
    path, is_test, wanted = test.partition("=")
    found = at(frame, path.strip())
    if is_test:
        return wanted.strip() in (found, msgspec.json.encode(found).decode())
    return bool(found) and str(found).lower() not in ("false", "no", "0", "none")
