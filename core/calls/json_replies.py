"""Finding the one JSON answer in a model's reply, among fences and prose."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from turnscore.core.values.base import storable
from turnscore.core.values.i18n import Message

T = TypeVar("T")

OBJECT_START = re.compile(r'\{\s*"')
THINKING = re.compile(r"\A[^{]*<think>.*?</think>", re.DOTALL)
NOT_WORDS = re.compile(r"\\[nrt]|\W")
MOST_OBJECTS = 200  # each try may scan the rest of the text
LONGEST_REPAIR = 30_000
LONGEST_FIELD = 4_000


class UnreadableError(ValueError):
    """Says what is wrong, in words that the model is shown when it is asked again. Users see a `Message` too."""


def read_json(text: str, read: Callable[[dict[str, Any]], T]) -> T:
    """What `read` makes of the reply's JSON object. `read` raises `UnreadableError` on one that will not do."""
    problem = UnreadableError(Message("it held no complete JSON object"))
    for find in (_strict_objects, _repaired_objects):
        answers: list[T] = []
        for position, candidate in enumerate(find(THINKING.sub("", text))):
            try:
                answers.append(read(candidate))
            except UnreadableError as error:
                problem = problem if position else error
        if any(answer != answers[0] for answer in answers):
            raise UnreadableError(Message("it held several different answers"))
        if answers:
            return answers[0]
    raise problem


def entries(answer: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """The objects listed under a name."""
    listed = answer.get(name)
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def text_in(entry: dict[str, Any], name: str) -> str:
    """Empty unless it is a text or a number, and short enough."""
    value = entry.get(name)
    text = str(value).strip() if type(value) in (str, int, float) else ""
    return storable(text) if len(text) <= LONGEST_FIELD else ""


def _strict_objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, position = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts), 0
    for _ in range(MOST_OBJECTS):
        if not (start := OBJECT_START.search(text, position)):
            return
        try:
            found, position = decoder.raw_decode(text, start.start())
            yield found
            if len(found) == 1:  # perhaps a wrapper around the answer
                yield from (inner for inner in found.values() if isinstance(inner, dict))
        except (ValueError, RecursionError):
            position = start.end()


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if any(found[name] != value for name, value in pairs):
        raise ValueError("one name has two values")
    return found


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
        # Repair reads `1 or 2` as 1, so it counts only where every word and digit is still there.
        if isinstance(found, dict) and letters(json.dumps(found, ensure_ascii=False)) == letters(body):
            yield found


def letters(text: str) -> str:
    """What is left of a text however it was quoted or escaped."""
    return NOT_WORDS.sub("", text).lower()
