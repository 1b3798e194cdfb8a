"""Dify's messages, as GET /v1/messages and its console give them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from turnscore.core.files.formats.reader import Reader, has, inside, one_by_one
from turnscore.core.files.records import DECODER, Record, json_text


def _recognises(record: Record) -> bool:
    own = "retriever_resources", "message_files", "agent_thoughts"
    return has(record, "query", "answer", "conversation_id") and not record.keys().isdisjoint(own)


def _turn(message: Record) -> Record:
    resources = message.get("retriever_resources") or inside(message, "metadata", "retriever_resources")
    given = message.get("feedbacks") or message.get("feedback") or []
    ratings = [each for each in (given if isinstance(given, list) else [given]) if each.get("from_source") != "admin"]
    return {
        "session_id": message["conversation_id"],
        "time": message.get("created_at"),
        "question": message["query"],
        "reply": None if message.get("status") == "error" and not message["answer"] else message["answer"],
        "passages": resources or None,  # the list is empty too where the app does not show its sources
        "tool_calls": list(_calls(message["agent_thoughts"])) if message.get("agent_thoughts") else None,
        "fields": {
            **(message.get("inputs") or {}),
            "user": message.get("from_end_user_id"),
            "rating": ratings[-1].get("rating") if ratings else None,
        },
    }


def _calls(thoughts: list[Record]) -> Iterator[Record]:
    for thought in thoughts:
        for tool in filter(None, (thought.get("tool") or "").split(";")):
            arguments, result = (_share(tool, thought.get(key)) for key in ("tool_input", "observation"))
            yield {"name": tool, "arguments": arguments, "result": result}


def _share(tool: str, text: Any) -> Any:
    """A step that calls several tools has a part for each."""
    with suppress(ValueError, LookupError, TypeError):
        return part if isinstance(part := DECODER.decode(text)[tool], str) else json_text(part)
    return text or None


READER = Reader("Dify", _recognises, one_by_one(_turn))
