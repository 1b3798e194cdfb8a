"""A task's results as a file."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import json

from core.analysis.summary import session_record
from core.i18n import Language, Message
from core.store.database import Store
from core.store.running.records import Scoring
from core.store.scores.sessions import Filter, iter_sessions
from core.testsets.writing import write_table

Format = Literal["xlsx", "csv", "jsonl"]

# A row a reply. The first columns are those of the import template, so an export can be imported.
TURN_COLUMNS = {
    "question": Message("Question"),
    "expected": Message("Expected answer"),
    "reply": Message("Bot reply"),
    "score": Message("Reply score"),
    "judge_score": Message("Reply score by the judge"),
    "reason": Message("Reason for the reply score"),
    "seconds": Message("Response time (s)"),
}
SESSION_COLUMNS = {
    "score": Message("Session score"),
    "judge_score": Message("Session score by the judge"),
    "reason": Message("Reason for the session score"),
    "verified_score": Message("Verified score"),
    "verified_reason": Message("Reason for the verified score"),
    "verified_by": Message("Verified by"),
    "excluded": Message("Excluded"),
    "flaky": Message("Flaky"),
    "tags": Message("Tags"),
    "error": Message("Error"),
    "rule": Message("Rule"),
    "judge": Message("Judge"),
}


def export_results(
    store: Store, scoring: Scoring, format: Format, language: Language = "en", wanted: Filter = Filter()
) -> Iterator[bytes]:
    records = (session_record(scoring, session) for session in iter_sessions(store, scoring, wanted))
    if format == "jsonl":
        yield from (json.encode(record) + b"\n" for record in records)
    else:
        titles = (Message("Session ID"), Message("Turn"), *TURN_COLUMNS.values(), *SESSION_COLUMNS.values())
        yield write_table([title.text(language) for title in titles], _rows(records), format)


def _rows(records: Iterable[dict[str, Any]]) -> Iterator[list[Any]]:
    for record in records:
        shared = [", ".join(record[name]) if name == "tags" else record[name] for name in SESSION_COLUMNS]
        for number, turn in enumerate(record["turns"] or [{}], 1):
            yield [record["session_id"], number if turn else None, *map(turn.get, TURN_COLUMNS), *shared]
