"""Scores to set side by side: of two tasks' sessions, or of the same sessions under two scorings."""

from sqlalchemy import Subquery, func, select
from sqlalchemy.dialects.postgresql import distinct_on

from turnscore.core.store.database import Store
from turnscore.core.store.results import results
from turnscore.core.store.tables.tasks import verdicts
from turnscore.core.values.base import Value
from turnscore.core.values.records import Scoring


class Pairing(Value, frozen=True):
    """Both hold one scoring of each of the same tasks."""

    first: tuple[Scoring, ...]
    second: tuple[Scoring, ...]


class CaseCount(Value, frozen=True):
    """How many cases are alike in this. A case has a session in each task that ran it."""

    sessions: int
    first: list[int]  # how many of those sessions scored 1 or more, and 2
    second: list[int]
    cases: int


class VerifiedPair(Value, frozen=True):
    case_key: str
    first: int
    second: int
    person: int


def score_changes(store: Store, pairing: Pairing) -> dict[tuple[int | None, int | None], int]:
    """How many sessions got each pair of scores. None is no score."""
    rows = _pairs(pairing).c
    query = select(rows.first, rows.second, func.count()).group_by(rows.first, rows.second)
    return {(first, second): count for first, second, count in store.rows(query)}


def case_counts(store: Store, pairing: Pairing) -> list[CaseCount]:
    """Of the sessions that both scored, without flaky cases."""
    rows = _pairs(pairing).c
    hits = (
        func.list_value(*(func.count().filter(rows[side] >= least) for least in (1, 2))).label(side)
        for side in ("first", "second")
    )
    counted = select(func.count().label("sessions"), *hits).where(~rows.flaky, rows.both)
    each = counted.group_by(rows.case_key).subquery()
    return store.all(CaseCount, select(each, func.count().label("cases")).group_by(*each.c))


def checked_scores(store: Store, pairing: Pairing) -> list[VerifiedPair]:
    """The verified sessions that both scored. A conversation that recurs counts once, as it was last verified."""
    pairs = _pairs(pairing)
    rows = pairs.c
    query = (
        select(*rows[VerifiedPair.__struct_fields__])
        .join_from(pairs, verdicts, (verdicts.c.scoring_id == rows.scoring_id) & (verdicts.c.number == rows.number))
        .where(rows.both, rows.person.is_not(None))
        .ext(distinct_on(verdicts.c.conversation_hash))
    )
    return store.all(VerifiedPair, query.order_by(verdicts.c.conversation_hash, rows.verification_id.desc()))


def disputed_sessions(store: Store, pairing: Pairing) -> list[tuple[int, str]]:
    """The task ID and case key of each session that the two scored differently and nobody has verified."""
    rows = _pairs(pairing).c
    query = select(rows.task_id, rows.case_key).where(rows.first != rows.second, rows.person.is_(None))
    return [(task_id, case_key) for task_id, case_key in store.rows(query.order_by(rows.task_id.desc()))]


def sessions_scored(store: Store, pairing: Pairing, first: int, second: int, page: slice) -> list[tuple[int, int]]:
    """The task ID and number of the sessions with this pair of scores, latest task first."""
    rows = _pairs(pairing).c
    query = select(rows.task_id, rows.number).where(rows.first == first, rows.second == second)
    ordered = query.order_by(rows.task_id.desc(), rows.number).slice(page.start, page.stop)
    return [(task_id, number) for task_id, number in store.rows(ordered)]


def _pairs(pairing: Pairing) -> Subquery:
    first, second = results(pairing.first), results(pairing.second)
    same = (first.c.task_id == second.c.task_id) & (first.c.number == second.c.number)
    columns = select(
        *first.c["scoring_id", "task_id", "number", "case_key", "flaky", "verification_id"],
        first.c.judge_score.label("first"),
        second.c.judge_score.label("second"),
        (first.c.judge_score.is_not(None) & second.c.judge_score.is_not(None)).label("both"),
        first.c.verified_score.label("person"),
    )
    return columns.join_from(first, second, same).where(~first.c.excluded).subquery()


class SessionResult(Value, frozen=True, gc=False):
    case_key: str
    number: int
    session_id: str
    score: int | None  # the judge's, until a comparison finds that people scored both sides
    tags: list[str]
    left_out: bool  # excluded or flaky
    attempt: int = 1
    must_pass: bool = False
    passed_checks: list[str] | None = None
    failed_checks: list[str] | None = None
    verified_score: int | None = None


def session_results(store: Store, scoring: Scoring) -> list[SessionResult]:
    """In the task's order."""
    rows = results([scoring]).c
    query = select(
        *rows["case_key", "number", "session_id", "judge_score", "tags"],
        rows.excluded | rows.flaky,
        *rows["attempt", "must_pass", "passed_checks", "failed_checks", "verified_score"],
    )
    return [SessionResult(*row) for row in store.rows(query.order_by(rows.number))]
