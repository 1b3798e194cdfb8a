"""The cases of a test set: listing, adding, changing, moving and deleting them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, func, literal_column, select

from turnscore.core.store.database import Store
from turnscore.core.store.names import has_any, id_of, matching, texts_at
from turnscore.core.store.results import among
from turnscore.core.store.tables.columns import now
from turnscore.core.store.tables.sets import cases, sets
from turnscore.core.store.tables.tasks import sessions
from turnscore.core.values.authors import current_author
from turnscore.core.values.base import Value, digest
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import UserError

Origin = Literal["typed", "imported", "generated", "session"]
CHECKS = "$.turns[*].checks[*]", "$.checks[*]"
SEARCHED = [f"$.turns[*].{name}" for name in ("question", "expected", "historical_reply")]
SEARCHED += ["$.scenario.*", "$.outcome", *CHECKS, "$.tags[*]", "$.source.*", "$.fields.*"]
# `ScriptTurn.lacks_answer` and `Case.answered` in SQL. Cases stored by earlier releases have no key for checks.
LACKS_ANSWER = """(turn ->> 'question') IS NOT NULL AND (turn ->> 'expected') IS NULL
    AND coalesce(json_array_length(turn, 'checks'), 0) = 0"""
ANSWERED = """(turn ->> 'question') IS NOT NULL AND ((turn ->> 'historical_reply') IS NOT NULL
    OR json_array_length(turn, '$.evidence.tools') > 0 OR (turn ->> '$.evidence.handed_over') = 'true')"""


class StoredCase(Value, frozen=True):
    id: int
    set_id: int
    position: int  # from 1, without gaps: the number that people see
    origin: Origin
    author: str  # of the latest change
    updated_at: datetime
    uid: str
    content: Case


class CaseFilter(Value, frozen=True):
    """An empty field lets every case through."""

    search: str = ""
    scenario: bool | None = None
    enabled: bool | None = None
    flaky: bool | None = None
    origin: str | None = None
    tag: str | None = None
    must_pass: bool = False
    checked: bool = False
    lacks_answer: bool = False
    drafted: bool = False


def case_ids(store: Store, set_id: int, wanted: CaseFilter = CaseFilter()) -> list[int]:
    """The IDs of the cases, in the set's order."""
    ordered = func.array_agg(cases.c.id).aggregate_order_by(cases.c.position)
    return store.scalar(select(ordered).where(cases.c.set_id == set_id, *_conditions(wanted))) or []


def ids_with_key(store: Store, set_id: int, case_key: str) -> list[int]:
    return [row.id for row in store.rows(select(cases.c.id).where(cases.c.set_id == set_id, cases.c.key == case_key))]


def get_cases(store: Store, set_id: int, ids: Sequence[int] | None = None) -> list[StoredCase]:
    """All of the set's cases, or those of `ids` that it still has, in the set's order."""
    query = select(*(cases.c[name] for name in StoredCase.__struct_fields__)).where(cases.c.set_id == set_id)
    if ids is not None:
        query = query.where(among(cases.c.id, ids))
    return [StoredCase(*row) for row in store.rows(query.order_by(cases.c.position))]


def tags_of(store: Store, set_id: int) -> list[str]:
    query = select(func.unnest(cases.c.tags)).where(cases.c.set_id == set_id).distinct()
    return sorted(tag for (tag,) in store.rows(query))


def session_fields(store: Store, task_id: int) -> list[str]:
    """The names of the fields that a task's cases have."""
    names = select(func.unnest(func.json_keys(sessions.c.content, "$.fields"))).where(sessions.c.task_id == task_id)
    return sorted(name for (name,) in store.rows(names.distinct()))


def _conditions(wanted: CaseFilter) -> Iterator[ColumnElement[bool]]:
    search = wanted.search.strip()
    numbered = cases.c.position == id_of(search)
    if search.startswith("#") and id_of(search):
        yield numbered
    elif search:
        yield numbered | matching(search, cases.c.session_id, *(texts_at(cases.c.content, path) for path in SEARCHED))
    if wanted.tag is not None:
        yield func.list_contains(cases.c.tags, wanted.tag)
    if wanted.must_pass:
        yield func.json_extract_string(cases.c.content, "$.must_pass") == "true"
    if wanted.checked:
        yield has_any(cases.c.content, *CHECKS)
    if wanted.lacks_answer:
        yield any_turn(cases.c.content, LACKS_ANSWER)
    if wanted.drafted:
        yield any_turn(cases.c.content, f"{LACKS_ANSWER} AND (turn ->> 'draft') IS NOT NULL")
    for name in ("scenario", "enabled", "flaky", "origin"):
        if getattr(wanted, name) is not None:
            yield cases.c[name] == getattr(wanted, name)


def any_turn(content: ColumnElement[Case], condition: str) -> ColumnElement[bool]:
    turns = func.json_extract(content, "$.turns[*]")
    return func.len(func.list_filter(turns, literal_column(f"lambda turn: {condition}"))) > 0


def add_cases(
    store: Store, set_id: int, added: Iterable[Case], origin: Origin, uids: Sequence[str | None] = ()
) -> None:
    """A case keeps the UID that it came with, if that is free. Equal files give equal UIDs in any store."""
    shared, offered, twins = {"set_id": set_id, "origin": origin, **_signature()}, dict(enumerate(uids)), Counter[str]()

    def free_uid(case: Case, uid: str | None) -> str:
        while uid is None or uid in taken:
            twins[content := digest(case)] += 1
            uid = f"case-{digest(content, twins[content])[:16]}"
        taken.add(uid)
        return uid

    with _changing(store, set_id):
        taken = set(store.scalar(select(func.list(cases.c.uid)).where(cases.c.set_id == set_id)) or ())
        first = len(taken) + 1
        rows = (
            {**shared, "position": first + index, "uid": free_uid(case, offered.get(index)), **_columns(case)}
            for index, case in enumerate(added)
        )
        store.insert_many(cases, rows)


def change_cases(store: Store, set_id: int, ids: Sequence[int], change: Callable[[StoredCase], Case]) -> int:
    """Applies `change` to each case as it is now, so it undoes nobody's edit. Returns how many it altered."""
    shared = {"set_id": set_id, **_signature()}
    with store.write():
        changed = [(old, new) for old in get_cases(store, set_id, ids) if (new := change(old)) != old.content]
        if changed:
            with _changing(store, set_id):
                store.execute(cases.delete().where(among(cases.c.id, [old.id for old, _ in changed])))
                rows = (
                    shared | {name: getattr(old, name) for name in ("id", "position", "origin", "uid")} | _columns(new)
                    for old, new in changed
                )
                store.insert_many(cases, rows)
        return len(changed)


def move_case(store: Store, set_id: int, case_id: int, position: int) -> None:
    """The cases in between make room. A position beyond either end means that end."""
    with _changing(store, set_id):
        for moved in get_cases(store, set_id, [case_id]):
            old, new = moved.position, max(1, min(position, _size(store, set_id)))
            between = (cases.c.set_id == set_id) & cases.c.position.between(min(old, new), max(old, new))
            store.execute(
                cases.update().where(between).values(position=cases.c.position + (1 if new < old else -1)),
                cases.update().where(cases.c.id == case_id).values(position=new),
            )


def delete_cases(store: Store, set_id: int, ids: Sequence[int]) -> None:
    own = cases.c.set_id == set_id
    left = select(cases.c.id, func.row_number().over(order_by=cases.c.position).label("n")).where(own).subquery()
    with _changing(store, set_id):
        store.erase(
            cases.delete().where(own, among(cases.c.id, ids)),
            cases.update().where(cases.c.id == left.c.id, cases.c.position != left.c.n).values(position=left.c.n),
        )


@contextmanager
def _changing(store: Store, set_id: int) -> Iterator[None]:
    """Every change of cases passes here: the set gets a new update time."""
    with store.write():
        if store.scalar(select(sets.c.id).where(sets.c.id == set_id)) is None:
            raise UserError("This test set has been deleted.")
        store.execute(sets.update().where(sets.c.id == set_id).values(updated_at=now()))
        yield


def _size(store: Store, set_id: int) -> int:
    return int(store.scalar(select(func.count()).where(cases.c.set_id == set_id)))


def _signature() -> dict[str, object]:
    return {"author": current_author(), "updated_at": now()}


def _columns(case: Case) -> dict[str, object]:
    return {
        "content": case,
        "key": case.key,
        "session_id": case.session_id,
        "questions": sum(turn.question is not None for turn in case.turns),
        "tags": case.tags,
        "scenario": case.scenario is not None,
        "enabled": case.enabled,
        "flaky": case.flaky,
    }
