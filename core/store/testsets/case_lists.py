"""Listing and reading a test set's cases."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, func, select

from core.store.database import Store
from core.store.names import id_of, matching, texts_at
from core.store.scores.results import among
from core.store.tables.sets import cases
from core.values import Case, Value

Origin = Literal["typed", "imported", "generated", "session"]
SEARCHED = ("$.turns[*].*", "$.scenario.*", "$.tags[*]", "$.source.*")


class StoredCase(Value, frozen=True):
    id: int
    set_id: int
    position: int  # from 1, without gaps: the number that people see
    origin: Origin
    author: str  # of the latest change
    updated_at: datetime
    content: Case


class CaseFilter(Value, frozen=True):
    """An empty field lets every case through."""

    search: str = ""
    scenario: bool | None = None
    enabled: bool | None = None
    flaky: bool | None = None
    origin: str | None = None
    tag: str | None = None


def case_ids(store: Store, set_id: int, wanted: CaseFilter = CaseFilter()) -> list[int]:
    """In the set's order."""
    ordered = func.array_agg(cases.c.id).aggregate_order_by(cases.c.position)
    return store.scalar(select(ordered).where(cases.c.set_id == set_id, *_conditions(wanted))) or []


def get_cases(store: Store, set_id: int, ids: Sequence[int] | None = None) -> list[StoredCase]:
    """All of the set's cases, or those of `ids` that it still has, in the set's order."""
    query = select(*(cases.c[name] for name in StoredCase.__struct_fields__)).where(cases.c.set_id == set_id)
    if ids is not None:
        query = query.where(among(cases.c.id, ids))
    return [StoredCase(*row) for row in store.rows(query.order_by(cases.c.position))]


def tags_of(store: Store, set_id: int) -> list[str]:
    query = select(func.unnest(cases.c.tags)).where(cases.c.set_id == set_id).distinct()
    return sorted(tag for (tag,) in store.rows(query))


def _conditions(wanted: CaseFilter) -> Iterator[ColumnElement[bool]]:
    search = wanted.search.strip()
    numbered = cases.c.position == id_of(search)
    if search.startswith("#") and id_of(search):
        yield numbered
    elif search:
        yield numbered | matching(search, cases.c.session_id, *(texts_at(cases.c.content, path) for path in SEARCHED))
    if wanted.tag is not None:
        yield func.list_contains(cases.c.tags, wanted.tag)
    for name in ("scenario", "enabled", "flaky", "origin"):
        if getattr(wanted, name) is not None:
            yield cases.c[name] == getattr(wanted, name)
