"""Knowledge bases, and the generations that write cases from them."""

from sqlalchemy import Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, created, flag, identity, key_part, metadata
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import Language
from turnscore.core.values.records import Version

Wording = dict[Language, str]  # one sentence in every language


class SourceFile(Value, frozen=True):
    name: str
    fault: Wording | None = None  # why it could not be read
    document_id: int = 0


class Passage(Value, frozen=True):
    text: str
    context: tuple[str, ...] = ()  # earlier lines that say what it is about


bases = Table("knowledge_bases", metadata, identity("knowledge_bases"), Column("name", String), *created())

# Only a file's text is kept.
documents = Table(
    "documents",
    metadata,
    identity("documents"),
    Column("base_id", Integer),
    Column("name", String),
    Column("content_hash", String),
    Column("text", String),
    Column("chars", Integer),
    Column("fault", Json(Wording)),
    *created(),
)

generations = Table(
    "generations",
    metadata,
    identity("generations"),
    Column("set_id", Integer),
    Column("kind", String),
    Column("model", Json(Version)),
    Column("files", Json(tuple[SourceFile, ...])),
    Column("styles", Json(tuple[str, ...])),
    Column("status", String),
    Column("failure", Json(Failure)),
    Column("requested", Integer),
    Column("generated", Integer),
    Column("dropped", Json(dict[str, int])),
    Column("calls", Integer),
    flag("stopped"),
    *created(),
)

# A generation's own copy of what it writes from: a passage of one of its files, or a case to rephrase or to answer.
materials = Table(
    "generation_materials",
    metadata,
    key_part("generation_id"),
    key_part("number"),
    Column("file", Integer),
    Column("passage", Json(Passage)),
    Column("original", Json(Case)),
    Column("case_id", Integer),
    Column("turn", Integer),
    Column("written", Json(tuple[str, ...])),
    Column("failure", Json(Failure)),
    flag("spent"),
)
