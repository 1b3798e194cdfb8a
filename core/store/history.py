"""Questions that span tasks: which scorings are finished, and how one case has fared."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import func, select

from turnscore.core.store.database import Store
from turnscore.core.store.results import State, results
from turnscore.core.store.tables.reviews import verifications
from turnscore.core.store.tables.sets import cases
from turnscore.core.store.tables.tasks import scorings, sessions, tasks, transcripts
from turnscore.core.values.base import Value
from turnscore.core.values.records import Scoring


class CaseResult(Value, frozen=True):
    """One session of a case."""

    scoring_id: int
    number: int
    state: State
    judge_score: int | None
    verified_score: int | None
    excluded: bool


def complete_scorings(store: Store) -> list[Scoring]:
    """In the order of their tasks. Where a task has several of one method, only the latest."""
    query = select(scorings).where(scorings.c.completed_at.is_not(None)).order_by(scorings.c.id)
    latest = {(each.task_id, each.method): each for each in store.all(Scoring, query)}
    return sorted(latest.values(), key=lambda each: (each.task_id, each.id))


def partly_played(store: Store) -> set[int]:
    """The tasks with sessions still to play. Re-scoring one gives it a complete scoring, but no complete result."""
    same = (transcripts.c.task_id == sessions.c.task_id) & (transcripts.c.number == sessions.c.number)
    query = select(sessions.c.task_id).where(~select(transcripts.c.number).where(same).exists()).distinct()
    return {task_id for (task_id,) in store.rows(query)}


def verification_edits(store: Store) -> Counter[int]:
    """By task ID, a number that grows with every verification and every undo."""
    edits = func.count() + func.count().filter(verifications.c.undone)
    return Counter({row[0]: row[1] for row in store.rows(select(verifications.c.task_id, edits).group_by("task_id"))})


def scorings_with_case(store: Store, case_key: str) -> list[Scoring]:
    """The current scoring of each task that holds the case."""
    holding = select(sessions.c.task_id).where(sessions.c.case_key == case_key)
    current = select(tasks.c.scoring_id).where(tasks.c.id.in_(holding))
    return store.all(Scoring, select(scorings).where(scorings.c.id.in_(current)))


def case_results(store: Store, of: Sequence[Scoring], case_key: str) -> list[CaseResult]:
    """Latest task first."""
    rows = results(of).c
    query = select(*rows[CaseResult.__struct_fields__]).where(rows.case_key == case_key)
    return store.all(CaseResult, query.order_by(rows.task_id.desc(), rows.number))


def flagged_flaky(store: Store, set_id: int | None, case_key: str) -> bool | None:
    """As the test set has it now. None where the set no longer holds the case."""
    query = select(func.bool_and(cases.c.flaky)).where(cases.c.set_id == set_id, cases.c.key == case_key)
    flagged: bool | None = store.scalar(query)
    return flagged
