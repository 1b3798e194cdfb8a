"""DOCX. It walks the XML, since python-docx's paragraphs leave out tracked insertions, text boxes and form fields."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn

from turnscore.core.files.sheet import MAX_COLUMNS
from turnscore.core.files.workbooks import OLE
from turnscore.core.knowledge.reading import (
    MOST_UNPACKED_MEGABYTES,
    MOST_XML_MEGABYTES,
    check_length,
    damaged,
    locked,
    row_text,
)
from turnscore.core.values.i18n import UserError

PARAGRAPH, TABLE, ROW, CELL, TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t"))
SIGNS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# The second copy of a text box, and text that has been moved away.
UNSEEN = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", qn("w:moveFrom"))


def read_docx(data: bytes) -> str:
    if data.startswith(OLE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise locked()
    try:
        _check_unpacked_size(data)
        document = docx.Document(io.BytesIO(data))
        named = ((style.style_id, re.fullmatch(r"Heading (\d)", style.name or "")) for style in document.styles)
        marks = {style: f"\n{'#' * int(heading[1])} " for style, heading in named if heading}
        body = document.element.body
        for unseen in list(body.iter(*UNSEEN)):
            unseen.clear()
        lines, chars = [], 0
        for line in _lines(body, marks):
            lines.append(line)
            check_length(chars := chars + len(line))
        return "\n".join(lines)
    except UserError:
        raise
    except Exception as error:  # from zipfile, zlib, lxml or python-docx
        raise damaged() from error


def _check_unpacked_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    xml = [part for part in parts if part.filename.endswith((".xml", ".rels"))]
    for counted, limit in ((parts, MOST_UNPACKED_MEGABYTES), (xml, MOST_XML_MEGABYTES)):
        if sum(part.file_size for part in counted) > limit * 2**20:
            raise UserError("it unpacks to more than {limit} MB; split it", limit=limit)


def _lines(parent: Any, marks: dict[str, str]) -> Iterator[str]:
    for block in _nearest(parent, PARAGRAPH, TABLE):
        if block.tag == TABLE:
            yield from ("", *_rows(block), "")
        elif text := "".join(_words(block)).strip():
            listed = block.pPr is not None and block.pPr.numPr is not None
            yield marks.get(block.style, "- " if listed else "") + text


def _words(paragraph: Any) -> Iterator[str]:
    for each in paragraph.iterdescendants(TEXT, PARAGRAPH, *SIGNS):
        yield (each.text or "") if each.tag == TEXT else SIGNS.get(each.tag, "\n")


def _rows(table: Any) -> Iterator[str]:
    """A cell that spans several rows stands in each, so that every row can be read alone."""
    above: dict[int, str] = {}
    chars = 0
    for row in _nearest(table, ROW):
        column, cells = 0, list[str]()
        for cell in _nearest(row, CELL):
            if cell.vMerge != "continue":
                above[column] = " ".join(_lines(cell, {}))
            cells += [""] * (min(column, MAX_COLUMNS) - len(cells)) + [above.get(column, "")]
            column += cell.grid_span
        check_length(chars := chars + sum(map(len, cells)) + len(cells))
        yield row_text(cells)


def _nearest(parent: Any, *tags: str) -> Iterator[Any]:
    for child in parent:
        yield from [child] if child.tag in tags else _nearest(child, *tags)
