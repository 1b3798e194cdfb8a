"""Names and searches, alike for bots, judges, sets, rules and tasks."""

from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Table, func, or_, select, true

from turnscore.core.store.database import Store
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import RuleVersion, Version

V = TypeVar("V", Version, RuleVersion)

LONGEST_NAME = 120


def tidy_name(name: str) -> str:
    name = " ".join(storable(name).split())
    if not name:
        raise UserError("A name is required.")
    if len(name) > LONGEST_NAME:
        raise UserError("A name can have at most {most} characters.", most=LONGEST_NAME)
    return name


def unique_name(store: Store, table: Table, name: str, own_id: int | None, *among: ColumnElement[bool]) -> str:
    """Commands find things by name, so no two of a kind share one."""
    name = tidy_name(name)
    if store.scalar(select(table.c.id).where(named(table, name), *among)) not in (None, own_id):
        raise UserError("The name “{name}” is already in use.", name=name)
    return name


def free_name(store: Store, table: Table, wanted: str) -> str:
    wanted = tidy_name(wanted[: LONGEST_NAME - 8])
    taken = {name.lower() for (name,) in store.rows(select(table.c.name))}
    names = (f"{wanted} ({n})" if n > 1 else wanted for n in count(1))
    return next(name for name in names if name.lower() not in taken)


def named(table: Table, name: str) -> ColumnElement[bool]:
    return func.lower(table.c.name) == func.lower(" ".join(storable(name).split()))


def by_reference(reference: str, versions_named: Callable[[str], list[V]]) -> V:
    """NAME is the latest version, and NAME@NUMBER a certain one."""
    name, _, number = reference.rpartition("@")
    found = versions_named(reference) or [v for v in versions_named(name) if str(v.number) == number.removeprefix("v")]
    if not found:
        raise UserError("There is no saved version of “{name}”.", name=reference)
    return found[0]


def id_of(reference: object) -> int:
    """The ID that a typed reference or a URL holds, or 0, which nothing has."""
    text = str(reference).strip().removeprefix("#")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def matching(search: str, *columns: ColumnElement[Any]) -> ColumnElement[bool]:
    """Rows where any column holds the text, in any letter case. Nothing in the text is a wildcard."""
    wanted = func.lower(storable(search.strip()))
    return or_(*(func.contains(func.lower(column), wanted) for column in columns)) if search.strip() else true()


def texts_at(column: ColumnElement[Any], path: str) -> ColumnElement[str]:
    """The strings at a JSON path with a wildcard, joined for searching."""
    return func.array_to_string(func.json_extract_string(column, path), "\n")


def has_any(column: ColumnElement[Any], *paths: str) -> ColumnElement[bool]:
    """Whether one of these JSON paths, each with a wildcard, leads to a value."""
    return or_(*(func.list_count(func.json_extract_string(column, path)) > 0 for path in paths))
