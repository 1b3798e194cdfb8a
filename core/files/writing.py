"""Tables as CSV and XLSX files, in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from tempfile import TemporaryFile
from typing import Literal

from turnscore.core.files.sheet import FORMULA_STARTS

TableFormat = Literal["xlsx", "csv"]
Cell = str | int | float | bool | None
PIECE = 2**18
EXCEL_CELL_UNITS = 32_767  # of UTF-16
CUT = "…[cut: too long for Excel]"
# XML cannot carry these characters, so XLSX spells them _xHHHH_, as it does an underscore that looks like one.
_UNSPELLABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], format: TableFormat) -> bytes:
    return b"".join(stream_table(header, rows, format))


def stream_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], format: TableFormat) -> Iterator[bytes]:
    """A file in which no text runs as a formula, piece by piece, so that it is never in memory whole."""
    return (_xlsx if format == "xlsx" else _csv)(chain([header], rows))


def _csv(rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    out = io.StringIO()
    writer = csv.writer(out)
    out.write("\ufeff")  # without the BOM, Chinese Excel assumes GBK or Big5
    for row in rows:
        writer.writerow("'" + c if isinstance(c, str) and c.startswith(FORMULA_STARTS) else c for c in row)
        if out.tell() > PIECE:
            yield out.getvalue().encode(errors="replace")
            out.seek(0)
            out.truncate()
    yield out.getvalue().encode(errors="replace")


def _xlsx(rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    sheet.sheet_format.defaultColWidth = 24

    def text_cell(text: str) -> object:
        text = _UNSPELLABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        if len(text) > EXCEL_CELL_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL_UNITS:
            text = units[: 2 * (EXCEL_CELL_UNITS - len(CUT))].decode("utf-16-le", "ignore") + CUT
        if not text.startswith(("#", *FORMULA_STARTS)):
            return text or None
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.quotePrefix = "s", True  # text, and still text after someone edits it
        return cell

    for row in rows:
        sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    with TemporaryFile() as out:
        workbook.save(out)
        out.seek(0)
        while piece := out.read(PIECE):
            yield piece
