"""What a span tells of a conversation, by the GenAI and the OpenInference conventions."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from turnscore.core.files.fields import BOTS, NAMES, USERS, Field, plain
from turnscore.core.logs.traces.otlp import Span
from turnscore.core.testsets.importing import field_name
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, ToolCall, as_text, read_passages, read_tools, tool_call
from turnscore.core.values.logs import Step

Record = dict[str, Any]

CONVERSATION_IDS = ("gen_ai.conversation.id", "session.id")
MODELS = {"llm", "chat", "text_completion", "generate_content"}
OUTER = {"chain", "agent", "invoke_agent", "invoke_workflow"}
FIELDS = {
    "user.id": "user",
    "enduser.id": "user",
    "service.version": "version",
    "deployment.environment": "environment",
    "deployment.environment.name": "environment",
    "gen_ai.request.model": "model",
    "llm.model_name": "model",
}
ASKED, ANSWERED = NAMES[Field.QUESTION], [*NAMES[Field.HISTORICAL_REPLY], "answer", "output", "result", "text"]
MOST_FIELDS = 30  # of a span


def conversation_id(span: Span) -> str:
    return next((text for name in CONVERSATION_IDS if (text := as_text(span.attributes.get(name)).strip())), "")


def is_model_call(span: Span) -> bool:
    return _kind(span.attributes) in MODELS


def step_of(span: Span) -> Step | None:
    """None for a span that tells nothing, such as that of a database query."""
    attributes, kind = span.attributes, _kind(span.attributes)
    turns: tuple[ScriptTurn, ...] = ()
    evidence = Evidence()
    if kind in ("tool", "execute_tool"):
        name = _first(attributes, "gen_ai.tool.name", "tool.name") or span.name.removeprefix("execute_tool ")
        arguments = _first(attributes, "gen_ai.tool.call.arguments", "input.value")
        result = _first(attributes, "gen_ai.tool.call.result", "output.value")
        evidence = Evidence(tools=(tool_call(name, arguments, result),))
    elif kind in ("retriever", "retrieval"):
        evidence = Evidence(read_passages(attributes.get("gen_ai.retrieval.documents") or _documents(attributes)))
    elif kind in MODELS or kind in OUTER or not kind:
        turns = _turns([*_messages(attributes, "input", "prompt"), *_messages(attributes, "output", "completion")])
        turns = turns or (_plain_turn(attributes) if kind in OUTER else ())
    if not (turns or evidence != Evidence() or conversation_id(span)):
        return None
    tags = _parsed(attributes.get("tag.tags"))
    tags = tuple(map(as_text, tags)) if isinstance(tags, list) else ()
    return Step(span.start, span.end, turns, kind in OUTER, evidence, _fields(span), tags)


def _kind(attributes: Record) -> str:
    return str(_first(attributes, "openinference.span.kind", "gen_ai.operation.name") or "").lower()


def _first(record: Record, *names: str) -> Any:
    return next((record[name] for name in names if record.get(name) is not None), None)


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _records(value: Any) -> list[Record]:
    value = _parsed(value)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _listed(attributes: Record, name: str, inner: str = "") -> list[Record]:
    """A list that was flattened into NAME.0.INNER.KEY, NAME.1.INNER.KEY and so on."""
    pattern, items = re.compile(rf"{re.escape(name)}\.(\d{{1,6}})\.(?:{inner}\.)?(.+)"), defaultdict[int, Record](dict)
    for key, value in attributes.items():
        if found := pattern.fullmatch(key):
            items[int(found[1])][found[2]] = value
    return [items[index] for index in sorted(items)]


def _documents(attributes: Record) -> list[Record]:
    listed = _listed(attributes, "retrieval.documents", "document")
    return [{name: _parsed(value) if name == "metadata" else value for name, value in each.items()} for each in listed]


def _messages(attributes: Record, side: str, earlier_name: str) -> list[Record]:
    """Of several outputs, which are a model's alternatives, only the first."""
    found = (
        _records(_first(attributes, f"gen_ai.{side}.messages", f"gen_ai.{earlier_name}"))
        or _listed(attributes, f"llm.{side}_messages", "message")
        or _listed(attributes, f"gen_ai.{earlier_name}")
    )
    return found if side == "input" else [{"role": "assistant"} | each for each in found]


def _turns(messages: Iterable[Record]) -> tuple[ScriptTurn, ...]:
    """Each question with the reply and the tool calls that follow it. A system prompt is not kept."""
    turns: list[tuple[list[str], list[str], dict[object, ToolCall]]] = []
    for message in messages:
        role, text = plain(str(_first(message, "role", "type"))), _text(message)
        if role in USERS and text:
            if not turns or turns[-1][1] or turns[-1][2]:
                turns.append(([], [], {}))
            turns[-1][0].append(text)
        elif turns:
            _, replies, calls = turns[-1]
            replies += [text] if role in BOTS and text else []
            for call_id, call in _calls(message):
                calls[call_id or len(calls)] = call
            for call_id, result in _results(message, text if role == "tool" else None):
                if call_id in calls:
                    calls[call_id] = replace(calls[call_id], result=as_text(result))
    return tuple(
        ScriptTurn("\n".join(asked), None, "\n".join(replies) or None, Evidence(tools=tuple(calls.values())))
        for asked, replies, calls in turns
    )


def _text(message: Record) -> str:
    if isinstance(content := message.get("content"), str):
        return as_text(content)
    parts = _records(message.get("parts") or content) or _listed(message, "contents", "message_content")
    return "\n".join(as_text(_first(part, "content", "text")) for part in parts if part.get("type", "text") == "text")


def _calls(message: Record) -> Iterator[tuple[str, ToolCall]]:
    parts = [part for part in _records(message.get("parts")) if part.get("type") == "tool_call"]
    for each in parts or _records(message.get("tool_calls")) or _listed(message, "tool_calls", "tool_call"):
        yield from ((as_text(each.get("id")), call) for call in read_tools([each]) or ())


def _results(message: Record, text: str | None) -> Iterator[tuple[str, Any]]:
    if text:
        yield as_text(message.get("tool_call_id")), text
    for part in _records(message.get("parts")):
        if part.get("type") == "tool_call_response":
            yield as_text(part.get("id")), _first(part, "response", "result")


def _plain_turn(attributes: Record) -> tuple[ScriptTurn, ...]:
    """A chain's input and output, each a text or an object that holds one under a usual name."""

    def text_in(value: Any, names: list[str]) -> str | None:
        if isinstance(value := _parsed(value), dict):
            named = {plain(key): part for key, part in value.items() if isinstance(part, str)}
            value = _first(named, *names)
        return as_text(value) if isinstance(value, str) and value.strip() else None

    question, reply = text_in(attributes.get("input.value"), ASKED), text_in(attributes.get("output.value"), ANSWERED)
    return (ScriptTurn(question, None, reply),) if question else ()


def _fields(span: Span) -> dict[str, str]:
    """The usual attributes, the sender's metadata, and its own attributes, which have no namespace."""
    attributes = span.resource | span.attributes
    metadata = _parsed(attributes.pop("metadata", None))
    found = {name: attributes[key] for key, name in FIELDS.items() if key in attributes}
    found |= {key: value for key, value in attributes.items() if "." not in key.removeprefix("metadata.")}
    found |= metadata if isinstance(metadata, dict) else {}
    texts = ((name, as_text(value).strip()) for name, value in found.items() if isinstance(value, str | int | float))
    return {field_name(as_text(name)): text for name, text in list(texts)[:MOST_FIELDS] if text and name.strip()}
