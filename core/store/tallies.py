"""Counts over sessions, from which every figure and a scoring's weak spots are worked out."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from sqlalchemy import ColumnElement, case, func, literal_column, null, or_, select

from turnscore.core.store.database import Store
from turnscore.core.store.results import State, by_checks_alone, results
from turnscore.core.store.sessions import Session
from turnscore.core.store.tables.tasks import sessions, tasks, transcripts, verdicts
from turnscore.core.store.usage import usage_of
from turnscore.core.values.base import Value
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import LowCause
from turnscore.core.values.sessions import Usage

MOST_FAILURE_KINDS = 10


class Tally(Value, frozen=True):
    """How many sessions of one scoring are alike in all of this."""

    scoring_id: int
    tag: str | None
    case: str | None  # its key, in a task that plays each case several times
    state: State
    flaky: bool
    excluded: bool
    verified: bool
    score: int | None
    replies: list[int]  # how many of a session's replies scored 0, 1 and 2
    sessions: int


class Timing(Value, frozen=True):
    """In seconds, over the replies that were timed. `p95` is by the nearest rank, so some reply took that long."""

    median: float
    p95: float
    longest: float


class Costs(Value, frozen=True):
    response: Timing | None
    first_token: Timing | None
    bot: Usage
    judge: Usage
    reused: int


def tallies(store: Store, of: Sequence[Scoring], judge_only: bool = False, by_tag: bool = False) -> list[Tally]:
    rows = results(of).c
    score, replies = (rows.judge_score, rows.judge_replies) if judge_only else (rows.score, rows.replies)
    counts = (
        func.coalesce(func.len(func.list_filter(replies, literal_column(f"lambda s: s = {n}"))), 0) for n in range(3)
    )
    each = select(
        rows.scoring_id,
        (func.unnest(rows.tags) if by_tag else null()).label("tag"),
        case((rows.task_id.in_(select(tasks.c.id).where(tasks.c.repeats > 1)), rows.case_key)).label("case"),
        *rows["state", "flaky", "excluded"],
        rows.verified_score.is_not(None).label("verified"),
        score.label("score"),
        func.list_value(*counts).label("replies"),
    ).subquery()
    return store.all(Tally, select(each, func.count().label("sessions")).group_by(*each.c))


def failure_counts(store: Store, scoring: Scoring) -> list[tuple[Failure, int]]:
    """An example of each kind of failure and how many sessions it cost, the commonest first.

    Past `MOST_FAILURE_KINDS` they are counted by cause, with no text that would speak for the others.
    """
    rows = results([scoring]).c
    query = select(rows.failure, func.count()).where(rows.failure.is_not(None), ~rows.excluded).group_by(rows.failure)
    examples, counts = dict[object, Failure](), Counter[Failure]()
    for failure, count in store.rows(query.order_by(func.min(rows.number))):
        counts[examples.setdefault(failure.kind, failure)] += count
    ranked, rest = counts.most_common(), Counter[Failure]()
    for failure, count in ranked[MOST_FAILURE_KINDS:]:
        rest[Failure(failure.party, failure.cause)] += count
    return ranked[:MOST_FAILURE_KINDS] + rest.most_common()


class CheckCount(Value, frozen=True):
    """Of replies, or of sessions for a scenario's check."""

    check: str
    passed: int
    failed: int


def check_counts(store: Store, scoring: Scoring, with_flaky: bool = True) -> list[CheckCount]:
    """The check that failed most comes first."""
    passed, failed = _entries(store, scoring, ("passed_checks", "failed_checks"), with_flaky)
    ordered = sorted(passed + failed, key=lambda check: (-failed[check], check))
    return [CheckCount(check, passed[check], failed[check]) for check in ordered]


def count_by_checks_alone(store: Store, scoring: Scoring) -> int:
    rows = results([scoring])
    counted = rows.c.score.is_not(None) & ~rows.c.excluded & rows.c.verified_score.is_(None)
    counted &= by_checks_alone(rows, [scoring])
    return int(store.scalar(select(func.count()).select_from(rows).where(counted)))


def cause_counts(store: Store, scoring: Scoring) -> dict[LowCause, int]:
    """How many replies scored low for each cause."""
    (found,) = _entries(store, scoring, ("causes",))
    return {cause: found[cause] for cause in get_args(LowCause)}


def _entries(store: Store, scoring: Scoring, lists: Sequence[str], with_flaky: bool = True) -> list[Counter[str]]:
    """For each of these columns, how often each entry occurs."""
    if not _any(store, verdicts.c.scoring_id == scoring.id, or_(*(func.len(verdicts.c[name]) > 0 for name in lists))):
        return [Counter() for _ in lists]
    rows = results([scoring]).c
    kept = ~rows.excluded if with_flaky else ~rows.excluded & ~rows.flaky
    entries = select(*(func.unnest(rows[name]).label(name) for name in lists)).where(kept).subquery().c
    return [Counter(counts) for counts in store.rows(select(*map(func.histogram, entries)))[0]]


def _any(store: Store, *where: ColumnElement[bool]) -> bool:
    """Of one table, which is far quicker than `results`. Many tasks have nothing to count."""
    return bool(store.scalar(select(func.count()).where(*where)))


def must_pass_cases(store: Store, scoring: Scoring) -> list[tuple[str, bool]]:
    """The session ID of each, and whether every try is usable. One without a score is not."""
    if not _any(store, sessions.c.task_id == scoring.task_id, sessions.c.must_pass):
        return []
    rows = results([scoring]).c
    query = select(func.arg_min(rows.session_id, rows.number), func.bool_and(func.coalesce(rows.score, 0) > 0))
    marked = query.where(rows.must_pass, ~rows.flaky, ~rows.excluded).group_by(rows.case_key)
    return [(session_id, usable) for session_id, usable in store.rows(marked.order_by(func.min(rows.number)))]


class UnsteadyCase(Value, frozen=True):
    """A case that was usable in some tries and not in others."""

    number: int  # of a try that was not
    usable: int
    tries: int


def unsteady_cases(store: Store, scoring: Scoring) -> list[UnsteadyCase]:
    """The least often usable first."""
    rows = results([scoring]).c
    usable, number = func.count().filter(rows.score > 0), func.min(rows.number).filter(rows.score == 0)
    query = select(number, usable, func.count()).where(rows.score.is_not(None), ~rows.excluded).group_by(rows.case_key)
    mixed = query.having(usable > 0, usable < func.count()).order_by(usable, number)
    return [UnsteadyCase(*row) for row in store.rows(mixed)]


def costs_of(store: Store, scoring: Scoring) -> Costs:
    """Tokens count for excluded sessions too, since they were paid for."""
    played, judged = transcripts.c.task_id == scoring.task_id, verdicts.c.scoring_id == scoring.id
    rows = results([scoring]).c
    counted = played & transcripts.c.number.not_in(select(rows.number).where(rows.excluded))
    return Costs(
        *_timings(store, counted),
        *usage_of(store, scoring),
        store.scalar(select(func.count()).where(judged, verdicts.c.reused)),
    )


def _timings(store: Store, where: ColumnElement[bool]) -> tuple[Timing | None, Timing | None]:
    """Of whole replies, and of their first tokens."""
    lists = transcripts.c["seconds", "first_token_seconds"]
    times = select(*(func.unnest(column).label(column.name) for column in lists)).where(where).subquery().c
    figures = (
        func.list_value(func.median(t), func.quantile_disc(t, literal_column("0.95")), func.max(t)) for t in times
    )
    whole, first = (None if found[0] is None else Timing(*found) for found in store.rows(select(*figures))[0])
    return whole, first


class FirstSlip(Value, frozen=True):
    turn: int
    sessions: int  # whose first reply below 2 is at this turn


class RepeatedReply(Value, frozen=True):
    reply: str
    times: int


def reason_for(session: Session) -> str:
    """For the score that counts. Where a person overruled the judge, its reason argues for another score."""
    stands = session.judge_score == session.score
    return session.verified_reason or (session.verdict.session.reason if session.verdict and stands else "")


def worst_sessions(store: Store, scoring: Scoring, most: int) -> list[int]:
    """By the session's score, then by how many points its replies lost."""
    rows = results([scoring]).c
    lost = 2 * func.list_count(rows.replies) - func.coalesce(func.list_sum(rows.replies), 0)
    query = select(rows.number).where(rows.score < 2, ~rows.excluded).order_by(rows.score, lost.desc(), rows.number)
    return [number for (number,) in store.rows(query.limit(most))]


def first_slips(store: Store, scoring: Scoring) -> list[FirstSlip]:
    rows = results([scoring]).c
    turn = func.list_position(func.list_transform(rows.replies, literal_column("lambda score: score < 2")), True)
    slips = select(turn.label("turn")).where(rows.score < 2, ~rows.excluded).subquery().c
    query = select(slips.turn, func.count().label("sessions")).where(slips.turn.is_not(None))
    return store.all(FirstSlip, query.group_by(slips.turn).order_by(slips.turn))


def repeated_failures(store: Store, scoring: Scoring, most: int) -> list[RepeatedReply]:
    """Replies below 2 that the bot gave word for word more than once, in low sessions."""
    rows = results([scoring]).c
    texts = func.json_extract_string(rows.transcript, "$.turns[*].reply")
    each = select(func.unnest(texts).label("reply"), func.unnest(rows.replies).label("score"))
    replies = each.where(rows.score < 2, ~rows.excluded).subquery().c
    query = select(replies.reply, func.count().label("times")).where(replies.score < 2).group_by(replies.reply)
    return store.all(
        RepeatedReply, query.having(func.count() > 1).order_by(func.count().desc(), replies.reply).limit(most)
    )
