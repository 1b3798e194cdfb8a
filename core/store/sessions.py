"""Listing and reading a task's sessions."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Subquery, func, literal_column, select, tuple_

from turnscore.core.store.database import Store
from turnscore.core.store.names import matching, texts_at
from turnscore.core.store.results import State, results
from turnscore.core.store.tables.reviews import assignments, findings
from turnscore.core.store.tables.tasks import sessions
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import LANGUAGES
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import Grade, Verdict
from turnscore.core.values.sessions import Transcript, Turn

BATCH = 500
SEARCH_BYTES = 6 * 2**20  # DuckDB takes many times as much to parse it as JSON
SEARCHED = {
    "case": ("$.turns[*].question", "$.turns[*].expected", "$.scenario.*"),
    "transcript": ("$.turns[*].question", "$.turns[*].reply"),
    "verdict": ("$..reason",),
}


class Filter(Value, frozen=True):
    """An empty field lets every session through."""

    search: str = ""
    scores: tuple[int, ...] = ()
    states: tuple[State, ...] = ()
    verified: bool | None = None
    excluded: bool | None = None
    tag: str | None = None
    judge_score: int | None = None
    verified_score: int | None = None
    problem: int | None = None  # of the scoring's findings
    failed_check: str | None = None
    cause: str | None = None
    ending: str | None = None
    without_cases: frozenset[str] = frozenset()  # by their keys
    reply: str | None = None  # the MD5 of a reply below 2, which is short enough for a URL


LOW = Filter(scores=(0, 1), excluded=False)


class Session(Value, frozen=True):
    """A row of `core.store.results`."""

    scoring_id: int
    task_id: int
    number: int
    case_key: str
    session_id: str
    tags: list[str]
    flaky: bool
    must_pass: bool
    attempt: int
    passed_checks: list[str] | None
    failed_checks: list[str] | None
    causes: list[str] | None
    played_at: datetime | None
    user_turns: int | None
    bot_turns: int | None
    state: State
    failure: Failure | None
    score: int | None
    replies: list[int | None] | None
    judge_score: int | None
    judge_replies: list[int | None] | None
    judge_causes: list[str] | None
    verification_id: int | None
    verified_score: int | None
    verified_replies: list[int | None] | None
    verified_reason: str | None
    verified_by: str | None
    verified_at: datetime | None
    excluded: bool
    case: Case
    transcript: Transcript | None
    verdict: Verdict | None

    def worst_turn(self) -> tuple[int, Turn, str] | None:
        """The first of its lowest replies: its number, itself, and why it scored so, in a person's words if any."""
        if not self.transcript or not self.transcript.turns or not self.replies:
            return None
        score, index = min((3 if score is None else score, index) for index, score in enumerate(self.replies))
        grade, counts = Grade(None), self.score
        if self.verdict and self.verdict.replies:
            grade, counts = (self.verdict.replies[index], score) if score < 2 else (self.verdict.session, self.score)
        stands = grade.score == counts  # an overruled reason argues for another score
        return index + 1, self.transcript.turns[index], self.verified_reason or (grade.reason if stands else "")


def session_numbers(store: Store, scoring: Scoring, wanted: Filter = Filter()) -> list[int]:
    """In order. A search reads the conversations, so it goes a batch at a time."""
    if not wanted.search.strip():
        return _numbers(store, results([scoring]), wanted)
    among = session_numbers(store, scoring, replace(wanted, search=""))
    batches = _batches(among, store.rows_in(SEARCH_BYTES))
    found = {number for batch in batches for number in _numbers(store, results([scoring], batch), wanted)}
    found |= _failing_with(store, scoring, wanted.search)
    return [number for number in among if number in found]


def _failing_with(store: Store, scoring: Scoring, search: str) -> set[int]:
    """A failure is stored as its cause, so its words are only known here."""
    rows, wanted = results([scoring]).c, search.strip().lower()
    query = select(rows.failure, func.list(rows.number)).where(rows.failure.is_not(None)).group_by(rows.failure)
    return {
        number
        for failure, numbers in store.rows(query)
        if any(wanted in failure.message.text(language).lower() for language in LANGUAGES)
        for number in numbers
    }


def _numbers(store: Store, rows: Subquery, wanted: Filter) -> list[int]:
    ordered = func.list_sort(func.list(rows.c.number))
    return store.scalar(select(ordered).where(*_conditions(rows, wanted))) or []


def _batches(numbers: list[int], size: int = BATCH) -> Iterator[list[int]]:
    return (numbers[start : start + size] for start in range(0, len(numbers), size))


def get_sessions(store: Store, scoring: Scoring, numbers: Sequence[int]) -> list[Session]:
    """In the order given."""
    if not numbers:
        return []
    rows = results([scoring], numbers)
    found = {session.number: session for session in store.all(Session, select(rows))}
    return [found[number] for number in numbers if number in found]


def iter_sessions(store: Store, scoring: Scoring, wanted: Filter = Filter()) -> Iterator[Session]:
    for batch in _batches(session_numbers(store, scoring, wanted)):
        yield from get_sessions(store, scoring, batch)


def session_tags(store: Store, task_id: int) -> list[str]:
    query = select(func.unnest(sessions.c.tags)).where(sessions.c.task_id == task_id).distinct()
    return sorted(tag for (tag,) in store.rows(query))


def _conditions(rows: Subquery, wanted: Filter) -> Iterator[ColumnElement[bool]]:
    texts = (texts_at(rows.c[column], path) for column, paths in SEARCHED.items() for path in paths)
    yield matching(wanted.search, rows.c.session_id, rows.c.verified_reason, *texts)
    if wanted.scores:
        yield rows.c.score.in_(wanted.scores)
    if wanted.states:
        yield rows.c.state.in_(wanted.states)
    if wanted.verified is not None:
        yield (rows.c.verified_score.is_not(None) | rows.c.excluded) == wanted.verified
    for column, entry in (("tags", wanted.tag), ("failed_checks", wanted.failed_check), ("causes", wanted.cause)):
        if entry is not None:
            yield func.list_contains(rows.c[column], entry)
    yield from _linked_conditions(rows, wanted)
    if wanted.ending is not None:
        yield func.json_extract_string(rows.c.transcript, "$.ending") == wanted.ending
    for name in ("excluded", "judge_score", "verified_score"):
        if getattr(wanted, name) is not None:
            yield rows.c[name] == getattr(wanted, name)


def _linked_conditions(rows: Subquery, wanted: Filter) -> Iterator[ColumnElement[bool]]:
    if wanted.problem is not None:
        assigned = select(findings.c.scoring_id, assignments.c.number).where(
            assignments.c.findings_id == findings.c.id, findings.c.standing, assignments.c.problem == wanted.problem
        )
        yield tuple_(rows.c.scoring_id, rows.c.number).in_(assigned) & (rows.c.score < 2) & ~rows.c.excluded
    if wanted.without_cases:
        yield rows.c.case_key.not_in(wanted.without_cases)
    if wanted.reply is not None:
        pairs = func.list_zip(func.json_extract_string(rows.c.transcript, "$.turns[*].reply"), rows.c.replies)
        low = func.list_transform(pairs, literal_column("lambda pair: if(pair[2] < 2, md5(pair[1]), NULL)"))
        yield func.list_contains(low, wanted.reply) & (rows.c.score < 2) & ~rows.c.excluded
