"""Placeholders in a request, and paths into a response."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def fill(template: Any, values: Mapping[str, object]) -> Any:
    """In one pass over parsed JSON, so a value is neither parsed nor filled in again. Alone, it keeps its type."""
    if isinstance(template, dict):
        return {name: fill(inner, values) for name, inner in template.items()}
    if isinstance(template, list):
        return [fill(inner, values) for inner in template]
    if not isinstance(template, str):
        return template
    if alone := PLACEHOLDER.fullmatch(template):
        return values[alone[1]]
    return PLACEHOLDER.sub(lambda found: str(values[found[1]]), template)


def texts(template: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Every text in parsed JSON, with the name that it stands under."""
    if isinstance(template, dict):
        for inner_name, inner in template.items():
            yield from texts(inner, inner_name)
    elif isinstance(template, list):
        for inner in template:
            yield from texts(inner, name)
    elif isinstance(template, str):
        yield name, template


def at(value: Any, path: str) -> Any:
    """What stands at `data.items.0.text` or `$.data.items[0].text`, or None."""
    for step in _steps(path):
        try:
            value = value[int(step)] if isinstance(value, list) else value.get(step)
        except (ValueError, IndexError, AttributeError):
            return None
    return value


@lru_cache(maxsize=256)  # a path is followed in every event of a stream
def _steps(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path.removeprefix("$"))
