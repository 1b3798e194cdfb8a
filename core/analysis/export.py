"""A task's results as a file."""

from collections.abc import Iterator

from turnscore.core.analysis.summary import session_record
from turnscore.core.files.fields import CASE_HEADER, Field
from turnscore.core.files.results import JUDGE_SCORE
from turnscore.core.store.cases import session_fields
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import Filter, Session, iter_sessions
from turnscore.core.testsets.appending import recording_of
from turnscore.core.testsets.exporting import EVIDENCE, Row, rows_of, write_lines, write_rows
from turnscore.core.testsets.exporting import Format as Format
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.records import Scoring

# A row a turn. An import knows these titles in every language, so an export can be imported.
COLUMNS: dict[str, Message | str] = {
    "session_id": Message("Session ID"),
    "turn": Message("Turn"),
    "question": Message("Question"),
    "expected": Message("Expected answer"),
    "reply": Message("Bot reply"),
    "reply_score": Message("Reply score"),
    "reply_judge_score": Message("Reply score by the judge"),
    "reply_reason": Message("Reason for the reply score"),
    "reply_seconds": Message("Response time (s)"),
    "score": Message("Session score"),
    "judge_score": JUDGE_SCORE,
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
    CASE_HEADER: CASE_HEADER,
    "failed_checks": Message("Failed checks"),
    "reply_cause": Message("Cause"),
    "attempt": Message("Try"),
    "scenario": Field.SCENARIO.label,
    "expected_outcome": Field.OUTCOME.label,
    "persona": Field.PERSONA.label,
    "ending": Message("Ending"),
    "session_checks": "scenario_checks",
    "must_pass": "must_pass",
    **{key: key for key in EVIDENCE},
}
NOT_RESULTS = ("tags", "scenario", "checks")  # a session's record has these in a form that fits no cell


def export_results(
    store: Store, scoring: Scoring, format: Format, language: Language = "en", wanted: Filter = Filter()
) -> Iterator[bytes]:
    sessions = iter_sessions(store, scoring, wanted)
    if format == "jsonl":
        yield from write_lines(session_record(scoring, session) for session in sessions)
        return
    titles = {key: title if isinstance(title, str) else title.text(language) for key, title in COLUMNS.items()}
    titles |= {f"fields.{name}": f"fields.{name}" for name in session_fields(store, scoring.task_id)}
    yield from write_rows((row for session in sessions for row in _rows(scoring, session)), titles, (), format)


def _rows(scoring: Scoring, session: Session) -> Iterator[Row]:
    """The bot's opening is turn 0."""
    record = session_record(scoring, session)
    results = {key: None if value == "" else value for key, value in record.items() if key not in NOT_RESULTS}
    results["ending"] = record["ending"] if session.case.scenario else None
    replies = dict(enumerate(record["turns"], 1))
    for number, row in enumerate(rows_of(recording_of(session), session.number), 0 if record["opening"] else 1):
        reply = replies.get(number, {})
        failed = "\n".join(each.check for each in (*reply.get("checks", ()), *record["checks"]) if not each.passed)
        own = {"turn": number if "turn" in row else None, "failed_checks": failed or None}
        yield row | results | own | {f"reply_{key}": value for key, value in reply.items()}
