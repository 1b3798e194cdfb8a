"""Tasks and their scorings, each of which is one pass of one judge and one rule version."""

from collections.abc import Sequence

from sqlalchemy import String, cast, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.names import id_of, matching, named
from turnscore.core.store.results import State, results
from turnscore.core.store.tables import all_tables
from turnscore.core.store.tables.columns import now
from turnscore.core.store.tables.tasks import scorings, sessions, tasks, verdicts
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Fingerprint, RuleVersion, Scoring, Status, Task, Version


def add_task(store: Store, **fields: object) -> int:
    return store.insert(tasks, status="ready", **fields)


def list_tasks(store: Store, search: str = "") -> list[Task]:
    """Latest first."""
    return store.all(Task, select(tasks).where(matching(search, tasks.c.name)).order_by(tasks.c.id.desc()))


def get_task(store: Store, reference: int | str) -> Task:
    """By ID, or else the latest of that name."""
    by_id = tasks.c.id == id_of(reference)
    query = select(tasks).where(by_id)
    if isinstance(reference, str):
        query = select(tasks).where(by_id | named(tasks, reference)).order_by(by_id.desc(), tasks.c.id.desc()).limit(1)
    task = store.first(Task, query)
    if task is None:
        raise UserError("There is no task “{name}”.", name=reference)
    return task


def hash_cases(store: Store, task_id: int) -> None:
    """Makes `cases_hash` equal for tasks on the same cases."""
    keys = func.list_sort(func.list(sessions.c.case_key))
    first_tries = (sessions.c.task_id == task_id) & (sessions.c.attempt == 1)
    cases_hash = select(func.md5(cast(keys, String))).where(first_tries).scalar_subquery()
    update_task(store, task_id, cases_hash=cases_hash)


def record_status(store: Store, task_id: int, status: Status, failure: Failure | None) -> None:
    """How a re-score ended belongs to that scoring: the task is as finished as it was."""
    if failure and failure.cause is Cause.SPENDING_CAP:
        status = "stopped"
    with store.write():
        task = get_task(store, task_id)
        if task.rescoring and (rescore := pending_rescore(store, task)):
            update_scoring(store, rescore.id, status=None if status == "running" else status, failure=failure)
            if status != "running":
                standing = get_scoring(store, task.scoring_id)
                finished = standing.completed_at and not _has(store, standing, "to_play", "to_score")
                status, failure = "done" if finished else "stopped", None
        started_at, finished_at = task.started_at or now(), None if status == "running" else now()
        update_task(store, task_id, status=status, failure=failure, started_at=started_at, finished_at=finished_at)


def update_task(store: Store, task_id: int, **changes: object) -> None:
    store.execute(tasks.update().where(tasks.c.id == task_id).values(changes))


def delete_task(store: Store, task_id: int) -> None:
    owned = [table for table in all_tables().tables.values() if "task_id" in table.c]
    store.erase(
        *(table.delete().where(table.c.task_id == task_id) for table in owned),
        tasks.delete().where(tasks.c.id == task_id),
    )


def add_scoring(
    store: Store,
    task_id: int,
    rule: RuleVersion,
    judge: Version,
    fingerprint: Fingerprint,
    max_cost: float | None = None,
) -> int:
    return store.insert(scorings, task_id=task_id, rule=rule, judge=judge, fingerprint=fingerprint, max_cost=max_cost)


def update_scoring(store: Store, scoring_id: int, **changes: object) -> None:
    store.execute(scorings.update().where(scorings.c.id == scoring_id).values(changes))


def get_scoring(store: Store, scoring_id: int) -> Scoring:
    scoring = store.first(Scoring, select(scorings).where(scorings.c.id == scoring_id))
    if scoring is None:
        raise UserError("It has been deleted meanwhile.")
    return scoring


def scorings_of(store: Store, task_id: int) -> list[Scoring]:
    """Latest first."""
    return store.all(Scoring, select(scorings).where(scorings.c.task_id == task_id).order_by(scorings.c.id.desc()))


def pending_rescore(store: Store, task: Task) -> Scoring | None:
    """The latest scoring, if it is a re-score that has yet to stand: running, stopped or failed."""
    latest = scorings_of(store, task.id)[0]
    return latest if latest.id != task.scoring_id and latest.completed_at is None else None


def scoring_run(store: Store, task: Task) -> Scoring:
    """The one that the task's present or last run works on."""
    return (pending_rescore(store, task) if task.rescoring else None) or get_scoring(store, task.scoring_id)


def current_scorings(store: Store, of: Sequence[Task]) -> dict[int, Scoring]:
    """By task ID."""
    found = store.all(Scoring, select(scorings).where(scorings.c.id.in_([task.scoring_id for task in of])))
    return {scoring.task_id: scoring for scoring in found}


def pick_scoring(store: Store, scoring: Scoring) -> None:
    """Its figures stand, whatever they lack. It counts as complete if it has been through every played session."""
    with store.write():
        get_scoring(store, scoring.id)  # a colleague may have discarded it
        if not _has(store, scoring, "to_score"):
            complete_scoring(store, scoring)
        _stand(store, scoring)


def complete_scoring(store: Store, scoring: Scoring) -> None:
    """Its figures now stand, unless it scored nothing at all."""
    scored = select(verdicts.c.number).where(verdicts.c.scoring_id == scoring.id, verdicts.c.failure.is_(None))
    with store.write():
        if scoring.completed_at is None and store.rows(scored.limit(1)):
            update_scoring(store, scoring.id, completed_at=now())
            _stand(store, scoring)


def delete_scoring(store: Store, scoring_id: int) -> None:
    store.erase(
        verdicts.delete().where(verdicts.c.scoring_id == scoring_id),
        scorings.delete().where(scorings.c.id == scoring_id),
    )


def _stand(store: Store, scoring: Scoring) -> None:
    update_scoring(store, scoring.id, status=None, failure=None)
    update_task(store, scoring.task_id, scoring_id=scoring.id)


def _has(store: Store, scoring: Scoring, *states: State) -> bool:
    rows = results([scoring]).c
    return bool(store.rows(select(rows.number).where(rows.state.in_(states)).limit(1)))
