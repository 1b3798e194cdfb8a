"""Adding a document to a knowledge base. One that cannot be read is kept too, with the cause."""

from hashlib import blake2b
from typing import NamedTuple

from core.i18n import LANGUAGES, UserError
from core.knowledge.extracting import extract
from core.store.database import Store
from core.store.tables.knowledge import Wording
from core.store.testsets.knowledge import add_document


class Upload(NamedTuple):
    name: str
    content_hash: str
    text: str
    fault: Wording | None


def prepare(name: str, data: bytes) -> Upload:
    """This can take seconds, so it belongs outside a transaction."""
    try:
        text, fault = extract(name, data), None
    except UserError as error:
        text, fault = "", {language: error.message.text(language) for language in LANGUAGES}
    return Upload(name, blake2b(data).hexdigest(), text, fault)


def upload(store: Store, base_id: int, name: str, data: bytes) -> int:
    return add_document(store, base_id, *prepare(name, data))
