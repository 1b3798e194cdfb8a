"""Adding a document to a knowledge base. One that cannot be read is kept too, with the cause."""

from hashlib import blake2b

from core.i18n import LANGUAGES, UserError
from core.knowledge.extracting import extract
from core.store.database import Store
from core.store.testsets.knowledge import add_document


def upload(store: Store, base_id: int, name: str, data: bytes) -> int:
    try:
        text, fault = extract(name, data), None
    except UserError as error:
        text, fault = "", {language: error.message.text(language) for language in LANGUAGES}
    return add_document(store, base_id, name, blake2b(data).hexdigest(), text, fault)
