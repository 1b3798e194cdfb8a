"""What to verify next: a task's random audit, which is never drawn again, and signs of a wrong score."""

import random
from typing import Literal

from sqlalchemy import ColumnElement, Double, Subquery, cast, func, or_, select

from turnscore.core.store.database import Store
from turnscore.core.store.results import results
from turnscore.core.store.tables.columns import now
from turnscore.core.store.tables.reviews import audits, verifications
from turnscore.core.store.tables.tasks import verdicts
from turnscore.core.store.verifications import standing
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring


class AuditSession(Value, frozen=True):
    number: int
    case_key: str
    judge_score: int | None  # None until the run gets to it
    verified_score: int | None
    verified_since: bool | None  # since it was drawn


def draw(store: Store, scoring: Scoring, count: int) -> int:
    """Adds up to `count` sessions to the audit, verified or not and played or not, and returns how many.

    Sessions that the rates leave out keep their place in the order, so it is still random once a retry scores them.
    """
    rows = results([scoring])
    undrawn = rows.c.number.not_in(select(audits.c.number).where(audits.c.task_id == scoring.task_id))
    with store.write():
        order = store.rows(select(rows.c.number, _in_rates(rows)).where(undrawn).order_by(rows.c.number))
        random.shuffle(order)
        places = [place for place, (_, in_rates) in enumerate(order) if in_rates][:count]
        if not places:
            raise UserError("There are no more sessions to draw.")
        shared = {"task_id": scoring.task_id, "drawn_at": now()}
        numbered = enumerate(order[: places[-1] + 1], draw_size(store, scoring.task_id))
        store.insert_many(audits, ({**shared, "number": row.number, "position": place} for place, row in numbered))
    return len(places)


def draw_size(store: Store, task_id: int) -> int:
    """A quick way to see whether there is an audit, and whether it has grown."""
    return int(store.scalar(select(func.count()).where(audits.c.task_id == task_id)))


def drawn(store: Store, scoring: Scoring) -> list[AuditSession]:
    """In the order of the draw, without the sessions that the rates leave out."""
    rows = results([scoring])
    since = (rows.c.verified_at > audits.c.drawn_at).label("verified_since")
    query = select(*rows.c["number", "case_key", "judge_score", "verified_score"], since).where(_in_rates(rows))
    query = query.join(audits, (audits.c.task_id == scoring.task_id) & (audits.c.number == rows.c.number))
    return store.all(AuditSession, query.order_by(audits.c.position))


def _in_rates(rows: Subquery) -> ColumnElement[bool]:
    """Whether a session counts in the rates, now or once the run gets to it."""
    return rows.c.failure.is_(None) & ~rows.c.flaky & ~rows.c.excluded


Sign = Literal["precedent", "scorings", "replies", "threshold"]
CLOSE = 0.1 + 1e-9  # of key-content coverage to a threshold


def doubts(store: Store, scoring: Scoring) -> dict[int, tuple[Sign, ...]]:
    """By session, the most doubtful first."""
    own = verdicts.alias("own")
    other = verdicts.c.task_id == scoring.task_id, verdicts.c.number == own.c.number, verdicts.c.score != own.c.score
    lowest, highest = func.list_min(own.c.replies), func.list_max(own.c.replies)
    precedent = (
        select(verifications.c.id)
        .join(verdicts, (verdicts.c.task_id == verifications.c.task_id) & (verdicts.c.number == verifications.c.number))
        .where(
            standing(), verdicts.c.conversation_hash == own.c.conversation_hash, verifications.c.score != own.c.score
        )
        .where((verifications.c.task_id != scoring.task_id) | (verifications.c.number != own.c.number))
    )
    coverage, edges = cast(func.json_extract(own.c.content, "$.coverage"), Double), scoring.rule.criteria.thresholds
    distance = func.least(func.abs(coverage - edges.basic), func.abs(coverage - edges.usable))
    signs: dict[Sign, ColumnElement[bool]] = {  # the strongest first
        "precedent": precedent.exists(),
        "scorings": select(verdicts.c.number).where(*other).exists(),
        "replies": ~own.c.score.between(lowest, highest) | (own.c.score - lowest == 2),
        "threshold": (coverage > 0) & (coverage < 1) & (distance <= CLOSE),
    }
    marked = select(own.c.number, *(func.coalesce(test, False).label(sign) for sign, test in signs.items()))
    number, *flags = marked.where(own.c.scoring_id == scoring.id, own.c.score.is_not(None)).subquery().c
    rows = store.rows(select(number, *flags).where(or_(*flags)).order_by(*(flag.desc() for flag in flags), number))
    return {n: tuple(sign for sign, shows in zip(signs, shown, strict=True) if shows) for n, *shown in rows}
