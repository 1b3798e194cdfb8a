"""What a bot did beside writing its reply, and reading that from whatever shape a platform, file or trace gives."""

import ast
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from turnscore.core.values.base import Value, storable
from turnscore.core.values.i18n import UserError


class Passage(Value, frozen=True):
    text: str
    source: str = ""


class ToolCall(Value, frozen=True):
    name: str
    arguments: Any = None  # parsed JSON, or the bot's own text where that is no JSON
    result: str | None = None


class Evidence(Value, frozen=True):
    """None where the platform or file does not tell, which is not the same as "there were none"."""

    passages: tuple[Passage, ...] | None = None
    tools: tuple[ToolCall, ...] | None = None
    handed_over: bool | None = None


# The usual keys, the likeliest first. They match in any case, with or without underscores.
TEXT = ("text", "content", "pagecontent", "contentwithweight", "chunk", "passage", "snippet", "slice", "body", "quote")
SOURCE = ("source", "sourcename", "documentname", "docname", "filename", "file", "filepath", "title", "name", "url")
SOURCE_IDS = ("uri", "document", "docid", "documentid", "id")
NAME = ("name", "toolname", "tool", "functionname", "function")
ARGUMENTS = ("arguments", "args", "input", "toolinput", "parameters", "params", "inputparameters")
RESULT = ("result", "output", "tooloutput", "observation", "response", "content")
DEEPEST_ARGUMENTS = 64
LONGEST_LITERAL = 200_000  # Python's parser takes much memory


def read_passages(value: object) -> tuple[Passage, ...] | None:
    """From a text, an object with the usual keys, a list of those, or JSON text of any of them. Blank gives None."""
    if (items := _items(value)) is None:
        return None
    return tuple(passage for passage in map(_passage, items) if passage.text or passage.source)


def read_tools(value: object) -> tuple[ToolCall, ...] | None:
    """As `read_passages`. A text is a tool's name, with any arguments after it; OpenAI's `tool_calls` are read too."""
    if (items := _items(value)) is None:
        return None
    return tuple(call for call in map(_tool_call, items) if call.name)


def tool_call(name: object, arguments: object = None, result: object = None) -> ToolCall:
    """The arguments may be JSON text, and the result any JSON value."""
    arguments = _parsed(arguments) if isinstance(arguments, str) else arguments
    stored = None if arguments == "" else _storable_json(arguments)
    return ToolCall(as_text(name).strip(), stored, None if result is None else as_text(result))


def check_depth(evidence: Evidence) -> None:
    """Refuses tool arguments that are too deep to mask, store and show."""
    level = [call.arguments for call in evidence.tools or ()]
    for _ in range(DEEPEST_ARGUMENTS):
        lists = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [inner for each in lists for inner in each]):
            return
    raise UserError("A tool's arguments are nested more than {most} deep.", most=DEEPEST_ARGUMENTS)


def as_text(value: object) -> str:
    if value is None:
        return ""
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def _items(value: object) -> list[object] | None:
    value = _parsed(value) if isinstance(value, str) else value
    if value is None or value == "":
        return None
    items = value if isinstance(value, list | tuple) else [value]
    return [inner for item in items for inner in (item if isinstance(item, list) else [item]) if inner is not None]


def _parsed(text: str) -> object:
    """A list or an object, in JSON or as pandas writes it into a cell. Any other text stays as it is."""
    text = text.strip()
    if text.startswith(("[", "{")) or text == "null":
        with suppress(ValueError, RecursionError):
            return json.loads(text, strict=False)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if len(text) <= LONGEST_LITERAL and isinstance(found := ast.literal_eval(text), list | dict):
                return json.loads(json.dumps(found))
    return text


def _storable_json(value: object) -> object:
    try:
        return json.loads(as_text([value]), parse_constant=str)[0]
    except RecursionError:
        return None


def _passage(item: object) -> Passage:
    if not isinstance(item, Mapping):
        return Passage(as_text(item).strip())
    text, source = _first(item, TEXT, str), _first(item, SOURCE + SOURCE_IDS, str | int)
    if text is None:  # such as a FAQ's question and answer, unless the object only names its source
        others = (part for key, part in item.items() if not _plain(key).endswith((*SOURCE, *SOURCE_IDS)))
        text = "\n".join(part for part in others if isinstance(part, str))
    return Passage(as_text(text).strip(), as_text(source).strip())


def _tool_call(item: object) -> ToolCall:
    if not isinstance(item, Mapping):
        head, brace, rest = as_text(item).partition("{")
        return tool_call(head.strip().removesuffix("("), brace + rest.removesuffix(")"))
    function = item.get("function")
    fields = {_plain(key): part for key, part in {**item, **(function if isinstance(function, dict) else {})}.items()}
    name, arguments, result = (
        next((fields[key] for key in keys if fields.get(key) is not None), None) for keys in (NAME, ARGUMENTS, RESULT)
    )
    return tool_call(name, arguments, result)


def _first(item: Mapping[Any, object], keys: tuple[str, ...], kind: Any) -> object:
    """Under the likeliest key, also in inner objects such as `metadata`."""
    found = dict(reversed([(key, part) for key, part in _fields(item) if isinstance(part, kind) and part != ""]))
    return next((found[key] for key in keys if key in found), None)


def _fields(item: Mapping[Any, object], depth: int = 2) -> Iterator[tuple[str, object]]:
    yield from ((_plain(key), part) for key, part in item.items())
    for part in item.values():
        if depth and isinstance(part, Mapping):
            yield from _fields(part, depth - 1)


def _plain(key: object) -> str:
    return str(key).lower().replace("_", "").rpartition(".")[2]  # traces write document.content
