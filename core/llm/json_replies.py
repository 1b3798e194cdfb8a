"""Finding the one JSON answer in a model's reply, among fences and prose."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

OBJECT_START = re.compile(r'\{\s*"')
MOST_OBJECTS = 200  # each try may scan the rest of the text
LONGEST_REPAIR = 30_000
_decoder = json.JSONDecoder(strict=False)


class UnreadableError(ValueError):
    """Says what is wrong, in words that the model is shown when it is asked again."""


def read_json(text: str, read: Callable[[dict[str, Any]], T]) -> T:
    """What `read` makes of the reply's JSON object. `read` raises `UnreadableError` on one that will not do."""
    problem = UnreadableError("it held no complete JSON object")
    for find in (_strict_objects, _repaired_objects):
        answers: list[T] = []
        for position, candidate in enumerate(find(text)):
            try:
                answers.append(read(candidate))
            except UnreadableError as error:
                problem = problem if position else error
        if any(answer != answers[0] for answer in answers):
            raise UnreadableError("it held several different answers")
        if answers:
            return answers[0]
    raise problem


def _strict_objects(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    for _ in range(MOST_OBJECTS):
        if not (start := OBJECT_START.search(text, position)):
            return
        try:
            found, position = _decoder.raw_decode(text, start.start())
            yield found
        except (ValueError, RecursionError):
            position = start.end()


def _repaired_objects(text: str) -> Iterator[dict[str, Any]]:
    """Mends quotes and commas. Open brackets mean a cut-off reply, which repair would make look whole."""
    body = text[text.find("{") : text.rfind("}") + 1]
    closed = text.count("{") == text.count("}") and body.count("[") == body.count("]")
    if body and closed and len(body) <= LONGEST_REPAIR:
        import json_repair

        try:
            found = json_repair.loads(body)
        except (ValueError, RecursionError):
            return
        yield from (item for item in (found if isinstance(found, list) else [found]) if isinstance(item, dict))
