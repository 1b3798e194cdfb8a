"""Knowledge bases and their documents."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import PurePath

from sqlalchemy import ColumnElement, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.names import matching, named, unique_name
from turnscore.core.store.results import among
from turnscore.core.store.tables.knowledge import Wording, bases, documents
from turnscore.core.values.base import Value, storable
from turnscore.core.values.i18n import UserError


class Base(Value, frozen=True):
    id: int
    name: str
    author: str
    created_at: datetime
    processed: int
    failed: int


class Document(Value, frozen=True):
    id: int
    base_id: int
    name: str
    chars: int
    fault: Wording | None
    author: str
    created_at: datetime


def create_base(store: Store, name: str) -> int:
    with store.write():
        return store.insert(bases, name=unique_name(store, bases, name, None))


def ensure_base(store: Store, name: str) -> int:
    with store.write():
        return store.scalar(select(bases.c.id).where(named(bases, name))) or create_base(store, name)


def rename_base(store: Store, base_id: int, name: str) -> None:
    with store.write():
        store.execute(bases.update().where(bases.c.id == base_id).values(name=unique_name(store, bases, name, base_id)))


def delete_base(store: Store, base_id: int) -> None:
    store.erase(documents.delete().where(documents.c.base_id == base_id), bases.delete().where(bases.c.id == base_id))


def list_bases(store: Store, search: str = "") -> list[Base]:
    """Those whose name, or one of whose files' names, holds `search`."""
    holding = select(documents.c.base_id).where(matching(search, documents.c.name))
    return _bases(store, matching(search, bases.c.name) | bases.c.id.in_(holding))


def get_base(store: Store, base_id: int) -> Base | None:
    return next(iter(_bases(store, bases.c.id == base_id)), None)


def add_document(store: Store, base_id: int, name: str, content_hash: str, text: str, fault: Wording | None) -> int:
    """The same content is kept once. Another file of the same name gets a number, and overwrites nothing."""
    name = " ".join(storable(name).split())
    with store.write():
        if get_base(store, base_id) is None:
            raise UserError("This knowledge base has been deleted.")
        known = store.rows(
            select(*documents.c["id", "name", "content_hash", "chars"]).where(documents.c.base_id == base_id)
        )
        for row in known:
            # Whether a file can be read depends on its name too.
            if row.content_hash == content_hash and (row.name == name or (row.chars and text)):
                return int(row.id)
        taken, path = {row.name for row in known}, PurePath(name)
        names = (f"{path.stem} ({n}){path.suffix}" if n > 1 else name for n in count(1))
        about = {"name": next(each for each in names if each not in taken), "content_hash": content_hash}
        return store.insert(documents, base_id=base_id, text=text, chars=len(text), fault=fault, **about)


def delete_document(store: Store, document_id: int) -> None:
    store.erase(documents.delete().where(documents.c.id == document_id))


def list_documents(store: Store, base_id: int, search: str = "") -> list[Document]:
    """Those whose name or text holds `search`, the newest first."""
    return _documents(store, documents.c.base_id == base_id, matching(search, documents.c.name, documents.c.text))[::-1]


def get_documents(store: Store, ids: Sequence[int]) -> list[Document]:
    return _documents(store, among(documents.c.id, ids))


def text_of(store: Store, document_id: int) -> str:
    return store.scalar(select(documents.c.text).where(documents.c.id == document_id)) or ""


def _documents(store: Store, *where: ColumnElement[bool]) -> list[Document]:
    return store.all(Document, select(*documents.c[Document.__struct_fields__]).where(*where).order_by(documents.c.id))


def _bases(store: Store, where: ColumnElement[bool]) -> list[Base]:
    processed, failed = (func.count().filter(test) for test in (documents.c.chars > 0, documents.c.chars == 0))
    query = select(bases, processed.label("processed"), failed.label("failed")).where(where)
    query = query.outerjoin(documents, documents.c.base_id == bases.c.id).group_by(*bases.c)
    return store.all(Base, query.order_by(bases.c.id.desc()))
