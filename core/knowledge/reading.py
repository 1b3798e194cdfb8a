"""What the readers of documents share: the limits, their refusals, and tables as text."""

from collections.abc import Iterable

from turnscore.core.files.reading import read_file
from turnscore.core.values.i18n import UserError

MOST_CHARS = 2_000_000
MOST_PAGES = 2_000
MOST_UNPACKED_MEGABYTES = 200  # of a DOCX
MOST_XML_MEGABYTES = 50  # of those: parsed XML takes many times its size in memory


def check_length(chars: int) -> None:
    if chars > MOST_CHARS:
        raise UserError("it has more than {limit:,} characters of text; split it", limit=MOST_CHARS)


def damaged() -> UserError:
    return UserError("it is damaged, or not the kind of file that its name says")


def locked() -> UserError:
    return UserError("it is protected by a password; save a copy without one")


def row_text(cells: Iterable[str]) -> str:
    return f"| {' | '.join(' '.join(cell.split()) for cell in cells)} |"


def read_spreadsheet(name: str, data: bytes) -> str:
    try:
        sheets = read_file(name, data)
    except UserError as error:
        if str(error.message.values["place"]) != name:
            raise  # it names the sheet or the row
        raise UserError("{cause}", cause=error.message.values["cause"]) from None  # the name is shown beside it
    check_length(sum(len(cell) + 1 for sheet in sheets for _, cells in sheet.rows for cell in cells))
    lines = []
    for sheet in sheets:
        lines += [f"\n# {sheet.name}\n" if sheet.name else "", *(row_text(cells) for _, cells in sheet.rows)]
    return "\n".join(lines)
