"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from turnscore.core.files.fields import KNOWN, plain
from turnscore.core.files.sheet import MAX_ROWS, TOO_WIDE, TOP_ROWS, Row, Sheet, filled, refusal, too_large
from turnscore.core.values.i18n import Message

MAX_LINES = 10 * MAX_ROWS  # blank rows included
FAR_TOO_MANY = 1_000_000  # characters in a cell, or cells in a line: parsing more takes many times their size in memory
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")  # `StringIO` would copy the text, at four bytes a character
_SEPARATOR = re.compile(r'"?sep=([^\w"\r\n])"?[\r\n]', re.IGNORECASE)  # Excel's way to declare it

csv.field_size_limit(FAR_TOO_MANY)


def read_delimited(name: str, text: str) -> Sheet:
    top = text[:100_000]
    delimiter = max("\t,;" if name.lower().endswith(".tsv") else ",\t;", key=lambda each: _fit(top, each))
    if _fit(top, "|")[0] > _fit(top, delimiter)[0]:  # only a header shows it, since answers hold bars too
        delimiter = "|"
    if declared := _SEPARATOR.match(top):
        delimiter = declared[1]
    rows = list(islice(_rows(name, text, delimiter, _padded(top, delimiter)), bool(declared), MAX_ROWS + 3))
    return Sheet(name, "", rows, delimiter)


def _top_rows(top: str, delimiter: str) -> list[list[str]]:
    return list(islice(filter(filled, csv.reader(io.StringIO(top, newline=""), delimiter=delimiter)), TOP_ROWS))


def _known(cells: list[str]) -> int:
    return sum(plain(cell) in KNOWN for cell in cells)


def _fit(top: str, delimiter: str) -> tuple[int, int]:
    """The right delimiter reveals known headers, or else rows of one width. `csv.Sniffer` trips on title rows."""
    rows = _top_rows(top, delimiter)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(map(_known, rows), default=0), max(widths.values(), default=0)


def _padded(top: str, delimiter: str) -> bool:
    """Whether a space follows each delimiter. If the header has none, a cell's leading space is its own."""
    header = max(_top_rows(top, delimiter), key=_known, default=[])
    return len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)


def _rows(name: str, text: str, delimiter: str, padded: bool) -> Iterator[Row]:
    end = 0  # of what the reader has taken

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text):
            start, end = line.span()
            if text.count(delimiter, start, end) > FAR_TOO_MANY:
                raise refusal(name, None, TOO_WIDE)
            yield line[0]

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=padded, strict=True)
    for number in range(1, MAX_LINES):
        start = end
        try:
            cells = next(reader, None)
        except csv.Error:
            cells = _split_typed(text[start:end].rstrip("\r\n"), delimiter)
            if cells is None:
                cause = Message("a quotation mark is not closed; close it, or double it if it is part of the text")
                raise refusal(name, number, cause) from None
        if cells is None:
            return
        if filled(cells):
            yield number, cells
    raise too_large(name)


def _split_typed(record: str, delimiter: str) -> list[str] | None:
    """A record typed by hand, such as `"Pro" or "Max"?,"Pro" `. None if its quotation marks do not pair up."""
    end = re.escape(delimiter)
    cell = re.compile(rf' *+"((?:[^"]|"")*+)" *(?:{end}|\Z)|([^{end}]*){end}?')
    cells, position = [], 0
    while position < len(record) and (found := cell.match(record, position)):
        quoted, bare = found.groups()
        if bare and (bare.count('"') % 2 or "\n" in bare):
            return None
        cells.append(quoted.replace('""', '"') if bare is None else bare)
        position = found.end()
    return cells
