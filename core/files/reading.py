"""A file's bytes to sheets of text cells."""

import re
from contextlib import suppress
from pathlib import PurePath

from msgspec.structs import replace

from turnscore.core.files.delimited import read_delimited
from turnscore.core.files.recognising import read_exported, read_json
from turnscore.core.files.sheet import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_EVIDENCE_CHARS,
    MAX_MEGABYTES,
    MAX_ROWS,
    TOO_WIDE,
    Sheet,
    refusal,
    too_large,
    too_long,
)
from turnscore.core.files.workbooks import OLE, ZIP, read_workbook
from turnscore.core.values.i18n import Message

EXTENSIONS = ("csv", "tsv", "txt", "xls", "xlsx", "jsonl", "ndjson", "json")
GUESSED = {"gb18030": "GBK", "cp950": "Big5", "cp1252": "Windows-1252"}  # nothing in a file tells these apart for sure
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", *GUESSED]
# Whole lines, or the start of a very long one. Alike in all of these, they drown out the rest.
ASCII_LINES = re.compile(rb"^(?:[\0-\x7f]*\n|(?:[\0-\x7f]{1000})++)", re.MULTILINE)
NO_TABLE = re.compile(r"\s*(?:%PDF|<(?:\?xml|!doctype|html|table))", re.IGNORECASE)  # often named .xls


def read_file(name: str, data: bytes, as_table: bool = False) -> list[Sheet]:
    """Every sheet that holds anything. The content decides the format, since exports are often misnamed."""
    if len(data) > MAX_MEGABYTES * 2**20:
        raise refusal(name, None, Message("it is larger than {limit} MB; split it", limit=MAX_MEGABYTES))
    sheets = read_workbook(name, data) if data.startswith((ZIP, OLE)) else _read_text(name, data, as_table)
    sheets = [sheet for sheet in sheets if sheet.rows]
    if not sheets:
        raise refusal(name, None, Message("it is empty"))
    if sum(len(sheet.rows) - 1 for sheet in sheets) > MAX_ROWS:
        raise too_large(name)
    for sheet in sheets:
        widest = max(len(cells) for _, cells in sheet.rows)
        if widest > MAX_COLUMNS:
            raise sheet.refusal(None, TOO_WIDE)
        if widest * len(sheet.rows) > MAX_CELLS:
            raise too_large(name)
        for number, cells in sheet.rows:
            if max(map(len, cells)) > MAX_EVIDENCE_CHARS:
                raise sheet.refusal(number, too_long(MAX_EVIDENCE_CHARS))
    return sheets


def read_tables(name: str, data: bytes) -> list[Sheet]:
    """As `read_file`, for cases: a table that a known tool has exported goes to that tool's reader too."""
    return [each for sheet in read_file(name, data) for each in ([sheet] if sheet.keyed else read_exported(sheet))]


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding. Raises `UnicodeError` where the bytes are no text."""
    if b"\0" not in data:  # UTF-16 has them. The usual file is spared the detector's start-up
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig"), "utf-8"
    from chardet import detect

    telling = ASCII_LINES.sub(b"", data, count=10_000)
    encoding = detect(telling, include_encodings=ENCODINGS, compat_names=False)["encoding"] or "utf-8"
    return data.decode(encoding), encoding


def _read_text(name: str, data: bytes, as_table: bool) -> list[Sheet]:
    no_table = refusal(name, None, Message("it cannot be read as a table; save it as XLSX or as CSV in UTF-8"))
    try:
        text, encoding = decode(data)
    except UnicodeError:
        raise no_table from None
    if NO_TABLE.match(text):
        raise no_table
    text = text.lstrip("\ufeff").replace("\0", "\ufffd")  # `storable` would copy it twice, and it has no surrogates
    is_json = "json" in PurePath(name).suffix.lower() or re.match(r'\s*(?:\[\s*)?\{\s*"', text)
    sheets = read_json(name, text, as_table) if is_json else [read_delimited(name, text)]
    if guessed := GUESSED.get(encoding):
        remark = Message(
            "read as {encoding}; if its text looks garbled, save it as XLSX or as CSV in UTF-8", encoding=guessed
        )
        return [replace(sheet, remark=remark) for sheet in sheets]
    return sheets
