"""A task's results as a file."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import json
from msgspec.structs import asdict

from turnscore.core.analysis.summary import session_record
from turnscore.core.files.fields import CASE_HEADER, Field
from turnscore.core.files.writing import stream_table
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import Filter, Session, iter_sessions
from turnscore.core.testsets.appending import unanswered
from turnscore.core.testsets.writing import EVIDENCE_HEADERS, tags_cell, turn_cells
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.records import Scoring

Format = Literal["xlsx", "csv", "jsonl"]

# A row a turn. An import knows these titles in every language, so an export can be imported.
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
# After the rest, where they move no column that a spreadsheet counts on.
LATER_TITLES = (
    Message("Failed checks"),
    Message("Cause"),
    Message("Try"),
    Field.SCENARIO.label,
    Field.OUTCOME.label,
    Field.PERSONA.label,
    Message("Ending"),
)
LATER_HEADERS = ("scenario_checks", "must_pass", *EVIDENCE_HEADERS)


def export_results(
    store: Store, scoring: Scoring, format: Format, language: Language = "en", wanted: Filter = Filter()
) -> Iterator[bytes]:
    sessions = iter_sessions(store, scoring, wanted)
    if format == "jsonl":
        yield from (json.encode(session_record(scoring, session)) + b"\n" for session in sessions)
    else:
        titles = (Message("Session ID"), Message("Turn"), *TURN_COLUMNS.values(), *SESSION_COLUMNS.values())
        rows = (row for session in sessions for row in _rows(scoring, session))
        header = [*(title.text(language) for title in titles), CASE_HEADER]
        header += [*(title.text(language) for title in LATER_TITLES), *LATER_HEADERS]
        yield from stream_table(header, rows, format)


def _rows(scoring: Scoring, session: Session) -> Iterator[list[Any]]:
    record = session_record(scoring, session)
    record["tags"] = tags_cell(tuple(session.tags))
    played = session.transcript.turns if session.transcript else ()
    turns = [each | {"cells": turn_cells(turn)} for each, turn in zip(record["turns"], played, strict=True)]
    if session.transcript is None or session.transcript.failure:  # or its row would not say what was asked
        turns += [asdict(turn) | {"checks": (), "cells": turn_cells(turn)} for turn in unanswered(session)]
    shared, scenario = [*map(record.get, SESSION_COLUMNS), session.number], session.case.scenario
    texts = [None, session.case.outcome, None, None]
    if scenario:
        texts = [scenario.situation, scenario.outcome, scenario.persona, record["ending"]]
    about = [session.attempt, *texts, "\n".join(session.case.checks), session.must_pass]
    for number, turn in enumerate(turns or [{}], 1):
        failed = "\n".join(each.check for each in (*turn.get("checks", ()), *record["checks"]) if not each.passed)
        own = [session.session_id, number if turn else None, *map(turn.get, TURN_COLUMNS)]
        yield [*own, *shared, failed, turn.get("cause"), *about, *map(turn.get("cells", {}).get, EVIDENCE_HEADERS)]
