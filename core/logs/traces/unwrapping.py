"""Taking words, arguments and results out of the wrappers that libraries record them in."""

import ast
import re
from contextlib import suppress
from typing import Any

from turnscore.core.logs.traces.attributes import Record, as_record, first, parsed
from turnscore.core.logs.traces.messages import CALLS, RESULTS
from turnscore.core.values.evidence import as_text

# The names under which code keeps what was said, the likeliest first. They match in any case, without underscores.
ASKED = [
    "question",
    "query",
    "sys.query",
    "querystr",
    "strorquerybundle",
    "userinput",
    "usermessage",
    "userquery",
    "userquestion",
    "message",
    "prompt",
    "input",
    "text",
    "content",
]
ANSWERED = [
    "answer",
    "finalanswer",
    "reply",
    "response",
    "finaloutput",
    "output",
    "result",
    "generation",
    "message",
    "text",
    "content",
]
WRAPPERS = ("args", "kwargs", "inputs", "input", "outputs", "output", "prompt", "choices", "message", "update")
DEEPEST = 5  # of wrappers in wrappers
PYTHON_OBJECT = re.compile(r"[A-Z]\w+\((?:\w+=|\)$)|<[\w.]+ object\b")  # as `repr` writes one
WORKFLOW_RESULT = re.compile(r"StopEvent\(result=(['\"].{,1000}['\"])\)")  # LlamaIndex's, unless it was cut short


def messages_in(value: Any, role: str, depth: int = DEEPEST) -> list[Record]:
    """The chat messages in a span's input or output. A bare text is one message, of that role."""
    value = parsed(value) if depth == DEEPEST else value
    if isinstance(value, str):
        return [{"role": role, "content": text}] if (text := _spoken(value)) else []
    if not depth or not value:
        return []
    if isinstance(value, list):
        messages = [message for each in value if (message := _message(each))]
        inner = [found for each in value if not messages and (found := messages_in(each, role, depth - 1))]
        return messages or (inner[0] if len(inner) == 1 else [])  # of several arguments, any could be the question
    return _messages_in_record(value, role, depth - 1) if isinstance(value, dict) else []


def arguments_of(value: Any) -> Any:
    """Of a tool. A decorator records a call as its `args` and `kwargs`."""
    record = as_record(value)
    if "input_str" in record:  # Traceloop's, around a LangChain tool
        return record.get("inputs") or record["input_str"]
    args, kwargs = record.get("args", []), record.get("kwargs")
    if not (record.keys() <= {"args", "kwargs"} and isinstance(args, list) and isinstance(kwargs, dict)):
        return value
    if not kwargs and len(args) == 1 and isinstance(args[0], dict):
        return args[0]
    return [*args, *([kwargs] if kwargs else [])] if args else kwargs


def result_of(value: Any) -> Any:
    """Of a tool, which LangChain wraps in a message and LlamaIndex in a ToolOutput."""
    record = as_record(value)
    if record.keys() == {"output", "kwargs"}:  # Traceloop's
        return result_of(record["output"])
    if "raw_output" in record and "tool_name" in record:
        return record["raw_output"]
    if (message := _message(record)) and "tool_call_id" in message:
        return message.get("content")
    return text if isinstance(text := parsed(value), str) else value


def documents_of(value: Any) -> Any:
    """Of a retriever."""
    inner = first(as_record(value), "documents", "result", "results")
    return inner if isinstance(inner, list) else value


def _messages_in_record(record: Record, role: str, depth: int) -> list[Record]:
    if message := _message(record):
        return [message]
    listed = messages_in(record.get("messages"), role, depth)
    named = {key.lower().replace("_", ""): part for key, part in record.items() if isinstance(part, str) and part}
    text = first(named, *(ASKED if role == "user" else ANSWERED))
    if role == "user" and not listed and len(record) == 1:
        text = text or next((part for name, part in named.items() if not name.endswith("id")), None)
    if said := messages_in(text, role, depth):
        return listed or said if role == "user" else said
    return listed or next((found for key in WRAPPERS if (found := messages_in(record.get(key), role, depth))), [])


def _message(value: Any) -> Record | None:
    """LangChain keeps a message under `data` or `kwargs`, and takes a pair of role and text for one."""
    match value:
        case {"lc": _, "kwargs": dict(message)} | {"type": str(), "data": {"content": _} as message}:
            return dict(message)
        case {"role": str()} | {"type": "human" | "ai" | "system" | "tool"} | {"finish_reason": _, "content": _}:
            return dict(value)
        case {"type": str(kind)} if kind in CALLS + RESULTS:
            return dict(value)
        case ["user" | "human" | "assistant" | "ai" | "system" as role, str(text)]:
            return {"role": role, "content": text}
    return None


def _spoken(text: str) -> str | None:
    if result := WORKFLOW_RESULT.fullmatch(text):
        with suppress(ValueError, SyntaxError):
            return as_text(ast.literal_eval(result[1]))
    return None if PYTHON_OBJECT.match(text) else text.strip()
