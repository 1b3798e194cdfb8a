"""Generations, and the material that each has yet to write from."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, select

from turnscore.core.store.database import Store
from turnscore.core.store.tables.knowledge import Passage as Passage
from turnscore.core.store.tables.knowledge import SourceFile as SourceFile
from turnscore.core.store.tables.knowledge import generations, materials
from turnscore.core.store.tables.sets import sets
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import Version

Kind = Literal["questions", "conversations", "unanswerable", "false-premises", "scenarios", "phrasings", "drafts"]
Status = Literal["waiting", "running", "done", "partial", "failed"]


class Generation(Value, frozen=True):
    id: int
    set_id: int
    kind: Kind
    model: Version
    files: tuple[SourceFile, ...]
    styles: tuple[str, ...]  # of phrasings
    status: Status
    failure: Failure | None  # the latest, or the one that ended it
    requested: int
    generated: int
    dropped: dict[str, int]  # by the reason
    calls: int
    stopped: bool
    author: str
    created_at: datetime


class Material(Value, frozen=True):
    number: int
    file: int = 0  # its place among the generation's files
    passage: Passage | None = None
    original: Case | None = None
    written: tuple[str, ...] = ()  # the questions that it has given
    failure: Failure | None = None
    spent: bool = False  # asking again would be of no use
    case_id: int | None = None  # with `turn`, an index from 0: the question of `original` to draft an answer for
    turn: int | None = None


def add_generation(store: Store, pool: Sequence[Material], **fields: object) -> int:
    with store.write():
        generation_id = store.insert(generations, status="waiting", generated=0, dropped={}, calls=0, **fields)
        store.insert_many(materials, ({"generation_id": generation_id, **asdict(each)} for each in pool))
        return generation_id


def get_generation(store: Store, generation_id: int) -> Generation | None:
    return next(iter(_generations(store, generations.c.id == generation_id)), None)


def generations_of(store: Store, set_id: int) -> list[Generation]:
    """The newest first."""
    return _generations(store, generations.c.set_id == set_id)[::-1]


def update_generation(store: Store, generation_id: int, **changes: object) -> None:
    store.execute(generations.update().where(generations.c.id == generation_id).values(changes))


def materials_of(store: Store, generation_id: int) -> list[Material]:
    query = select(*materials.c[Material.__struct_fields__]).where(materials.c.generation_id == generation_id)
    return store.all(Material, query.order_by(materials.c.number))


def fruitless_passages(store: Store, set_id: int, kind: Kind) -> set[str]:
    """Those on which the set's earlier generations asked and got nothing more."""
    earlier = select(generations.c.id).where(generations.c.set_id == set_id, generations.c.kind == kind)
    query = select(materials.c.passage).where(materials.c.generation_id.in_(earlier), materials.c.spent)
    return {passage.text for (passage,) in store.rows(query)}


def update_material(store: Store, generation_id: int, material: Material) -> None:
    update = materials.update().where(materials.c.generation_id == generation_id, materials.c.number == material.number)
    store.execute(update.values(written=material.written, failure=material.failure, spent=material.spent))


def clear_generations(store: Store, set_id: int) -> None:
    own = generations.c.set_id == set_id
    store.erase(
        materials.delete().where(materials.c.generation_id.in_(select(generations.c.id).where(own))),
        generations.delete().where(own),
    )


def _generations(store: Store, where: ColumnElement[bool]) -> list[Generation]:
    query = select(generations).where(where, generations.c.set_id.in_(select(sets.c.id)))
    return store.all(Generation, query.order_by(generations.c.id))
