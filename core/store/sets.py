"""Test sets."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.dialects.postgresql import aggregate_order_by

from turnscore.core.store.cases import add_cases, change_cases, get_cases
from turnscore.core.store.database import Store
from turnscore.core.store.names import free_name, id_of, matching, named, unique_name
from turnscore.core.store.tables.sets import cases, sets
from turnscore.core.values.base import Value, storable
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import UserError

LONGEST_DESCRIPTION = 2_000


class CaseSet(Value, frozen=True):
    id: int
    name: str
    description: str
    bot_ids: tuple[int, ...]
    demo: bool
    author: str
    created_at: datetime
    updated_at: datetime
    size: int
    scenarios: int
    single_turn: int  # enabled cases, as is multi_turn
    multi_turn: int


def create_set(store: Store, name: str, description: str = "", bot_ids: Sequence[int] = (), demo: bool = False) -> int:
    with store.write():
        return store.insert(sets, demo=demo, **_details(store, None, name, description, bot_ids))


def describe_set(store: Store, set_id: int, name: str, description: str, bot_ids: Sequence[int]) -> None:
    with store.write():
        details = _details(store, set_id, name, description, bot_ids)
        store.execute(sets.update().where(sets.c.id == set_id).values(details))


def set_for(store: Store, name: str, content: Sequence[Case]) -> int:
    """The oldest set that holds exactly these cases, however they got there, or a new one.

    Fields do not tell sets apart, or a note in a file would end its trend. The set takes those that are given.
    """
    keys = func.array_to_string(func.list(aggregate_order_by(cases.c.key, cases.c.position)), "")
    alike = select(cases.c.set_id).group_by(cases.c.set_id).having(keys == "".join(case.key for case in content))
    with store.write():
        for (set_id,) in store.rows(alike.order_by(cases.c.set_id)):
            pairs = list(zip(get_cases(store, set_id), content, strict=True))
            if all(replace(stored.content, fields=case.fields) == case for stored, case in pairs):
                whole = {old.id: old.content.fields | new.fields for old, new in pairs if old.content != new}
                change_cases(store, set_id, list(whole), lambda old: replace(old.content, fields=whole[old.id]))  # noqa: B023
                return int(set_id)
        set_id = create_set(store, free_name(store, sets, name))
        add_cases(store, set_id, content, "imported")
        return set_id


def list_sets(store: Store, search: str = "") -> list[CaseSet]:
    return _sets(store, matching(search, sets.c.name, sets.c.description) | (sets.c.id == id_of(search)))


def get_set(store: Store, set_id: int | None) -> CaseSet | None:
    return next(iter(_sets(store, sets.c.id == set_id)), None)


def set_named(store: Store, name: str) -> CaseSet | None:
    return next(iter(_sets(store, named(sets, name))), None)


def find_set(store: Store, reference: str) -> CaseSet:
    found = set_named(store, reference) or get_set(store, id_of(reference))
    if found is None:
        raise UserError("There is no file or test set “{name}”.", name=reference)
    return found


def delete_set(store: Store, set_id: int) -> None:
    """Tasks keep their own copy of the cases."""
    store.erase(cases.delete().where(cases.c.set_id == set_id), sets.delete().where(sets.c.id == set_id))


def _details(
    store: Store, own_id: int | None, name: str, description: str, bot_ids: Sequence[int]
) -> dict[str, object]:
    if len(description) > LONGEST_DESCRIPTION:
        raise UserError("A description can have at most {most:,} characters.", most=LONGEST_DESCRIPTION)
    name = unique_name(store, sets, name, own_id)
    return {"name": name, "description": storable(description.strip()), "bot_ids": tuple(bot_ids)}


def _sets(store: Store, *where: ColumnElement[bool]) -> list[CaseSet]:
    single = ~cases.c.scenario & (cases.c.questions <= 1)
    counts = (
        select(
            cases.c.set_id,
            func.count().label("size"),
            func.count().filter(cases.c.scenario).label("scenarios"),
            func.count().filter(cases.c.enabled & single).label("single_turn"),
            func.count().filter(cases.c.enabled & ~single).label("multi_turn"),
        )
        .group_by(cases.c.set_id)
        .subquery()
    )
    query = select(sets, *(func.coalesce(column, 0).label(column.name) for column in list(counts.c)[1:]))
    query = query.outerjoin(counts, counts.c.set_id == sets.c.id).where(*where)
    return store.all(CaseSet, query.order_by(sets.c.id.desc()))
