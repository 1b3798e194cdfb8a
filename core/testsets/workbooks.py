"""XLSX and XLS."""

import io
import re
import zipfile
import zlib
from datetime import datetime, time
from typing import TYPE_CHECKING

from core.i18n import Message
from core.testsets.sheet import MAX_CELLS, MAX_ROWS, MAX_UNPACKED_MEGABYTES, Row, Sheet, filled, refusal, too_large
from core.values import storable

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FILLED_ROW = re.compile(rb'row r="(\d{1,9})"[^>/]*>')
_FILLED_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')


def read_workbook(name: str, data: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        if data.startswith(ZIP):
            _check_unpacked_size(name, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            Sheet(name, storable(about.name), _rows(name, workbook.get_sheet_by_index(index, load_merged_cells=True)))
            for index, about in enumerate(workbook.sheets_metadata)
            if about.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        cause = Message("it is damaged, protected by a password, or not an Excel workbook")
        raise refusal(name, None, cause) from error


def _check_unpacked_size(name: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MEGABYTES * 2**20:
            cause = Message("it unpacks to more than {limit} MB; split it", limit=MAX_UNPACKED_MEGABYTES)
            raise refusal(name, None, cause)
        # Calamine allocates a sheet's whole rectangle, so one stray cell in the far corner would exhaust memory.
        cells = 0
        for part in archive.namelist():
            if "worksheets/" in part:
                xml = archive.read(part)
                height = max(map(int, _FILLED_ROW.findall(xml)), default=0)
                far_columns = {column_index(letters.decode()) + 1 for letters in set(_FILLED_FAR_COLUMN.findall(xml))}
                cells += height * max(far_columns, default=26)
                if cells > MAX_CELLS:
                    raise too_large(name)


def _rows(name: str, sheet: "CalamineSheet") -> list[Row]:
    grid = [
        [cell if type(cell) is str else _shown(cell) for cell in cells]
        for cells in sheet.to_python(skip_empty_area=False, preserve_errors=True)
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


def _shown(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(getattr(cell, "value", cell))  # an error cell's value is its text, such as #N/A


def column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)
