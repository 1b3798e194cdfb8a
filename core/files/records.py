"""JSON records as flat rows: one for each question, turn or message."""

import ast
import json
from contextlib import suppress
from typing import Any

from turnscore.core.files.fields import CASE_HEADER, NAMES, USERS, Field, field_of, plain
from turnscore.core.values.evidence import LONGEST_LITERAL

Record = dict[str, Any]
HISTORIES = (
    "history",
    "chathistory",
    "chat",
    "transcript",
    "对话",
    "對話",
    "对话记录",
    "對話記錄",
    "聊天记录",
    "聊天記錄",
)
TURN_LISTS: tuple[str, ...] = (
    "turns",
    "messages",
    "conversation",
    "conversations",
    "dialogue",
    "dialog",
    "contents",
    "input",
)
TURN_LISTS += ("userinput", *HISTORIES)
OF_LAST_TURN = (Field.EXPECTED, Field.PASSAGES, Field.TOOL_CALLS, Field.HANDED_OVER)
TEXTS = (Field.QUESTION, Field.EXPECTED, Field.HISTORICAL_REPLY, Field.TEXT)
DEEPEST_PATH = 4
KNOWN_AS = {field: set(names) for field, names in NAMES.items()}


class Number(str):
    """A JSON number, spelled as it was typed."""


DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False)


def json_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json_text(key)}: {json_text(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(json_text, value))}]"
    return str(value) if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def python_list(text: Any) -> list[Any] | None:
    """A list in a cell, in JSON or as pandas writes it."""
    if text.startswith("[") and len(text) <= LONGEST_LITERAL:
        with suppress(ValueError, RecursionError):
            return list(DECODER.decode(text))
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            found = DECODER.decode(json.dumps(ast.literal_eval(text)))
            return found if isinstance(found, list) else None
    return None


def is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def key_of(record: Record, field: Field) -> str | None:
    """The likeliest of its keys for that field."""
    keys = [key for key in record if plain(key) in KNOWN_AS[field]]
    return min(keys, key=lambda key: NAMES[field].index(plain(key)), default=None)


def turns_key(record: Record) -> str | None:
    """The key of its turns or messages. Beside a question, a history only leads up to that."""
    listed = [(key, value) for key, value in record.items() if isinstance(value, list)]
    lists = {plain(key): key for key, value in listed if is_objects(value) and not _is_parts(value)}
    name = next((name for name in TURN_LISTS if name in lists), "") if lists else ""
    return None if name in HISTORIES and _asks(record) else lists.get(name)


def text_in(content: Any) -> str | None:
    """Of a message's parts, only the text can be replayed."""
    if not isinstance(content, list):
        return content if content is None or isinstance(content, str) else json_text(content)
    return "\n".join(texts_in(content)) or None


def texts_in(parts: list[Any]) -> list[str]:
    return [text for part in parts if isinstance(text := _text_of(part), str)]


def rows_of(record: Record, case: int) -> tuple[Record, list[Record]]:
    """What the record says of its whole session, and its rows."""
    if "turns" in record and CASE_HEADER in record:  # a copy of an exported line is another case
        record = record | {CASE_HEADER: f"{record[CASE_HEADER]} {case}"}
    if record.get("messages") == [] and not key_of(record, Field.QUESTION):  # a chat that was only opened
        record = record | {"messages": [{"role": "user", "content": None}]}
    if (nested := turns_key(record)) is None:
        return {}, [_flat(record)]
    session = _flat({key: value for key, value in record.items() if key not in (nested, "tools")})
    turns = [_flat(turn) for turn in record[nested]]
    # One expected answer for a whole conversation is that of its last turn.
    turns[-1] = {key: session.pop(key) for key in list(session) if field_of(key) in OF_LAST_TURN} | turns[-1]
    taken = {key for turn in turns for key in turn} | {"checks"}
    shared = {f"session_{key}" if key in taken else key: value for key, value in session.items()}
    return {CASE_HEADER: str(case)} | shared, turns


def check_text(entry: Any) -> str:
    """A check from its text, from an export's object, or from promptfoo's."""
    if not isinstance(entry, dict) or "check" in entry:
        return str(entry["check"] if isinstance(entry, dict) else entry or "")
    value = entry.get("value", entry.get("threshold", ""))
    if isinstance(value, list):
        value = ", ".join(map(json_text, value))
    elif "rubric" in str(entry.get("type")):  # a check is one line
        value = " ".join(str(value).split())
    return f"{entry.get('type')}: {json_text(value) if isinstance(value, dict) else value}"


def _asks(record: Record) -> bool:
    """A "user" says whose turns they are, unless the record has an answer of its own."""
    key = key_of(record, Field.QUESTION)
    answered = key_of(record, Field.HISTORICAL_REPLY) or key_of(record, Field.EXPECTED)
    return key is not None and (plain(key) not in USERS or bool(answered and isinstance(record[key], str)))


def _is_parts(items: list[Record]) -> bool:
    """The pieces of one message, as opposed to messages or turns."""
    kinds = "text", "input_text", "image_url", "image"
    return all(item.get("type") in kinds and (item["type"] != "text" or len(item) < 4) for item in items)


def _text_of(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    if "text" not in str(part.get("type", "text")) or part.get("thought"):
        return None
    return next((part[key] for key in ("text", "value", "content") if key in part), None)


def _flat(record: Record, prefix: str = "") -> Record:
    """An inner object's keys become dotted paths. One that stands for an answer is kept whole too."""
    flat: Record = {}
    for key, value in record.items():
        if key == "tools" and not (is_objects(value) and value[0].keys() & {"function", "description"}):
            key = "tool_calls"  # unless it defines the tools
        field = field_of(key) if isinstance(value, dict) else None
        if field in TEXTS and isinstance(value.get("text"), str) and not prefix:
            flat[key] = value["text"]
        elif not isinstance(value, dict) or field in (*TEXTS[1:], Field.PASSAGES, Field.TOOL_CALLS):
            flat[prefix + key] = value
        if isinstance(value, dict) and field not in (Field.PASSAGES, Field.TOOL_CALLS, Field.TEXT):
            deeper = prefix.count(".") < DEEPEST_PATH
            flat |= _flat(value, f"{prefix}{key}.") if deeper else {prefix + key: value}
    return flat
