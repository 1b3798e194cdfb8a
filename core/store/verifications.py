"""Verifying a session, its history, and undo. The judge's verdict is never touched."""

from datetime import datetime

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.results import results
from turnscore.core.store.sessions import Session, get_sessions
from turnscore.core.store.tables.reviews import verifications
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.base import Value, storable
from turnscore.core.values.cases import Marks
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import SCORES

LONGEST_REASON = 5_000


class Verification(Value, frozen=True):
    id: int
    task_id: int
    number: int
    score: int | None
    replies: list[int | None]
    reason: str
    excluded: bool
    undone: bool
    author: str
    created_at: datetime
    rule: str | None
    rule_version_id: int | None


class ScorePair(Value, frozen=True):
    number: int
    case_key: str
    judge: int
    person: int


def verify(
    store: Store,
    task_id: int,
    number: int,
    marks: Marks,
    excluded: bool = False,
    based_on: int | None = None,
    under: Scoring | None = None,
) -> int:
    """Returns the new verification's ID. `based_on` is the one that the analyst saw, or None if they saw none.

    `under` is the scoring that they saw, by default the current one. Marks with no `replies` confirm the replies'
    scores in it. A lone reply takes the session's score. An exclusion keeps only the reason.
    """
    with store.write():
        under = under or get_scoring(store, get_task(store, task_id).scoring_id)
        session = session_to_verify(store, under, number)
        _check_unchanged(session.verification_id, based_on)
        return store.insert(
            verifications,
            task_id=task_id,
            number=number,
            excluded=excluded,
            rule=under.rule.label,
            rule_version_id=under.rule.id,
            **asdict(completed(session, marks, excluded)),
        )


def session_to_verify(store: Store, scoring: Scoring, number: int) -> Session:
    if found := get_sessions(store, scoring, [number]):
        return found[0]
    raise UserError("This task has no such session.")


def undo(store: Store, task_id: int, number: int, verification_id: int) -> None:
    """Takes back the session's present verification, so that the one before it stands again."""
    with store.write():
        kept = (entry.id for entry in history(store, task_id, number) if not entry.undone)
        _check_unchanged(next(kept, None), verification_id)
        store.execute(verifications.update().where(verifications.c.id == verification_id).values(undone=True))


def history(store: Store, task_id: int, number: int) -> list[Verification]:
    """Latest first, with those that were undone."""
    own = (verifications.c.task_id == task_id) & (verifications.c.number == number)
    return store.all(Verification, select(verifications).where(own).order_by(verifications.c.id.desc()))


def settled(store: Store, task_id: int) -> set[int]:
    """The sessions that have a verified score or are excluded."""
    decided = verifications.c.score.is_not(None) | verifications.c.excluded
    query = select(func.list(verifications.c.number)).where(standing(verifications.c.task_id == task_id), decided)
    return set(store.scalar(query) or ())


def standing(*among: ColumnElement[bool]) -> ColumnElement[bool]:
    """True of each session's present verification."""
    latest = select(func.max(verifications.c.id)).where(~verifications.c.undone, *among).correlate(None)
    return verifications.c.id.in_(latest.group_by(verifications.c.task_id, verifications.c.number))


def score_pairs(store: Store, scoring: Scoring) -> list[ScorePair]:
    """For each session that both the judge and a person have scored."""
    rows = results([scoring]).c
    query = select(*rows["number", "case_key", "judge_score", "verified_score"])
    both = rows.judge_score.is_not(None) & rows.verified_score.is_not(None)
    return [ScorePair(*row) for row in store.rows(query.where(both))]


def _check_unchanged(present: int | None, seen: int | None) -> None:
    if present != seen:
        raise StaleEditError(
            "Someone else has changed this verification meanwhile. Look at theirs before you save yours."
        )


def completed(session: Session, marks: Marks, excluded: bool) -> Marks:
    """The marks as they are stored, or a refusal."""
    reason = storable(marks.reason).strip()
    if len(reason) > LONGEST_REASON:
        raise UserError("A reason can have at most {most:,} characters.", most=LONGEST_REASON)
    given = [score for score in (marks.score, *marks.replies) if score is not None]
    if any(type(score) is not int or score not in SCORES for score in given):
        raise UserError("A score must be 0, 1 or 2.")
    if session.state == "to_play":
        raise UserError("This session has not been played yet.")
    if session.state == "failed" and (given or not excluded):
        raise UserError("A session that failed has no score. It can only be excluded.")
    if marks.score is None and not excluded:
        raise UserError("Choose a score first.")
    if marks.replies and len(marks.replies) != session.bot_turns:
        raise UserError(
            "Give one score for {n:the session's only reply|each of the session's {n} replies}.", n=session.bot_turns
        )
    if excluded:
        return Marks(None, reason)
    return Marks(
        marks.score, reason, (marks.score,) if session.bot_turns == 1 else marks.replies or tuple(session.replies or ())
    )
