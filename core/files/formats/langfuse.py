"""Langfuse's traces, from its API or its export. A trace is a turn, and its session is the conversation."""

import re
from typing import Any

from turnscore.core.files.fields import Field
from turnscore.core.files.formats.model_calls import Call, conversations, turns_of_call
from turnscore.core.files.formats.reader import Reader, has, inside, without
from turnscore.core.files.records import Record, is_objects, key_of

SCORES = re.compile(r"\[(?:.{1,200},)? ?(-?[\d.]{1,20})\]")


def _recognises(record: Record) -> bool:
    return has(record, "timestamp", "input", "output") and (
        "sessionId" in record or isinstance(record["input"], dict | list)
    )


def _call(place: int, trace: Record) -> Call:
    steps = trace["observations"] if is_objects(trace.get("observations")) else []
    steps = sorted(steps, key=lambda step: step.get("startTime") or "")
    retrieved = [each for step in steps if step.get("type") == "RETRIEVER" for each in _documents(step.get("output"))]
    tools = [
        {"name": step.get("name"), "arguments": step.get("input"), "result": step.get("output")}
        for step in steps
        if step.get("type") == "TOOL"
    ]
    # The API lists scores, and an export has a column for each, with a list of its values.
    scores = trace["scores"] if is_objects(trace.get("scores")) else []
    rest = without(trace, "input", "output", "observations", "scores")
    rest |= {key: found[1] for key, cell in rest.items() if isinstance(cell, str) and (found := SCORES.fullmatch(cell))}
    rest |= {str(score["name"]): score.get("value", score.get("stringValue")) for score in scores}
    turns = turns_of_call(trace["input"], trace["output"], "input", "output")
    evidence = {"passages": retrieved, "tool_calls": tools}
    turns[-1] = rest | turns[-1] | {name: items for name, items in evidence.items() if items}
    return Call(place, trace.get(key_of(trace, Field.SESSION_ID) or ""), trace["timestamp"], turns)


def _documents(output: Any) -> list[Any]:
    output = inside(output, "documents") or output
    return output if isinstance(output, list) else [output] if output else []


READER = Reader("Langfuse", _recognises, lambda records: conversations(_call(*each) for each in records))
