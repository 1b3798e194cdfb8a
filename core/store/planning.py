"""The cases that a task keeps a copy of: those that its plan chooses, or scenarios drawn up later."""

from collections.abc import Iterable, Mapping

from msgspec.structs import asdict
from sqlalchemy import Select, String, cast, func, literal, select

from turnscore.core.store.cases import ANSWERED, CHECKS, add_cases, any_turn
from turnscore.core.store.database import Store
from turnscore.core.store.generations import generations_of
from turnscore.core.store.names import has_any
from turnscore.core.store.results import results
from turnscore.core.store.sets import delete_set, get_set
from turnscore.core.store.tables.columns import now
from turnscore.core.store.tables.reviews import verifications
from turnscore.core.store.tables.sets import cases
from turnscore.core.store.tables.tasks import sessions, simulator_calls, tasks, transcripts
from turnscore.core.store.tasks import get_scoring, hash_cases
from turnscore.core.store.usage import total_usage
from turnscore.core.values.authors import current_author
from turnscore.core.values.base import digest
from turnscore.core.values.cases import Case
from turnscore.core.values.plans import TRIAL_CASES, Plan, Size
from turnscore.core.values.records import Task
from turnscore.core.values.sessions import Usage


def size_of(store: Store, plan: Plan) -> Size:
    if plan.business:
        return Size(plan.business.sessions * plan.repeats, 0, 0, 0)
    chosen = _chosen(store, plan).subquery().c
    having = has_any(chosen.content, "$.turns[*].expected", *CHECKS), any_turn(chosen.content, ANSWERED)
    questions = func.coalesce(func.sum(chosen.questions), 0)
    counts = store.rows(select(func.count(), questions, *(func.count().filter(each) for each in having)))[0]
    return Size(*(count * plan.repeats for count in counts))


def _chosen(store: Store, plan: Plan) -> Select[*tuple[object, ...]]:
    query = select(cases).where(cases.c.set_id == plan.set_id, cases.c.enabled)
    query = query.where(cases.c.scenario == (plan.type == "simulation"))
    if plan.type == "replay":
        query = query.where(cases.c.questions > 0)
    if plan.tag is not None:
        query = query.where(func.list_contains(cases.c.tags, plan.tag))
    if plan.earlier_scoring_id is not None:
        earlier = results([get_scoring(store, plan.earlier_scoring_id)])
        query = query.where(cases.c.key.in_(select(earlier.c.case_key).where(earlier.c.score < 2, ~earlier.c.excluded)))
    # Keys are hashes, so a trial is spread over the set and is the same each time.
    return query.order_by(cases.c.key, cases.c.id).limit(TRIAL_CASES) if plan.scope == "trial" else query


def copy_cases(store: Store, task_id: int, plan: Plan) -> None:
    chosen = _chosen(store, plan).subquery().c
    number = func.row_number().over(order_by=(chosen.position, chosen.id))
    session_id = func.coalesce(chosen.session_id, cast(number, String))
    rows = select(literal(task_id), number, chosen.content, chosen.key, session_id, chosen.tags, chosen.flaky)
    must_pass = func.coalesce(func.json_extract_string(chosen.content, "$.must_pass") == "true", False)
    store.execute(sessions.insert().from_select(list(sessions.c), rows.add_columns(must_pass, literal(1))))


def add_sessions(store: Store, task_id: int, given: Iterable[Case], first: int = 1) -> None:
    """Numbered in the order given."""
    store.insert_many(sessions, (_row(task_id, number, case, case.key) for number, case in enumerate(given, first)))


def repeat_sessions(store: Store, task_id: int, repeats: int) -> None:
    """Every case is tried once before any is tried again, so a task that stops early has still seen them all."""
    own, count = sessions.c.task_id == task_id, count_sessions(store, task_id)
    for attempt in range(2, repeats + 1):
        changed = {"number": sessions.c.number + (attempt - 1) * count, "attempt": literal(attempt)}
        rows = select(*(changed.get(column.name, column) for column in sessions.c)).where(own, sessions.c.attempt == 1)
        store.execute(sessions.insert().from_select(list(sessions.c), rows))


def count_sessions(store: Store, task_id: int) -> int:
    return int(store.scalar(select(func.count()).where(sessions.c.task_id == task_id)))


def copy_marks(store: Store, task_id: int) -> None:
    """Scores that came with the historical replies become the task's verifications."""
    marked = func.json_extract_string(sessions.c.content, "$.marks").is_not(None)
    shared = {"task_id": task_id, "author": current_author(), "created_at": now()}
    found = store.rows(select(sessions.c.number, sessions.c.content).where(sessions.c.task_id == task_id, marked))
    store.insert_many(verifications, ({**shared, "number": n, **asdict(case.marks)} for n, case in found))


SITUATION = func.json_extract_string(sessions.c.content, "$.scenario.situation")


def add_blanks(store: Store, task_id: int, count: int) -> None:
    """Sessions that wait for a scenario. They count in the task's total, and pair with no other task's."""
    store.insert_many(sessions, (_row(task_id, n, Case(), digest(task_id, n)) for n in range(1, count + 1)))


def undrawn(store: Store, task_id: int) -> list[int]:
    """The sessions that wait for a scenario, less those that have failed for want of one."""
    failed = select(transcripts.c.number).where(transcripts.c.task_id == task_id)
    blank = (sessions.c.task_id == task_id) & SITUATION.is_(None) & sessions.c.number.not_in(failed)
    return sorted(number for (number,) in store.rows(select(sessions.c.number).where(blank)))


def situations(store: Store, task_id: int) -> list[str]:
    query = select(SITUATION).where(sessions.c.task_id == task_id, sessions.c.attempt == 1, SITUATION.is_not(None))
    return [situation for (situation,) in store.rows(query.order_by(sessions.c.number))]


def fill_in(store: Store, task: Task, drawn: Mapping[int, Case]) -> None:
    """Gives sessions their scenarios, which also go into the task's test set unless that has been deleted."""
    with store.write():
        for number, case in drawn.items():
            tries = (sessions.c.task_id == task.id) & (sessions.c.session_id == str(number))
            store.execute(sessions.update().where(tries).values(content=case, case_key=case.key, tags=list(case.tags)))
        hash_cases(store, task.id)
        if case_set := get_set(store, task.set_id):
            add_cases(store, case_set.id, drawn.values(), "generated")


def drop_unfilled_set(store: Store, task_id: int) -> None:
    """The set that was made for the task's scenarios, if nothing has been put in it or is being generated for it."""
    case_set = get_set(store, store.scalar(select(tasks.c.set_id).where(tasks.c.id == task_id, tasks.c.business != "")))
    if case_set and not (case_set.size or generations_of(store, case_set.id)):
        delete_set(store, case_set.id)


def simulator_usage(store: Store, task_id: int) -> Usage:
    """Of drawing up and of playing the user, failed attempts included."""
    return total_usage(store, simulator_calls, simulator_calls.c.task_id == task_id)


def _row(task_id: int, number: int, case: Case, key: str) -> dict[str, object]:
    own = {"task_id": task_id, "number": number, "session_id": case.session_id or str(number)}
    return {**own, "content": case, "case_key": key, "tags": case.tags}
