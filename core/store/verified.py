"""The verified sessions of a rule: those of every task that any of its versions has scored."""

from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import Boolean, ColumnElement, Integer, Select, Subquery, case, cast, func, literal_column, select
from sqlalchemy.dialects.postgresql import distinct_on

from turnscore.core.store.database import Store
from turnscore.core.store.results import results
from turnscore.core.store.sessions import get_sessions
from turnscore.core.store.tables.reviews import opinions
from turnscore.core.store.tables.tasks import scorings
from turnscore.core.store.tasks import scorings_of
from turnscore.core.values.cases import Marks
from turnscore.core.values.optimisations import Example, VerifiedSession
from turnscore.core.values.records import RuleVersion, Scoring


def scorings_by(store: Store, rule_id: int) -> list[Scoring]:
    """Latest first."""
    by_rule = cast(func.json_extract(scorings.c.rule, "$.rule_id"), Integer) == rule_id
    return store.all(Scoring, select(scorings).where(by_rule).order_by(scorings.c.id.desc()))


def count_verified(store: Store, rule_id: int) -> tuple[int, int]:
    """How many are verified, and how many of those are corrected."""
    rows = _verified(store, rule_id).subquery()
    verified, corrected = store.rows(select(func.count(), func.count().filter(rows.c.corrected)))[0]
    return verified, corrected


def list_verified(store: Store, rule_id: int) -> list[VerifiedSession]:
    return store.all(VerifiedSession, _verified(store, rule_id))


def scores_by_version(store: Store, version: RuleVersion) -> list[tuple[str, int, int]]:
    """For each verified case that these criteria scored: its key, the judge's own score and people's, at the latest."""
    rows = results([each for each in scorings_by(store, version.rule_id) if each.is_by(version)])
    own = func.coalesce(_overruled_score(rows), rows.c.judge_score)
    query = select(rows.c.case_key, own, rows.c.verified_score).ext(distinct_on(rows.c.case_key))
    query = query.where(_is_agreed(rows), ~_echoes_a_check(rows), rows.c.judge_score.is_not(None))
    latest = query.order_by(rows.c.case_key, rows.c.verification_id.desc(), rows.c.scoring_id.desc())
    return [(key, judge, people) for key, judge, people in store.rows(latest)]


def load_examples(store: Store, wanted: Sequence[VerifiedSession]) -> list[Example]:
    """In the order given."""
    found = {}
    for task_id, places in groupby(sorted((each.task_id, each.number) for each in wanted), lambda place: place[0]):
        for session in get_sessions(store, scorings_of(store, task_id)[0], [number for _, number in places]):
            marks = Marks(session.verified_score, session.verified_reason or "", tuple(session.verified_replies or ()))
            assert session.transcript  # only a played session has a verified score
            example = Example(task_id, session.number, session.case_key, session.transcript, marks)
            found[task_id, session.number] = example
    return [found[each.task_id, each.number] for each in wanted]


def _overruled_score(rows: Subquery) -> ColumnElement[int]:
    """The judge's own, where a failed check made the session 0."""
    return cast(func.json_extract(rows.c.verdict, "$.session.own.score"), Integer)


def _echoes_a_check(rows: Subquery) -> ColumnElement[bool]:
    """A person who keeps the 0 of a reply that was right but slow has said nothing against the judge."""
    return (rows.c.verified_score == 0) & (func.coalesce(_overruled_score(rows), 0) > 0)


def _is_agreed(rows: Subquery) -> ColumnElement[bool]:
    """Verified, with no second opinion against it. Settling a conflict makes a new verification, which has none."""
    against = (opinions.c.verification_id == rows.c.verification_id) & (opinions.c.score != rows.c.verified_score)
    return rows.c.verified_score.is_not(None) & ~rows.c.excluded & ~select(opinions.c.id).where(against).exists()


def _verified(store: Store, rule_id: int) -> Select[*tuple[object, ...]]:
    """A correction departs from the rule's verdict as it stood when the person scored, or else from its first one.

    So a later re-score neither takes corrections away nor turns confirmations into them.
    """
    rows = results(scorings_by(store, rule_id))
    a_reply_differs = literal_column(
        "list_bool_or([pair[1] <> pair[2] FOR pair IN list_zip(verified_replies, judge_replies)])", Boolean
    )
    corrected = func.coalesce((rows.c.verified_score != rows.c.judge_score) | a_reply_differs, False)
    had_stood = (scorings.c.completed_at <= rows.c.verified_at) & ~scorings.c.for_comparison
    stood_then = case((had_stood, scorings.c.id), else_=-scorings.c.id)
    seen = (
        select(*rows.c["task_id", "number", "case_key"], corrected.label("corrected"))
        .add_columns(_echoes_a_check(rows).label("echo"))
        .join(scorings, scorings.c.id == rows.c.scoring_id)
        .where(_is_agreed(rows))
        .ext(distinct_on(rows.c.task_id, rows.c.number))
        .order_by(rows.c.task_id, rows.c.number, rows.c.judge_score.is_(None), stood_then.desc())
        .subquery()
    )
    query = select(*seen.c["task_id", "number", "case_key", "corrected"]).where(~seen.c.echo)
    return query.order_by(seen.c.task_id, seen.c.number)
