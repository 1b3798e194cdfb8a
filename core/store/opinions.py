"""Second opinions: a colleague's blind score of a verified session. They never change the session's score.

An opinion is final, since saving it reveals the colleague's score. It counts even after that score is taken back.
"""

from datetime import datetime

from sqlalchemy import ColumnElement, func, select, tuple_

from turnscore.core.store.database import Store
from turnscore.core.store.tables.reviews import opinions, verifications
from turnscore.core.store.verifications import completed, session_to_verify, standing
from turnscore.core.values.authors import current_author
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Marks
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring


class Opinion(Value, frozen=True):
    """With the verification that stood when it was given, so that settling a conflict does not hide it."""

    id: int
    number: int
    score: int
    reason: str
    author: str
    created_at: datetime
    first_score: int
    first_author: str
    first_stands: bool

    @property
    def in_conflict(self) -> bool:
        """Any later verification settles it."""
        return self.first_stands and self.score != self.first_score


def give_opinion(store: Store, scoring: Scoring, number: int, marks: Marks) -> int:
    """Stores a second opinion, and returns its ID."""
    with store.write():
        session = session_to_verify(store, scoring, number)
        if number not in awaiting_opinion(store, scoring.task_id):
            raise UserError("A second opinion is for a session that someone else has verified, and that has none yet.")
        marks = completed(session, Marks(marks.score, marks.reason), excluded=False)
        return store.insert(
            opinions,
            task_id=scoring.task_id,
            verification_id=session.verification_id,
            score=marks.score,
            reason=marks.reason,
        )


def list_opinions(store: Store, task_id: int, number: int | None = None) -> list[Opinion]:
    """In the task's order."""
    first = verifications.c
    query = (
        select(
            *opinions.c["id", "score", "reason", "author", "created_at"],
            first.number,
            first.score.label("first_score"),
            first.author.label("first_author"),
            standing(first.task_id == task_id).label("first_stands"),
        )
        .join_from(opinions, verifications, first.id == opinions.c.verification_id)
        .where(opinions.c.task_id == task_id)
        .order_by(first.number)
    )
    return store.all(Opinion, query if number is None else query.where(first.number == number))


def conflicts(store: Store, task_id: int) -> list[int]:
    """The sessions to settle, those whose two scores lie furthest apart first."""
    found = [opinion for opinion in list_opinions(store, task_id) if opinion.in_conflict]
    return [each.number for each in sorted(found, key=lambda each: -abs(each.score - each.first_score))]


def awaiting_opinion(store: Store, task_id: int) -> list[int]:
    """Those that the person acting has never verified. The order is shuffled, so that any start is a fair sample."""
    row = verifications.c
    query = select(row.number).where(_awaits_opinion(row.task_id == task_id))
    return [number for (number,) in store.rows(query.order_by(func.hash(row.task_id, row.number)))]


def tasks_awaiting_team(store: Store) -> set[int]:
    """Those with a conflict, or with a session on which the person acting can give a second opinion."""
    row = verifications.c
    differs = select(opinions.c.id).where(opinions.c.verification_id == row.id, opinions.c.score != row.score).exists()
    query = select(row.task_id).where(_awaits_opinion() | (standing() & differs)).distinct()
    return {task_id for (task_id,) in store.rows(query)}


def _awaits_opinion(*among: ColumnElement[bool]) -> ColumnElement[bool]:
    row = verifications.c
    has_opinion = row.id.in_(select(opinions.c.verification_id))
    taken = select(row.task_id, row.number).where(*among, (row.author == current_author()) | has_opinion)
    return standing(*among) & row.score.is_not(None) & tuple_(row.task_id, row.number).not_in(taken.correlate(None))
