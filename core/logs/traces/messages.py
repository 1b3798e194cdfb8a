"""Chat messages as turns, in the shapes of the GenAI conventions, OpenAI, Anthropic, LangChain and the AI SDK."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from turnscore.core.calls.completions import without_thinking
from turnscore.core.files.fields import BOTS, USERS, plain
from turnscore.core.logs.traces.attributes import Record, first, listed, records
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, ToolCall, as_text, read_tools

TEXTS = ("text", "input_text", "output_text")  # and so neither thinking nor pictures
CALLS = ("tool_call", "tool-call", "tool_use", "function_call")
RESULTS = ("tool_call_response", "tool-result", "tool_result", "function_call_output")


def turns_of(messages: Iterable[Record], last_reply_only: bool = False) -> tuple[ScriptTurn, ...]:
    """Each question with the reply and the tool calls that follow it. A system prompt is not kept."""
    turns: list[tuple[list[str], list[str], dict[object, ToolCall]]] = []
    for message in messages:
        role, text = role_of(message), text_of(message)
        if role in USERS and text:
            if not turns or turns[-1][1] or turns[-1][2]:
                turns.append(([], [], {}))
            turns[-1][0].append(text)
        elif turns:
            _, replies, calls = turns[-1]
            replies += [reply] if role in BOTS and (reply := without_thinking(text).strip()) else []
            for call_id, call in _calls(message):
                calls[call_id or len(calls)] = call
            for call_id, result in _results(message, text if role == "tool" else None):
                if call_id in calls:
                    calls[call_id] = replace(calls[call_id], result=as_text(result))
    return tuple(
        ScriptTurn(
            "\n".join(asked),
            historical_reply="\n".join(replies[-1:] if last_reply_only else replies) or None,
            evidence=Evidence(tools=tuple(calls.values())),
        )
        for asked, replies, calls in turns
    )


def role_of(message: Record) -> str:
    return plain(str(first(message, "role", "type")))


def text_of(message: Record) -> str:
    if isinstance(content := first(message, "content", "text"), str):
        return as_text(content).strip()
    texts = (first(part, "content", "text") for part in _parts(message) if part.get("type", "text") in TEXTS)
    return "\n".join(map(as_text, texts)).strip()


def _parts(message: Record) -> list[Record]:
    content = first(message, "parts", "content")
    return records(content if isinstance(content, list) else None) or listed(message, "contents", "message_content")


def _calls(message: Record) -> Iterator[tuple[str, ToolCall]]:
    parts = [part for part in (message, *_parts(message)) if part.get("type") in CALLS]
    for each in parts or records(message.get("tool_calls")) or listed(message, "tool_calls", "tool_call"):
        yield from ((_call_id(each), call) for call in read_tools([each]) or ())


def _results(message: Record, text: str | None) -> Iterator[tuple[str, Any]]:
    if text:
        yield _call_id(message), text
    for part in (message, *_parts(message)):
        if part.get("type") in RESULTS:
            yield _call_id(part), first(part, "response", "result", "output", "content")


def _call_id(part: Record) -> str:
    return as_text(first(part, "tool_call_id", "toolCallId", "tool_use_id", "call_id", "id"))
