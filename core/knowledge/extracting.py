"""A document's bytes to its text in a knowledge base. One that cannot be read is kept too, with the cause."""

import re
import unicodedata
from hashlib import blake2b
from pathlib import PurePath
from typing import NamedTuple

from turnscore.core.files.reading import decode
from turnscore.core.files.sheet import MAX_MEGABYTES
from turnscore.core.knowledge.reading import check_length, damaged, read_spreadsheet
from turnscore.core.store.database import Store
from turnscore.core.store.knowledge import add_document
from turnscore.core.store.tables.knowledge import Wording
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import LANGUAGES, UserError

PLAIN, WEB, SPREADSHEETS = ("md", "markdown", "txt"), ("html", "htm"), ("xlsx", "xls", "csv", "tsv")
EXTENSIONS = ("pdf", "docx", *PLAIN, *WEB, *SPREADSHEETS)
# PDFs give radicals and ligatures for the characters that they look like. NFKC on all of the text would also
# turn full-width punctuation into ASCII, and it does not know the simplified radicals.
LOOKALIKES = re.compile("[\u2e80-\u2fdf\uf900-\ufb06]")
RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳", "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟"
)
UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff]")
NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\ufffd]")


def extract(name: str, data: bytes) -> str:
    if len(data) > MAX_MEGABYTES * 2**20:
        raise UserError("it is larger than {limit} MB; split it", limit=MAX_MEGABYTES)
    if not data:
        raise UserError("it is empty")
    text = storable(_read(name, data))
    check_length(len(text))
    if len(NOT_TEXT.findall(text)) > len(text) / 20:
        raise damaged()
    text = LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]).translate(RADICALS), text)
    text = "\n".join(line.rstrip() for line in UNSEEN.sub("", text).splitlines())
    if not re.search(r"\w", text):
        raise UserError("it has no text")
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _read(name: str, data: bytes) -> str:
    """The readers' libraries are slow to import."""
    extension = PurePath(name).suffix[1:].lower()
    if extension == "pdf" or data.startswith(b"%PDF-"):
        from turnscore.core.knowledge.pdf import read_pdf

        return read_pdf(data)
    if extension == "docx":
        from turnscore.core.knowledge.word import read_docx

        return read_docx(data)
    if extension in WEB:
        from turnscore.core.knowledge.html import read_html

        return read_html(_text(data))
    if extension in SPREADSHEETS:
        return read_spreadsheet(name, data)
    if extension in PLAIN:
        return _text(data)
    raise UserError("this kind of file cannot be read; save it as PDF, DOCX, Markdown, HTML, text, XLSX or CSV")


def _text(data: bytes) -> str:
    try:
        return decode(data)[0]
    except UnicodeError:
        raise damaged() from None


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
