"""A workbook's numbers and dates as Excel shows them. Calamine reads a cell's value, but not its format."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

# The formats that a workbook names by number alone, less the dates, which depend on the reader's region.
BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "12": "# ?/?"}
BUILT_IN |= {"13": "# ??/??", "18": "h:mm AM/PM", "19": "h:mm:ss AM/PM", "20": "h:mm", "21": "h:mm:ss"}
BUILT_IN |= {"45": "mm:ss", "46": "[h]:mm:ss"}
# The plain value is better than a regional format, and than a scientific one, which makes long IDs alike.
_UNFIT = re.compile(r"\[\$-(?:F|x-sys)|\[DBNum|aaa|上午/下午|G/|E[+-]|(?:^|\])g*e|^(?:General|@)$", re.IGNORECASE)


def number_formats(archive: ZipFile, sheet: str) -> dict[str, str]:
    """The format of each cell that has one, by a reference such as B2."""
    styles = _root(archive, "xl/styles.xml")
    custom = styles.iterfind("{*}numFmts/*")
    codes = BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
    formats = {
        str(index): code
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        if (code := codes.get(style.get("numFmtId", ""))) and not _UNFIT.search(code)
    }
    if not formats or (part := _part(archive, sheet)) is None:
        return {}
    cells = re.finditer(rb' r="([A-Z]+\d+)"(?: t="[nd]")? s="(\d+)"(?! t="(?:s|inlineStr)"|/)', archive.read(part))
    return {cell[1].decode(): code for cell in cells if (code := formats.get(cell[2].decode()))}


def _root(archive: ZipFile, part: str) -> Element:
    return fromstring(archive.read(part)) if part in archive.namelist() else Element("missing")


def _part(archive: ZipFile, sheet: str) -> str | None:
    entries = [each for each in _root(archive, "xl/workbook.xml").iterfind("{*}sheets/*") if each.get("name") == sheet]
    ids = {value for entry in entries for key, value in entry.items() if key.endswith("}id")}
    for link in _root(archive, "xl/_rels/workbook.xml.rels"):
        if link.get("Id") in ids:
            return "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/")
    return None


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
    from xlfmt import format_value

    with suppress(ArithmeticError, ValueError):
        text = str(format_value(value, code)).strip()
        if any(char.isdigit() for char in text) or not isinstance(value, int | float):
            return text
    return ""
