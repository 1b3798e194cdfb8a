"""What people do to knowledge bases and their files."""

from turnscore.core.knowledge.extracting import upload
from turnscore.core.store import knowledge
from turnscore.core.store.database import Store
from turnscore.core.store.knowledge import Document


def save_base(store: Store, base_id: int | None, name: str) -> int:
    """Renames it, or with None creates one. Returns its ID."""
    if base_id is None:
        return knowledge.create_base(store, name)
    knowledge.rename_base(store, base_id, name)
    return base_id


def remove_base(store: Store, base_id: int) -> None:
    knowledge.delete_base(store, base_id)


def add_file(store: Store, base_id: int, name: str, data: bytes) -> tuple[Document, bool]:
    """The document with this content, and whether it is new to the base."""
    before = {each.id for each in knowledge.list_documents(store, base_id)}
    (document,) = knowledge.get_documents(store, [upload(store, base_id, name, data)])
    return document, document.id not in before


def remove_file(store: Store, document_id: int) -> None:
    knowledge.delete_document(store, document_id)
