"""LangSmith's runs. A root run is a turn, and its thread is the conversation: its `session_id` is the project."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from turnscore.core.files.formats.model_calls import Call, conversations, turns_of_call
from turnscore.core.files.formats.reader import Numbered, Reader, has, in_utc, inside
from turnscore.core.files.records import Record

THREADS = ("thread_id", "session_id", "conversation_id")
DOCUMENTS = ("documents", "context", "source_documents")


def _read(records: Numbered) -> Iterator[tuple[int, Record]]:
    children: dict[Any, dict[Any, Record]] = defaultdict(dict)
    for _, run in records:
        for child in _with_descendants(run):
            if child.get("parent_run_id"):
                children[child.get("trace_id") or child["parent_run_id"]][child.get("id")] = child
    roots = [(place, run) for place, run in records if not run.get("parent_run_id")]
    yield from conversations(_call(place, run, list(children.pop(run.get("id"), {}).values())) for place, run in roots)
    # Steps whose root is not in the file ask nothing, and are reported as skipped.
    yield from (
        (place, {"question": None, "run": run.get("id")}) for place, run in records if run.get("trace_id") in children
    )


def _with_descendants(run: Record) -> Iterator[Record]:
    yield run
    for child in run.get("child_runs") or ():
        yield from _with_descendants(child)


def _call(place: int, run: Record, steps: list[Record]) -> Call:
    metadata = inside(run, "extra", "metadata") or run.get("metadata") or {}
    thread = next((metadata[key] for key in THREADS if metadata.get(key)), run.get("id"))
    steps.sort(key=lambda step: step.get("start_time") or "")
    found = [_documents(step) for step in steps if step["run_type"] == "retriever"] or [_documents(run)]
    tools = [
        {"name": step.get("name"), "arguments": step["inputs"], "result": _result(step)}
        for step in steps
        if step["run_type"] == "tool"
    ]
    fields = {key: value for key, value in metadata.items() if key not in THREADS and not key.startswith("ls_")}
    fields |= {name: inside(stats, "avg") for name, stats in (run.get("feedback_stats") or {}).items()}
    own = {"time": in_utc(run.get("start_time")), "tags": run.get("tags"), "fields": fields}
    evidence = {"passages": [each for documents in found for each in documents], "tool_calls": tools}
    turns = turns_of_call(run["inputs"], run.get("outputs"), "inputs", "outputs")
    turns[-1] |= own | {name: items for name, items in evidence.items() if items}
    return Call(place, thread, own["time"], [turn | {"session_id": thread} for turn in turns])


def _documents(run: Record) -> list[Any]:
    lists = (inside(run, "outputs", key) for key in (*DOCUMENTS, *["output"] * (run["run_type"] == "retriever")))
    return next((each for each in lists if isinstance(each, list)), [])


def _result(step: Record) -> Any:
    output = inside(step, "outputs", "output") or step.get("outputs") or step.get("error")
    return inside(output, "content") or output


READER = Reader("LangSmith", lambda r: has(r, "run_type", "inputs"), _read)
