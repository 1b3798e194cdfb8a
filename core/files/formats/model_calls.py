"""Logged calls of a model or a function: what it was given, with any history, and what it gave back."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from turnscore.core.files.fields import BOTS, SILENT, Field, plain
from turnscore.core.files.formats.messages import is_messages, speaker_of, with_results
from turnscore.core.files.formats.reader import Reader, inside, moment, titled, without
from turnscore.core.files.records import Record, is_objects, key_of, text_in, turns_key

# The keys under which frameworks pass the question and the answer, the likeliest first.
ASKED_IN = (
    "question",
    "query",
    "userquery",
    "userinput",
    "usermessage",
    "input",
    "prompt",
    "message",
    "text",
    "content",
)
ANSWERED_IN = ("answer", "reply", "response", "output", "finaloutput", "result", "completion", "text", "content")
REQUESTS = ("request", "input", "inputs", "body")


class Call(NamedTuple):
    place: int
    session: Any
    time: Any
    turns: list[Record]  # its history, and last its own


def conversations(calls: Iterable[Call]) -> Iterator[tuple[int, Record]]:
    """A session's first call gives its history too. Each later one gives its own turn, if it asks anything."""
    sessions: dict[Any, Call] = {}
    seen = set()
    for call in in_order(calls):
        own = call.turns[-1]
        first = sessions.setdefault(("question" in own and call.session) or call.place, call)
        last, said = first.turns[-1], str((call.session, call.time, *map(own.get, ("id", "question", "reply"))))
        if first is not call and said not in seen:  # the pages of an export can overlap
            asks_again = f"{own['question']}\n".startswith(f"{last['question']}\n")
            if last["reply"] is None and asks_again:  # after a tool's result, or a failure
                first.turns[-1] = last | own
            else:
                first.turns.append(own)
        seen.add(said)
    return ((first.place, {"turns": first.turns}) for first in sessions.values())


def in_order(calls: Iterable[Call]) -> list[Call]:
    return sorted(calls, key=lambda call: moment(call.time))


def turns_of_call(given: Any, returned: Any, given_as: str, returned_as: str) -> list[Record]:
    """The history, and last the call's own turn. An object that is not understood is left for the user to map."""
    asked, answered = messages_in(given), messages_in(returned)
    if asked is None and (text := text_under(given, ASKED_IN)) is not None:
        asked = [{"role": "user", "content": text}]
    if answered is not None:  # an agent gives back all the messages
        users = [index for index, each in enumerate(answered) if speaker_of(each) not in {*BOTS, *SILENT, None}]
        answered = answered[users[-1] + 1 :] if users else answered
    elif returned not in (None, {}, []):
        text = text_under(returned, ANSWERED_IN)
        answered = [{"role": "assistant", "content": returned if text is None else text}]
    turns = _turns([*asked, *(answered or ())]) if asked else []
    if not (turns and turns[-1]["question"]):
        reply = text_in(answered[-1].get("content")) if answered else None
        turns = [{"reply": reply, **_paths(given_as, given)}]
    if isinstance(returned, dict) and answered and answered[-1].get("content") is returned:
        turns[-1] |= _paths(returned_as, returned)
    return turns


def messages_in(value: Any) -> list[Record] | None:
    match value:
        case {"choices": [{"message": dict(message)}, *_]} | {"generations": [[{"message": dict(message)}, *_], *_]}:
            return [{"role": "assistant"} | (message.get("kwargs") or message)]
        case {"messages": list(inner)} | {"input": list(inner)} | {"output": list(inner)} | {"args": [list(inner), *_]}:
            return messages_in(inner)
        case {"kwargs": dict(inner)} | {"output": dict(inner)} | {"input": dict(inner)} | {"message": dict(inner)}:
            return messages_in(inner)
        case dict():
            return [value] if speaker_of(value) and "content" in value else None
        case [[dict(), *_] as batch]:
            return messages_in(batch)
        case list():
            listed = list(map(_message, value))
            return listed if is_messages(listed) else None
    return None


def text_under(value: Any, keys: tuple[str, ...]) -> str | None:
    """The text itself, or the one in an object such as {"answer": "…"}."""
    match value:
        case str(text) | {"args": [str(text), *_]}:
            return text
        case {"kwargs": dict(inner)} | {"args": [dict(inner), *_]} if inner:
            return text_under(inner, keys)
        case {"args": [dict(inner), *_]}:
            return text_under(inner, keys)
        case dict():
            parts = {plain(key): part for key, part in value.items()}
            return next((held for key in keys if (held := text_under(parts.get(key), keys)) is not None), None)
    return text_in(value) if is_objects(value) else None


def _message(item: Any) -> Any:
    """LangChain also writes a message as a pair, or as a class with its arguments."""
    match item:
        case [str(role), content]:
            return {"role": role, "content": content}
        case {"id": [*_, str(kind)], "kwargs": dict(message)}:
            return message | {"type": kind.removesuffix("Chunk").removesuffix("Message").lower()}
    return item


def _turns(messages: list[Record]) -> list[Record]:
    turns: list[Record] = []
    for message in with_results(messages):
        speaker, content = speaker_of(message), message.get(key_of(message, Field.TEXT) or "")
        text = text_in(content)
        if speaker in BOTS and not turns and text:  # its opening
            turns.append({"question": None, "reply": text})
        elif speaker in BOTS and turns:
            said = "\n".join(filter(None, (turns[-1]["reply"], text)))
            turns[-1]["reply"] = said or (None if message.get("tool_calls") else said)
            if calls := message.get("tool_calls"):
                turns[-1].setdefault("tool_calls", []).extend(calls if isinstance(calls, list) else [calls])
        elif speaker and speaker not in BOTS and speaker not in SILENT and text:
            still_asking = turns and turns[-1] == {"question": turns[-1]["question"], "reply": None}
            turns.append({"question": f"{turns.pop()['question']}\n{text}" if still_asking else text, "reply": None})
    return turns


def _paths(name: str, value: Any) -> Record:
    return {f"{name}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {}


def _sides(record: Record) -> tuple[str, str] | None:
    """The keys of its request, which holds messages, and of what came back."""
    objects = (key for key in REQUESTS if isinstance(record.get(key), dict) and messages_in(record[key]))
    if not (request := next(objects, None) or turns_key(record)):
        return None
    response = key_of(record, Field.HISTORICAL_REPLY) or titled(record, "choices", "completion") or ""
    if isinstance(record[request], dict):
        return request, response
    asked = messages_in(record[request]) if response else None
    return (request, response) if asked and speaker_of(asked[-1]) not in BOTS else None


def _call(place: int, record: Record) -> Call:
    request, response = _sides(record) or ("", "")
    returned = {response: record[response]} if response == "choices" else record.get(response)
    turns = turns_of_call(record[request], returned, request, response)
    rest = without(record, request, response, "tools")
    if isinstance(record[request], dict):
        rest = without(record[request], "messages", "input", "tools") | rest
    turns[-1] = rest | turns[-1]
    session = rest.get(key_of(rest, Field.SESSION_ID) or "") or inside(rest, "metadata", "session_id")
    time = rest.get(key_of(rest, Field.TIME) or "")
    return Call(place, time and session, time, turns)


READER = Reader("OpenAI", _sides, lambda records: conversations(_call(*each) for each in records))
