"""A sheet's mapping from the command line's flags."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from turnscore.core.files.fields import NAMES, Field, plain
from turnscore.core.files.jsonl import with_path
from turnscore.core.files.sheet import TOP_ROWS, Sheet
from turnscore.core.files.workbooks import column_index
from turnscore.core.testsets.mapping import columns
from turnscore.core.testsets.mapping.columns import Guess, Mapping
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message, UserError


class Choices(Value, frozen=True):
    """What the user says about the files, as the flags give it."""

    columns: Sequence[str] = ()  # --map FIELD=COLUMN: a header, a letter, a number from 1, or nothing for none
    header_row: int | None = None  # --header-row, counted from 1
    no_header: bool = False
    bot_speakers: Sequence[str] = ()
    for_log: bool = False  # where a column such as expected_delivery is only a field


def with_paths(sheet: Sheet, choices: Choices) -> Sheet:
    """Adds a column for each dotted path that leads into a cell's JSON."""
    for _, name in map(_parse, choices.columns):
        if "." in name or "[" in name:
            sheet = with_path(sheet, choices.header_row or columns.find_header(sheet) or sheet.rows[0][0], name)
    return sheet


def choose(sheet: Sheet, choices: Choices) -> Guess:
    wanted = dict(map(_parse, choices.columns))
    try:
        header_row = _header_row(sheet, choices, wanted)
        chosen = {field: _index(sheet, header_row, name) if name else None for field, name in wanted.items()}
    except UserError as error:
        return Guess(Mapping(None, {}), error.message)
    best = columns.guess_under(sheet, header_row, chosen, choices.for_log)
    if header_row is None and not wanted and columns.width(sheet, None) <= 2:
        return Guess(best.mapping)  # a question and perhaps its answer
    if not (choices.bot_speakers and columns.is_call_log(best.mapping.columns)):
        return best
    names = columns.speakers(sheet, best.mapping)
    if not set(map(plain, choices.bot_speakers)) & set(map(plain, names)):
        return Guess(best.mapping, Message("no speaker has that name ({names})", names=", ".join(names[:10])))
    return Guess(replace(best.mapping, bot_speakers=tuple(choices.bot_speakers)))


def _parse(flag: str) -> tuple[Field, str]:
    name, equals, column = flag.replace("＝", "=").partition("=")
    fields = [field for field in Field if plain(name) in (plain(field), *NAMES.get(field, ()))]
    if not equals or not fields:
        raise UserError("“{flag}” is not FIELD=COLUMN. The fields are: {fields}", flag=flag, fields=", ".join(Field))
    return fields[0], column.strip()


def _header_row(sheet: Sheet, choices: Choices, wanted: dict[Field, str]) -> int | None:
    if sheet.keyed:
        return 0
    if choices.no_header:
        return None
    if choices.header_row is not None:
        if not columns.header(sheet, choices.header_row):
            raise UserError("row {row} is empty, so it cannot be the header", row=choices.header_row)
        return choices.header_row
    if (found := columns.find_header(sheet)) is not None:
        return found
    # A letter or a number could as well be a cell of data, so only a name shows where the header is.
    named = [name for name in wanted.values() if not re.fullmatch(r"[A-Za-z]?|\d+", name)]
    names = {plain(part) for name in named for part in (name, name.partition(".")[0])} - {""}
    for number, cells in sheet.rows[:TOP_ROWS]:
        if names & set(map(plain, cells)):
            return number
    number, cells = sheet.rows[0]
    raise UserError("no header is recognised; row {row} begins “{text}”", row=number, text=", ".join(cells)[:80])


def _index(sheet: Sheet, header_row: int | None, name: str) -> int:
    cells, size = columns.header(sheet, header_row), columns.width(sheet, header_row)
    indexes = [index for index, cell in enumerate(cells) if cell.strip() == name]
    indexes += [index for index, cell in enumerate(cells) if plain(name) and plain(cell) == plain(name)]
    if re.fullmatch(r"\d{1,5}", name):
        indexes.append(int(name) - 1)
    elif re.fullmatch(r"[A-Za-z]{1,3}", name):
        indexes.append(column_index(name))
    if indexes and 0 <= indexes[0] < size:
        return indexes[0]
    shown = ", ".join(columns.column_names(sheet, header_row)[:TOP_ROWS])
    raise UserError("there is no column “{name}” (columns: {columns})", name=name, columns=shown)
