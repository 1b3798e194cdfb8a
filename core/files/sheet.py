"""A table of text cells, whatever file it came from, and the limits on it."""

import re

from msgspec import field

from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message, UserError

MAX_MEGABYTES = 50
MAX_UNPACKED_MEGABYTES = 300
MAX_ROWS = 200_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELLS = 20_000_000
MAX_CELL_CHARS = 32_000
MAX_EVIDENCE_CHARS = 1_000_000  # in a cell of passages or tool calls, or one that is not read
MAX_TURNS = 500
TOO_WIDE = Message("it has more than {limit:,} columns", limit=MAX_COLUMNS)
TOP_ROWS = 30  # how far down a header is looked for

Row = tuple[int, list[str]]  # its number in the file, and its cells


class Sheet(Value, frozen=True):
    file: str
    name: str  # empty where the file holds one table
    rows: list[Row]  # without the blank ones
    delimiter: str = ""  # of a CSV file, whose rows may be ragged
    keyed: bool = False  # from JSON: the keys are the header, as row 0
    spans: dict[int, range] = field(default_factory=dict)  # by row: the columns that a merged cell covers
    remark: Message | None = None  # what its reader should know of how it was read
    format: str = ""  # the tools whose readers recognised it

    def place(self, row: int | None = None) -> Message:
        place = Message("{file}", file=self.file)
        if self.name:
            place = Message("{file}, sheet {sheet}", file=self.file, sheet=self.name)
        return place if row is None else Message("{place}, row {row}", place=place, row=row)

    def note(self, row: int | None, cause: Message) -> Message:
        return Message("{place}: {cause}", place=self.place(row), cause=cause)

    def refusal(self, row: int | None, cause: Message) -> UserError:
        return UserError("{place}: {cause}", place=self.place(row), cause=cause)


def refusal(file: str, row: int | None, cause: Message) -> UserError:
    return Sheet(file, "", []).refusal(row, cause)


def too_large(file: str) -> UserError:
    cause = Message(
        "it has more than {rows:,} {rows:row|rows} or {cells:,} {cells:cell|cells}; split it",
        rows=MAX_ROWS,
        cells=MAX_CELLS,
    )
    return refusal(file, None, cause)


def too_long(limit: int) -> Message:
    return Message("a cell has more than {limit:,} characters", limit=limit)


def filled(cells: list[str]) -> bool:
    return bool("".join(cells).strip())


# As in a spreadsheet, a leading apostrophe marks as text what would otherwise be a formula or a blank cell.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKED = re.compile(r"'+(?:[=+\-@\t\r]|\s*\Z)")


def mark(text: str) -> str:
    """The cell that `unmark` reads as this text."""
    return "'" + text if not text.strip() or _MARKED.match(text) else text


def unmark(cell: str) -> str | None:
    """A cell's text, or None for a blank one."""
    if not cell or cell.isspace():
        return None
    return cell[1:] if cell[0] == "'" and _MARKED.match(cell) else cell
