"""What people say of sessions, from the review desk or the API."""

from turnscore.core.store import opinions, review_queues, verifications
from turnscore.core.store.database import Store
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.store.verifications import Verification
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.cases import Marks
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring

MOST_IN_A_DRAW = 10_000


def verify(
    store: Store, task_id: int, scoring_id: int, number: int, marks: Marks, excluded: bool, based_on: int | None
) -> Verification:
    """`scoring_id` and `based_on` are the scoring and the verification that the person saw. Both must still stand."""
    with store.write():
        verifications.verify(store, task_id, number, marks, excluded, based_on, _current(store, task_id, scoring_id))
        return verifications.history(store, task_id, number)[0]


def take_back(store: Store, task_id: int, number: int, verification_id: int) -> None:
    verifications.undo(store, task_id, number, verification_id)


def give_opinion(store: Store, task_id: int, scoring_id: int, number: int, marks: Marks) -> int:
    """A second opinion, which leaves the session's verification as it is. Returns its ID."""
    with store.write():
        return opinions.give_opinion(store, _current(store, task_id, scoring_id), number, marks)


def draw_audit(store: Store, scoring: Scoring, count: int) -> int:
    """Adds up to `count` sessions to the task's random audit, and returns how many."""
    if not 1 <= count <= MOST_IN_A_DRAW:
        raise UserError("Draw from 1 to {most:,} sessions.", most=MOST_IN_A_DRAW)
    return review_queues.draw(store, scoring, count)


def _current(store: Store, task_id: int, seen_id: int) -> Scoring:
    """After a re-score, confirming the old verdict would be stored as a correction of the new one."""
    if get_task(store, task_id).scoring_id != seen_id:
        raise StaleEditError("The task has been re-scored meanwhile, so nothing was saved. Look again, then save.")
    return get_scoring(store, seen_id)
