"""LiteLLM's spend logs and logging payloads: a record for each call of a model."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from turnscore.core.files.formats.model_calls import Call, conversations, in_order, turns_of_call
from turnscore.core.files.formats.reader import Numbered, Reader, has, in_utc, inside
from turnscore.core.files.records import Record


def _read(records: Numbered) -> Iterator[tuple[int, Record]]:
    """Unless its caller names a session, LiteLLM makes one up for each call. The history then shows what it follows."""
    calls = in_order(_call(*each) for each in records)
    sizes, open_ends = Counter(call.session for call in calls), dict[tuple[str, ...], Any]()
    for index, call in enumerate(calls):
        own, session = call.turns[-1], call.session
        history = (str(own["fields"]["user"]), *(str((turn["question"], turn["reply"])) for turn in call.turns[:-1]))
        if sizes[session] == 1:
            after_a_tool = (
                open_ends.pop((*history, str((own.get("question"), None))), None) if own.get("tool_calls") else None
            )
            session = after_a_tool or open_ends.pop(history, session)
            open_ends[*history, str((own.get("question"), own["reply"]))] = session
        calls[index] = call._replace(session=session, turns=[turn | {"session_id": session} for turn in call.turns])
    return conversations(calls)


def _call(place: int, log: Record) -> Call:
    request = log.get("proxy_server_request") or inside(log, "metadata", "proxy_server_request")
    given = log.get("messages") or inside(request, "body") or request
    turns = turns_of_call(given, None if log.get("status") == "failure" else log.get("response"), "request", "output")
    fields = {"model": log.get("model_group") or log.get("model"), "user": log.get("end_user") or log.get("user")}
    turns[-1] |= {"time": in_utc(log["startTime"]), "tags": log.get("request_tags"), "fields": fields}
    session = log.get("session_id") or log.get("trace_id") or log.get("request_id") or log.get("id")
    return Call(place, session, turns[-1]["time"], turns)


READER = Reader("LiteLLM", lambda r: has(r, "call_type", "startTime"), _read)
