"""Coze's messages. Beside questions and answers they hold tool calls, notes on its progress, and suggestions."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from turnscore.core.files.formats.reader import Numbered, Reader, has, inside, moment
from turnscore.core.files.records import DECODER, Record


def _recognises(record: Record) -> bool:
    is_message = has(record, "conversation_id", "role", "type", "content", "content_type")
    return is_message and ("chat_id" in record or "bot_id" in record)


def _conversations(records: Numbered) -> Iterator[tuple[int, Record]]:
    grouped: dict[Any, Numbered] = defaultdict(list)
    for place, message in records:
        grouped[message["conversation_id"]].append((place, message))
    for name, own in grouped.items():
        # The API lists the newest first. Within a second, the IDs tell the order.
        ordered = sorted((each for _, each in own), key=lambda m: (moment(m.get("created_at")), str(m.get("id"))))
        rows = [row for message in ordered if (row := _row(message))]
        yield own[0][0], {"session_id": name, "bot_id": ordered[0].get("bot_id"), "messages": rows}


def _row(message: Record) -> Record | None:
    kind, content = message["type"], message["content"]
    if message["role"] == "user":
        parts = DECODER.decode(content) if message["content_type"] == "object_string" else content
        return {"role": "user", "content": parts, "time": message.get("created_at"), "fields": message.get("meta_data")}
    if kind in ("answer", "", None):
        return {"role": "assistant", "content": content}
    if kind in ("function_call", "tool_response", "tool_output"):
        return {"role": "function_call" if kind == "function_call" else "tool", "content": content}
    passages = _recalled(content) if kind == "verbose" else None
    return None if passages is None else {"role": "assistant", "content": "", "passages": passages}


def _recalled(note: str) -> list[Record] | None:
    with suppress(ValueError, LookupError, TypeError):
        if (found := DECODER.decode(note))["msg_type"] == "knowledge_recall":
            recall = DECODER.decode(found["data"]) if isinstance(found["data"], str) else found["data"]
            chunks = inside(recall, "chunks") or ()
            return [{"text": each["slice"], "source": inside(each, "meta", "document", "name")} for each in chunks]
    return None


READER = Reader("Coze", _recognises, _conversations)
