"""Lists of messages, as OpenAI, Anthropic, Gemini, ShareGPT, LangChain and Ragas write them."""

from collections.abc import Iterator
from typing import Any

from turnscore.core.files.fields import SILENT, Field, plain
from turnscore.core.files.formats.reader import Reader, one_by_one, without
from turnscore.core.files.records import Record, is_objects, json_text, key_of, text_in, turns_key

SYNONYMS = {"parts": "content", "function_call": "tool_calls"}


def is_messages(value: Any) -> bool:
    return is_objects(value) and any(map(speaker_of, value))


def speaker_of(message: Record) -> str | None:
    if key := key_of(message, Field.SPEAKER):
        return plain(str(message[key]))
    kind = plain(str(message.get("type")))  # as Ragas and LangChain name it
    return kind if kind in ("human", "ai", "tool", "system") and "content" in message else None


def with_results(given: list[Record]) -> list[Record]:
    """Each tool's result joins its call where they share an ID. The others are paired later, by their order."""
    messages, calls = [], dict[str, Record]()
    for message in (part for each in given for part in _parts(each)):
        call = calls.pop(str(message.pop("tool_call_id", None)), None)
        if call is not None:
            content = message.get("content")
            call["result"] = (text_in(content) if is_objects(content) else None) or content or ""
            continue
        if is_objects(message.get("tool_calls")):
            calls |= {str(key): each for each in message["tool_calls"] if (key := each.get("call_id", each.get("id")))}
        messages.append(message | {"content": None} if message.get("role") in ("system", "developer") else message)
    return messages


def _parts(given: Record) -> Iterator[Record]:
    """A message in OpenAI's chat form. Other APIs put calls and results among its parts, or in place of one."""
    message = {SYNONYMS.get(key, key): value for key, value in given.items() if value is not None}
    if not key_of(message, Field.SPEAKER) and speaker_of(message):
        message["role"] = message.pop("type")
    content = message.get("content")
    parts = [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    calls, results = [], []
    for part in parts if speaker_of(message) else [message]:
        match part:
            case {"type": "tool_use" | "function_call"}:
                calls.append(part)
            case {"functionCall": dict(call)}:
                calls.append(call)
            case {"type": "tool_result", "tool_use_id": call_id} | {"type": "function_call_output", "call_id": call_id}:
                results.append({"tool_call_id": call_id, "content": part.get("content", part.get("output"))})
            case {"functionResponse": {"response": response}}:
                results.append({"content": json_text(response)})
    yield from ({"role": "tool"} | result for result in results)
    if calls:
        yield (message if parts else {"role": "assistant"}) | {"tool_calls": calls}
    elif not results or (len(results) < len(parts) and speaker_of(message) not in SILENT):
        yield message


def _conversation(record: Record) -> Record:
    key = turns_key(record) or ""
    return without(record, key, "tools") | {"messages": with_results(record[key])}  # `tools` defines the tools


READER = Reader(
    "OpenAI, Anthropic, ShareGPT", lambda r: is_messages(r.get(turns_key(r) or "")), one_by_one(_conversation)
)
