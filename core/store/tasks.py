"""Tasks and their scorings, each of which is one pass of one judge and one rule version."""

from collections.abc import Sequence

from sqlalchemy import String, case, cast, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.names import id_of, matching, named
from turnscore.core.store.results import State, results
from turnscore.core.store.tables import all_tables
from turnscore.core.store.tables.columns import now
from turnscore.core.store.tables.tasks import discarded_calls, scorings, sessions, tasks, verdicts
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Fingerprint, RuleVersion, Scoring, Status, Task, Version

_current, _last_run = scorings.alias(), scorings.alias()
_running = _last_run.c.status == "running"
_cap = select(scorings.c.max_cost).where(scorings.c.task_id == tasks.c.id, scorings.c.plays)
TASKS = (
    select(
        tasks,
        case((_running, _last_run.c.status), else_=_current.c.status).label("status"),
        case((~_running, _current.c.failure)).label("failure"),
        (~_last_run.c.plays).label("rescoring"),
        _cap.order_by(scorings.c.id.desc()).limit(1).scalar_subquery().label("max_cost"),
    )
    .join(_current, _current.c.id == tasks.c.scoring_id)
    .join(_last_run, _last_run.c.id == tasks.c.last_run_scoring_id)
)


def add_task(store: Store, rule: RuleVersion, judge: Version, fingerprint: Fingerprint, **fields: object) -> int:
    """With its first scoring, which takes the cap."""
    cap = fields.pop("max_cost", None)
    with store.write():
        task_id = store.insert(tasks, **fields)
        scoring_id = add_scoring(store, task_id, rule, judge, fingerprint, max_cost=cap, plays=True)
        update_task(store, task_id, scoring_id=scoring_id, last_run_scoring_id=scoring_id)
    return task_id


def list_tasks(store: Store, search: str = "") -> list[Task]:
    """Latest first."""
    return store.all(Task, TASKS.where(matching(search, tasks.c.name)).order_by(tasks.c.id.desc()))


def get_task(store: Store, reference: int | str) -> Task:
    """By ID, or else the latest of that name."""
    by_id = tasks.c.id == id_of(reference)
    query = TASKS.where(by_id)
    if isinstance(reference, str):
        query = TASKS.where(by_id | named(tasks, reference)).order_by(by_id.desc(), tasks.c.id.desc()).limit(1)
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
    """Of the scoring that is running. Reaching the spending cap is a stop, not a fault."""
    if failure and failure.cause is Cause.SPENDING_CAP:
        status = "stopped"
    with store.write():
        task = get_task(store, task_id)
        update_scoring(store, task.last_run_scoring_id, status=status, failure=failure)
        finished_at = None if status == "running" else now()
        update_task(store, task_id, started_at=task.started_at or now(), finished_at=finished_at)


def update_task(store: Store, task_id: int, **changes: object) -> None:
    store.execute(tasks.update().where(tasks.c.id == task_id).values(changes))


def delete_task(store: Store, task_id: int) -> None:
    owned = [table for table in all_tables().tables.values() if "task_id" in table.c]
    store.erase(
        *(table.delete().where(table.c.task_id == task_id) for table in owned),
        tasks.delete().where(tasks.c.id == task_id),
    )


def add_scoring(
    store: Store, task_id: int, rule: RuleVersion, judge: Version, fingerprint: Fingerprint, **fields: object
) -> int:
    method = {"rule": rule, "judge": judge, "fingerprint": fingerprint}
    return store.insert(scorings, task_id=task_id, status="ready", **method, **fields)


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


def rule_copy(store: Store, rule_id: int, number: int | None) -> RuleVersion | None:
    """A scoring's copy of that version, or with no number of the latest version that was used."""
    used = (rule for (rule,) in store.rows(select(scorings.c.rule)) if rule.rule_id == rule_id)
    return max((rule for rule in used if number in (None, rule.number)), key=lambda rule: rule.number, default=None)


def all_scorings(store: Store) -> list[Scoring]:
    """Earliest first."""
    return store.all(Scoring, select(scorings).order_by(scorings.c.id))


def pending_rescore(store: Store, task: Task) -> Scoring | None:
    """The latest scoring, if it is a re-score that has yet to stand: running, stopped or failed."""
    latest = scorings_of(store, task.id)[0]
    return latest if latest.id != task.scoring_id and latest.completed_at is None else None


def scoring_to_resume(store: Store, task: Task) -> Scoring:
    """The one that a resume goes on with: a re-score that was left unfinished, or else the current one."""
    last = get_scoring(store, task.last_run_scoring_id)
    return get_scoring(store, task.scoring_id) if last.completed_at else last


def let_current_play(store: Store, task: Task) -> None:
    """The current scoring takes over the playing, with the cap that was set on it."""
    with store.write():
        store.execute(scorings.update().where(scorings.c.task_id == task.id).values(plays=False))
        update_scoring(store, task.scoring_id, plays=True, max_cost=task.max_cost)


def current_scorings(store: Store, of: Sequence[Task]) -> dict[int, Scoring]:
    """The current scoring of each task, by task ID."""
    found = store.all(Scoring, select(scorings).where(scorings.c.id.in_([task.scoring_id for task in of])))
    return {scoring.task_id: scoring for scoring in found}


def pick_scoring(store: Store, scoring: Scoring) -> None:
    """Its figures stand, whatever they lack. It counts as complete if it has been through every played session."""
    with store.write():
        get_scoring(store, scoring.id)  # a colleague may have discarded it
        if not _has(store, scoring, "to_score"):
            complete_scoring(store, scoring)
        mark_idle(store, scoring)
        update_scoring(store, scoring.id, for_comparison=False)
        update_task(store, scoring.task_id, scoring_id=scoring.id, last_run_scoring_id=scoring.id)


def mark_idle(store: Store, scoring: Scoring) -> None:
    """It is done or stopped, by whether any session still waits for it."""
    status = "stopped" if _has(store, scoring, "to_play", "to_score") else "done"
    update_scoring(store, scoring.id, status=status, failure=None)


def complete_scoring(store: Store, scoring: Scoring) -> None:
    """Its figures now stand, unless it scored nothing at all or was made for a comparison."""
    scored = select(verdicts.c.number).where(verdicts.c.scoring_id == scoring.id, verdicts.c.failure.is_(None))
    with store.write():
        if scoring.completed_at is None and store.rows(scored.limit(1)):
            update_scoring(store, scoring.id, completed_at=now())
            if not scoring.for_comparison:
                update_task(store, scoring.task_id, scoring_id=scoring.id, last_run_scoring_id=scoring.id)


def delete_scoring(store: Store, scoring_id: int) -> None:
    """One that is not its task's current scoring."""
    store.erase(
        verdicts.delete().where(verdicts.c.scoring_id == scoring_id),
        discarded_calls.delete().where(discarded_calls.c.scoring_id == scoring_id, discarded_calls.c.party == "judge"),
        scorings.delete().where(scorings.c.id == scoring_id),
        tasks.update().where(tasks.c.last_run_scoring_id == scoring_id).values(last_run_scoring_id=tasks.c.scoring_id),
    )


def _has(store: Store, scoring: Scoring, *states: State) -> bool:
    rows = results([scoring]).c
    return bool(store.rows(select(rows.number).where(rows.state.in_(states)).limit(1)))
