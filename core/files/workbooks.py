"""XLSX and XLS, with numbers and dates as Excel shows them."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, fromstring

from xlfmt import format_value

from turnscore.core.files.sheet import (
    MAX_CELLS,
    MAX_ROWS,
    MAX_UNPACKED_MEGABYTES,
    Row,
    Sheet,
    filled,
    refusal,
    too_large,
)
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import Message

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, EOFError, KeyError, OSError, RuntimeError, ValueError)
_FILLED_ROW = re.compile(rb'row r="(\d{1,9})"[^>/]*>')
_SHARED_CELL = re.compile(rb' t="s"[^>]*><(?:\w+:)?v>(\d{1,9})')
_FILLED_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
# The formats that a workbook names by number alone, less the dates, which depend on the reader's region.
BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "12": "# ?/?"}
BUILT_IN |= {"13": "# ??/??", "18": "h:mm AM/PM", "19": "h:mm:ss AM/PM", "20": "h:mm", "21": "h:mm:ss"}
BUILT_IN |= {"45": "mm:ss", "46": "[h]:mm:ss"}
# The plain value is better than a regional format, and than a scientific one, which makes long IDs alike.
_UNFIT = re.compile(
    r"\[\$-(?:F|x-sys)|\[DBNum|aaa|上午/下午|G/|E[+-]|(?:^|\])g*e|^(?:General|@)$|^.{256}", re.IGNORECASE
)
_STYLED = re.compile(rb' r="([A-Z]+\d+)"(?: t="[nd]")? s="(\d+)"(?! t="(?:s|inlineStr)"|/)')  # neither text nor empty


class Formats:
    """The number formats of an XLSX file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        styles = self._root("xl/styles.xml")
        custom = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        codes = {key: code for key, code in (BUILT_IN | custom).items() if not _UNFIT.search(code)}
        ids = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/*")]
        self._codes = {b"%d" % style: codes[key] for style, key in enumerate(ids) if key in codes}
        targets = {link.get("Id"): link.get("Target", "") for link in self._root("xl/_rels/workbook.xml.rels")}
        self._parts = {
            sheet.get("name"): "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
            for sheet in self._root("xl/workbook.xml").iterfind("{*}sheets/*")
            for key, value in sheet.items()
            if key.endswith("}id") and value in targets
        }

    def of(self, sheet: str) -> dict[str, str]:
        """The format of each cell that has one, by a reference such as B2."""
        if not self._codes or sheet not in self._parts:
            return {}
        cells = _STYLED.finditer(self._archive.read(self._parts[sheet]))
        return {cell[1].decode(): self._codes[cell[2]] for cell in cells if cell[2] in self._codes}

    def _root(self, part: str) -> Element:
        return fromstring(self._archive.read(part)) if part in self._archive.namelist() else Element("missing")


def shown(cell: object, code: str | None) -> str:
    if isinstance(cell, datetime):
        if cell.time() != time():  # a log's timestamps are many, slow to format, and clearest in full
            return str(cell)
        cell = cell.date()
    if isinstance(cell, bool):
        return str(cell).upper()
    if code and isinstance(cell, int | float | date | time | timedelta) and (text := _formatted(cell, code)):
        return text
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    return str(getattr(cell, "value", cell))  # an error cell's value is its text, such as #N/A


@lru_cache(maxsize=4096)
def _formatted(value: float | date | time | timedelta, code: str) -> str:
    """Empty where the format hides the value or cannot show it."""
    with suppress(ArithmeticError, ValueError):
        text = str(format_value(value / timedelta(days=1) if isinstance(value, timedelta) else value, code)).strip()
        if any(char.isdigit() for char in text) or not isinstance(value, int | float):
            return text
    return ""


def read_workbook(name: str, data: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        formats = None
        if data.startswith(ZIP):
            archive = zipfile.ZipFile(io.BytesIO(data))
            _check_unpacked_size(name, archive)
            formats = Formats(archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = []
        for index, about in enumerate(workbook.sheets_metadata):
            if about.typ == SheetTypeEnum.WorkSheet:
                codes = formats.of(about.name) if formats else {}  # first, or the sheet is in memory twice
                sheet = workbook.get_sheet_by_index(index, load_merged_cells=True)
                rows = _rows(name, sheet, codes)
                spans = {top + 1: range(left, right + 1) for (top, left), (_, right) in sheet.merged_cell_ranges}
                remark = None if about.visible == SheetVisibleEnum.Visible else Message("it is hidden in Excel")
                sheets.append(Sheet(name, storable(about.name), rows, spans=spans, remark=remark))
        return sheets
    except (CalamineError, *_DAMAGE) as error:
        cause = Message("it is damaged, protected by a password, or not an Excel workbook")
        raise refusal(name, None, cause) from error


def _check_unpacked_size(name: str, archive: zipfile.ZipFile) -> None:
    """Calamine allocates a sheet's whole rectangle, and a copy of a shared text for each cell that has it."""
    room = MAX_UNPACKED_MEGABYTES * 2**20
    too_much = refusal(
        name, None, Message("it unpacks to more than {limit} MB; split it", limit=MAX_UNPACKED_MEGABYTES)
    )
    if sum(part.file_size for part in archive.infolist()) > room:
        raise too_much
    tables = (archive.read(part) for part in archive.namelist() if part.lower().endswith("sharedstrings.xml"))
    shared = dict(enumerate(len(text) for table in tables for text in table.split(b"si>")[1::2]))
    cells = 0
    for xml in (archive.read(part) for part in archive.namelist() if "worksheets/" in part):
        cells += _rectangle(xml)
        room -= sum(shared.get(int(index), 0) for index in _SHARED_CELL.findall(xml))
        if cells > MAX_CELLS:
            raise too_large(name)
        if room < 0:
            raise too_much


def _rectangle(xml: bytes) -> int:
    """The cells from A1 to a sheet's last value. Formatted empty rows below it often run to Excel's very last."""
    end = max(xml.rfind(b"v>"), xml.rfind(b"is>"))
    height = max(map(int, _FILLED_ROW.findall(xml, 0, end)), default=0)
    far_columns = {column_index(letters.decode()) + 1 for letters in set(_FILLED_FAR_COLUMN.findall(xml, 0, end))}
    return height * max(far_columns, default=26)


def _rows(name: str, sheet: "CalamineSheet", formats: dict[str, str]) -> list[Row]:
    values: Sequence[Sequence[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    letters = [column_letters(index) for index in range(max(map(len, values), default=0))]
    grid = [
        [
            cell if type(cell) is str else shown(cell, formats.get(f"{column}{number}"))
            for column, cell in zip(letters, cells, strict=False)
        ]
        for number, cells in enumerate(values, 1)
    ]
    written = [(number, cells) for number, cells in enumerate(grid, 1) if filled(cells)]
    if len(written) > MAX_ROWS + 1:
        raise too_large(name)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells):
                cells[left] = grid[top][left]
    for _, cells in written:
        if "\0" in "".join(cells):
            cells[:] = map(storable, cells)
    return written


def column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)
