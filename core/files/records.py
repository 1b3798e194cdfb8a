"""The JSON records that other tools write, as flat rows: one for each question, turn or message."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from turnscore.core.files.fields import BOTS, CASE_HEADER, NAMES, SILENT, USERS, Field, field_of, plain
from turnscore.core.values.evidence import LONGEST_LITERAL
from turnscore.core.values.i18n import UserError

Record = dict[str, Any]
TURN_LISTS = ("turns", "messages", "conversation", "conversations", "dialogue", "dialog", "contents", "input")
HISTORIES = (
    "history",
    "chat",
    "transcript",
    "历史",
    "歷史",
    "对话",
    "對話",
    "对话记录",
    "對話記錄",
    "聊天记录",
    "聊天記錄",
)
# Tracing tools keep whatever a function took or gave under these.
ENVELOPES = {"input", "inputs", "userinput", "request", "output", "outputs", "response", "expectedoutput"}
ASKED_IN = [name for name in NAMES[Field.QUESTION] + NAMES[Field.TEXT] if len(name) > 1 and name not in USERS]
ANSWERED_IN = [*NAMES[Field.HISTORICAL_REPLY], *NAMES[Field.EXPECTED], *NAMES[Field.TEXT], "result", "completion"]
ANSWERED_IN.remove("a")
OF_LAST_TURN = (Field.EXPECTED, Field.PASSAGES, Field.TOOL_CALLS, Field.HANDED_OVER)
SYNONYMS = {"parts": "content", "function_call": "tool_calls"}
DEEPEST_PATH = 4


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


def is_messages(value: Any) -> bool:
    return is_objects(value) and any(map(_speaker, value))


def key_of(record: Record, field: Field) -> str | None:
    return next((key for key in record if plain(key) in NAMES[field]), None)


def unwrap(record: Record) -> list[Record]:
    """The cases of a record that holds many: in a list of its own, or as a list for each column."""
    if (asked := key_of(record, Field.QUESTION)) and (questions := _column(asked, record[asked])):
        return _transposed(record, questions)
    for key, value in record.items():
        if asked in (None, key) and is_objects(value) and not is_messages(value):
            of_turns = plain(key) in TURN_LISTS or _is_history(key, value)
            if _holds_turns(value[0]) or (_is_case(value[0]) and not of_turns and not _holds_turns(record)):
                session = {name: record[name] for name in [key_of(record, Field.SESSION_ID)] if name}
                return [session | each for each in value]
    if len(record) == 1 and isinstance(inner := next(iter(record.values())), dict) and len(found := unwrap(inner)) > 1:
        return found
    return [record]


def _holds_turns(record: Record) -> bool:
    return any(plain(key) in TURN_LISTS and is_objects(value) for key, value in record.items())


def _is_history(key: str, value: Any) -> bool:
    """Whole turns, under a name that says that they are one conversation's."""
    if not (is_objects(value) and plain(key).endswith(HISTORIES)):
        return False
    return bool(key_of(value[0], Field.QUESTION)) and not key_of(value[0], Field.SESSION_ID)


def _is_case(record: Record) -> bool:
    has_turns = _holds_turns(record) or any(_is_history(key, value) for key, value in record.items())
    return bool(key_of(record, Field.QUESTION) or key_of(record, Field.SCENARIO) or has_turns)


def _column(key: str, value: Any) -> list[Any]:
    """The keys or indexes of a column of questions. pandas and LlamaIndex write one as an object."""
    if isinstance(value, list) and all(item is None or isinstance(item, str) for item in value):
        return list(range(len(value)))
    if isinstance(value, dict) and (plain(key) in ("queries", "questions") or all(map(str.isdecimal, value))):
        return list(value)
    return []


def _transposed(record: Record, places: list[Any]) -> list[Record]:
    rows: list[Record] = [{} for _ in places]
    for key, column in record.items():
        if isinstance(column, list) and len(column) == len(places):
            cells = column
        elif isinstance(column, dict) and column.keys() & places:
            cells = [column.get(place) for place in places]
        elif isinstance(column, list) and len(places) > 1 and field_of(key) in (Field.EXPECTED, Field.HISTORICAL_REPLY):
            raise UserError("the list “{name}” is not as long as the list of questions", name=key)
        else:
            cells = [column] * len(places)
        for row, cell in zip(rows, cells, strict=True):
            row[key] = cell
    return rows


def rows_of(record: Record, case: int) -> tuple[Record, list[Record]]:
    """What the record says of its whole session, and its rows."""
    record = _usual(record)
    if "turns" in record and CASE_HEADER in record:  # a copy of an exported line is another case
        record = record | {CASE_HEADER: f"{record[CASE_HEADER]} {case}"}
    lists = (key for name in TURN_LISTS for key in record if plain(key) == name and is_objects(record[key]))
    nested = next((key for key in lists if not _is_parts(record[key])), None)
    nested = nested or next((key for key, value in record.items() if _is_dialogue(record, key, value)), None)
    if nested is None:
        return {}, [_flat(record)]
    session = {key: value for key, value in record.items() if key != "tools"}  # beside messages, it defines the tools
    turns = session.pop(nested)
    if is_messages(turns):
        turns = _messages([*turns, *_answer_beside(session, turns[-1])])
    session, turns = _flat(session), [_flat(turn) for turn in turns]
    # One expected answer for a whole conversation is that of its last turn.
    turns[-1] = {key: session.pop(key) for key in list(session) if field_of(key) in OF_LAST_TURN} | turns[-1]
    taken = {key for turn in turns for key in turn} | {"checks"}
    shared = {f"session_{key}" if key in taken else key: value for key, value in session.items()}
    return {CASE_HEADER: str(case)} | shared, turns


def _is_parts(items: list[Record]) -> bool:
    """The pieces of one message, as opposed to messages or turns."""
    return all(item.get("type") in ("text", "input_text", "image_url", "image") for item in items)


def _is_dialogue(record: Record, key: str, value: Any) -> bool:
    """Messages under any other name, or a history of turns. Beside a question they only lead up to it."""
    if not (is_messages(value) or _is_history(key, value)) or field_of(key) not in (None, Field.QUESTION):
        return False
    # A "user" says whose messages they are, unless the record has an answer that the last of them does not ask for.
    awaits_answer = is_messages(value) and _speaker(value[-1]) not in BOTS
    answered = not awaits_answer and (key_of(record, Field.HISTORICAL_REPLY) or key_of(record, Field.EXPECTED))
    asking = (name for name in record if field_of(name) is Field.QUESTION and (answered or plain(name) not in USERS))
    return next(asking, key) == key


def _usual(record: Record) -> Record:
    """One tool's own keys, as the usual ones."""
    match record:
        case {"turns": list(played), "opening": opening, "unanswered": list(later), "case_checks": checks, **rest}:
            turns = [turn | {"checks": turn.get("case_checks")} for turn in played if isinstance(turn, dict)]
            return rest | {"turns": [{"reply": opening}] * bool(opening) + turns + later, "checks": checks}  # a task's
        case {"turns": [{"time": _}, *_], "time": _, "usability": _}:  # a log's, whose first turn has its time
            return {key: value for key, value in record.items() if key != "time"}
        case {"instruction": str(instruction), "output": answer, **rest}:  # Alpaca
            question = "\n".join(str(part) for part in (instruction, rest.pop("input", None)) if part)
            turn, history = {"question": question, "expected": answer}, rest.pop("history", None)
            pairs = [pair for pair in history if isinstance(pair, list)] if isinstance(history, list) else []
            earlier = [dict(zip(turn, pair, strict=False)) for pair in pairs]
            return rest | ({"turns": [*earlier, turn]} if earlier else turn)
        case {"input": str(question), "choices": [str(), *_] as choices, **rest}:  # Inspect's multiple choice
            lines = (f"{letter}) {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False))
            return rest | {"input": "\n".join([question, *lines])}
        case {"vars": dict(variables), **rest}:  # promptfoo
            return {"checks" if key == "assert" else key: value for key, value in rest.items()} | variables
        case {"turns": [str(), *_] as questions, **rest}:
            return rest | {"turns": [{"question": question} for question in questions]}
        case {"status": "ARCHIVED", **rest}:  # a Langfuse dataset's item
            return _usual(rest | {"enabled": False})
    for key, value in record.items():
        if isinstance(value, dict) and plain(key) in ("request", "input", "inputs", "body") and _holds_turns(value):
            return {name: part for name, part in record.items() if name != key} | value  # a logged API call
    return record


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


def _speaker(message: Record) -> str | None:
    if key := key_of(message, Field.SPEAKER):
        return plain(str(message[key]))
    kind = plain(str(message.get("type")))  # as Ragas and LangChain name it
    return kind if kind in ("human", "ai", "tool", "system") and "content" in message else None


def _answer_beside(session: Record, last: Record) -> list[Record]:
    """Takes out the answer that a log keeps beside the messages."""
    key = key_of(session, Field.HISTORICAL_REPLY) or next((k for k in ("choices", "completion") if k in session), None)
    if key is None or not session[key]:
        return []
    answer = {key: session.pop(key)} if key == "choices" else session.pop(key)
    if _speaker(last) in BOTS:
        return []
    match answer:
        case {"choices": [{"message": dict(message)}, *_]} | {"messages": [*_, dict(message)]}:
            return [message if _speaker(message) else {"role": "assistant"} | message]
        case {"role": _}:
            return [answer]
        case list() if is_messages(answer):
            return answer
    text = held_text(key, answer)
    said = {key_of(last, Field.TEXT) or "content": answer if text is None else text}
    return [{key_of(last, Field.SPEAKER) or "role": "assistant"} | said]


def _messages(given: list[Record]) -> list[Record]:
    """Each tool's result joins its call where they share an ID. The others are paired later, by their order."""
    messages, calls = [], dict[str, Record]()
    for message in (part for each in given for part in _parts(each)):
        call = calls.pop(str(message.pop("tool_call_id", None)), None)
        if call is not None:
            call["result"] = message.get("content") or ""
            continue
        if is_objects(message.get("tool_calls")):
            calls |= {str(key): each for each in message["tool_calls"] if (key := each.get("call_id", each.get("id")))}
        messages.append(message | {"content": None} if message.get("role") in ("system", "developer") else message)
    return messages


def _parts(given: Record) -> Iterator[Record]:
    """A message in OpenAI's chat form. Other APIs put calls and results among its parts, or in place of one."""
    message = {SYNONYMS.get(key, key): value for key, value in given.items() if value is not None}
    if not key_of(message, Field.SPEAKER) and _speaker(message):
        message["role"] = message.pop("type")
    content = message.get("content")
    parts = [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    calls, results = [], []
    for part in parts if _speaker(message) else [message]:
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
    elif not results or (len(results) < len(parts) and _speaker(message) not in SILENT):
        yield message


def held_text(key: str, value: Any) -> Any:
    """The question or answer inside an object such as {"answer": "…"}. None for any other object, which is its JSON."""
    match value:
        case {"choices": [{"message": {"content": text}}, *_]} | {"args": [str(text), *_]}:
            return text
        case {"kwargs": dict(inner)} | {"messages": [*_, dict(inner)]}:
            return held_text(key, inner)
        case dict():
            usual = ASKED_IN if field_of(key) is Field.QUESTION else ANSWERED_IN
            inside = {plain(name): part for name, part in value.items() if isinstance(part, str | list)}
            return next((inside[n] for n in (usual if plain(key) in ENVELOPES else ["text"]) if n in inside), None)
        case list() if is_messages(value):
            return held_text(key, value[-1])
    return None


def _flat(record: Record, prefix: str = "") -> Record:
    """An inner object's keys become dotted paths. One that stands for a text is kept whole too."""
    flat: Record = {}
    for key, value in record.items():
        field = field_of(key)
        if key == "tools" and not (is_objects(value) and value[0].keys() & {"function", "description"}):
            key, field = "tool_calls", Field.TOOL_CALLS  # calls, unless it defines the tools
        is_text = field in (Field.QUESTION, Field.EXPECTED, Field.HISTORICAL_REPLY, Field.TEXT)
        if not prefix and is_text and (text := held_text(key, value)) is not None:
            flat[key] = text
        elif not isinstance(value, dict) or is_text or field in (Field.PASSAGES, Field.TOOL_CALLS):
            flat[prefix + key] = value
        if isinstance(value, dict) and field not in (Field.PASSAGES, Field.TOOL_CALLS, Field.TEXT):
            deeper = prefix.count(".") < DEEPEST_PATH
            flat |= _flat(value, f"{prefix}{key}.") if deeper else {prefix + key: value}
    return flat
