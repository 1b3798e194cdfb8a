"""Whether a check holds of one reply, for the checks that need no judge."""

import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import msgspec

from turnscore.core.judging.checks import Check, pattern
from turnscore.core.judging.checks.typography import plain_characters, plain_text
from turnscore.core.values.sessions import Turn


def holds(check: Check, turn: Turn) -> bool | None:
    """Leaves any not- aside. None where the bot or file does not tell."""
    passages, tools = turn.evidence.passages, turn.evidence.tools
    match check.type:
        case "latency":
            return None if turn.seconds is None else turn.seconds <= float(check.value) / 1000
        case "hand-over":
            return turn.evidence.handed_over
        case "tool":
            name, wanted = check.call
            given = [call.arguments for call in tools or () if call.name == name]
            found = any(not wanted or _includes(arguments, wanted) for arguments in given)
            return None if not found and (tools is None or None in given) else found
        case "source":
            if passages is None or (passages and not any(passage.source for passage in passages)):
                return None
            return any(_is_source(passage.source, check.value) for passage in passages)
    return _holds_of_text(check, turn.reply)


def _holds_of_text(check: Check, reply: str) -> bool:
    if check.type.startswith("icontains"):
        check, reply = Check(check.type[1:], check.value.casefold()), reply.casefold()
    match check.type:
        case "contains":
            return _compared(str.__contains__, reply, check.value)
        case "contains-any":
            return any(_compared(str.__contains__, reply, item) for item in check.items)
        case "contains-all":
            return all(_compared(str.__contains__, reply, item) for item in check.items)
        case "equals":
            return _compared(str.__eq__, reply, check.value)
        case "starts-with":
            return _compared(str.startswith, reply, check.value)
        case "regex":
            return any(pattern(check.value).search(text) for text in {reply, plain_characters(reply)})
        case "is-json":
            return _is_json(reply)
    raise ValueError(check.type)


def _compared(test: Callable[[str, str], bool], reply: str, value: str) -> bool:
    """A value with no letter or digit is about those very marks, so it is taken as typed."""
    return test(reply, value) or (any(map(str.isalnum, value)) and test(plain_text(reply), plain_text(value)))


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _includes(given: Any, wanted: Any) -> bool:
    """An object may have more keys, at any depth. Models write 7 and "7" alike."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(key in given and _includes(given[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_includes, given, wanted))
    if isinstance(given, str) != isinstance(wanted, str):
        return bool(given == json.dumps(wanted) or json.dumps(given) == wanted)
    return bool(given == wanted) and isinstance(given, bool) == isinstance(wanted, bool)


def _is_source(source: str, wanted: str) -> bool:
    """faq.md is also docs/FAQ.md and faq.md#returns, but not old-faq.md."""
    path = PurePosixPath(re.split("[#?]", source.casefold().replace("\\", "/"))[0])
    tail = PurePosixPath(wanted.casefold().replace("\\", "/")).parts
    return source.casefold() == wanted.casefold() or path.parts[-len(tail) :] == tail
