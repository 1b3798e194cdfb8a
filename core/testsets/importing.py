"""Files to cases. An import is all or nothing."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from turnscore.core.files.fields import Field, field_of, plain
from turnscore.core.files.reading import read_file, read_tables
from turnscore.core.files.results import result_columns
from turnscore.core.files.sheet import MAX_CELL_CHARS, Sheet, unmark
from turnscore.core.testsets.mapping.assembling import FILLED_DOWN, AssembledCase, Assembly
from turnscore.core.testsets.mapping.choices import Choices as Choices
from turnscore.core.testsets.mapping.choices import choose, with_paths
from turnscore.core.testsets.mapping.columns import (
    Guess,
    Mapping,
    body,
    cell_at,
    column_names,
    find_header,
    header,
    is_call_log,
)
from turnscore.core.testsets.mapping.entries import assertion_columns
from turnscore.core.testsets.matching import content_of
from turnscore.core.testsets.merging import Incoming
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import TAG

ROWS_NAMED = 10
NAME_CHARS = 60  # of a field
UID = re.compile("(?:case|log)-[0-9a-f]{16}")
ADVICE = Message(
    "Name its columns with --map FIELD=COLUMN: question with expected or reply, or, where a row is a message, speaker "
    "and text with --bot-speaker NAME. If no column holds those, rewrite it as a table of session_id, time, question "
    "and reply."
)
ABOUT_HEADERS = Message("If the header is missed, add --header-row N or --no-header.")
NO_REPLIES = Message("no column is read as the bot's reply, so its conversations count as unanswered")
MARKS = (Field.ENABLED, Field.FLAKY, Field.MUST_PASS)


class Report(Value, frozen=True):
    rows: int  # read into cases
    skipped: list[Message]  # one for each cause, with its file, sheet and rows
    skipped_rows: int
    repeats: int  # cases equal to an earlier one of this import; they are kept
    notes: list[Message]  # on whole sheets: the columns kept as fields, a guessed encoding, a hidden sheet
    readings: list[Message]  # for each sheet, its format or else its mapping


class Imported(Value, frozen=True):
    incoming: list[Incoming]
    report: Report

    @property
    def cases(self) -> list[Case]:
        return [each.case for each in self.incoming]


class Conversation(Value, frozen=True):
    """A case with the rest of what its rows say, as they spell it."""

    case: Case
    place: Message  # its file, sheet and first row
    time: str | None  # when it began
    times: tuple[str | None, ...]  # of each turn, as are the numbers
    numbers: tuple[int | None, ...]
    uid: str | None
    sheet: int  # which of the import's
    zone: str  # what the header of the times says in brackets, as in "Time (UTC)"


ANYONES_ANSWER = {"answer", "answers", "a", "output", "outputs", "答案", "回答", "答"}  # the right one, or the bot's
Mapped = Sequence[tuple[Sheet, Mapping | None]]  # a sheet with no mapping is left out, and reported


def read_cases(files: Sequence[tuple[str, bytes]], choices: Choices = Choices()) -> Imported:
    return assemble(map_files(files, choices))


def map_files(files: Sequence[tuple[str, bytes]], choices: Choices = Choices()) -> Mapped:
    """For commands and the API, which refuse where a page would ask."""
    mapped: list[tuple[Sheet, Mapping | None]] = []
    for name, data in files:
        guesses = _guesses(read_tables(name, data), choices)
        if choices.columns and any(sheet.format and guess.doubt for sheet, guess in guesses):
            guesses = _guesses(read_file(name, data, as_table=True), choices)  # they are the file's own columns
        any_sure = any(guess.sure for _, guess in guesses)
        for sheet, guess in guesses:
            # Beside a sheet of cases, one with no header at all is taken for notes, and reported.
            if guess.doubt and not (any_sure and find_header(sheet) is None):
                advice = ADVICE if sheet.keyed else Message("{advice} {more}", advice=ADVICE, more=ABOUT_HEADERS)
                raise UserError("{problem}. {advice}", problem=sheet.note(None, guess.doubt), advice=advice)
            mapped.append((sheet, guess.mapping if guess.sure else None))
    return mapped


def _guesses(sheets: list[Sheet], choices: Choices) -> list[tuple[Sheet, Guess]]:
    return [(sheet, choose(sheet, choices)) for sheet in (with_paths(each, choices) for each in sheets)]


def assemble(mapped: Mapped) -> Imported:
    assemblies, report = _assemble(mapped)
    incoming, notes = [], list(report.notes)
    for each in assemblies:
        others = _unmapped(each.sheet, each.mapping)
        incoming += [_incoming(session, each.mapping, others) for session in each.sessions]
        if others:
            notes.append(each.sheet.note(None, Message("kept as fields: {names}", names=", ".join(others.values()))))
    return Imported(incoming, replace(report, notes=notes))


def conversations(mapped: Mapped) -> tuple[list[Conversation], Report]:
    """For a log, which keeps the times too."""
    assemblies, report = _assemble([(sheet, mapping and as_log(sheet, mapping)) for sheet, mapping in mapped])
    found = []
    for index, each in enumerate(assemblies):
        others = _unmapped(each.sheet, each.mapping)
        title = cell_at(header(each.sheet, each.mapping.header_row), each.mapping.columns.get(Field.TIME, 0))
        zone = "".join(re.findall(r"[(（\[](.+)[)）\]]", title))
        for session in each.sessions:
            _, rows, turns = session
            time = next((row.time for row in rows if row.time), None)
            times, numbers = tuple(turn.time for turn in turns), tuple(turn.turn for turn in turns)
            place = each.sheet.place(rows[0].row)
            found.append(
                Conversation(_with_fields(session, others), place, time, times, numbers, _uid(session), index, zone)
            )
    unreplied = (each for each in assemblies if not (each.call_log or Field.HISTORICAL_REPLY in each.mapping.columns))
    return found, replace(report, notes=[*report.notes, *(each.sheet.note(None, NO_REPLIES) for each in unreplied)])


def field_name(header: str) -> str:
    name = re.sub(r"^(?:fields|metadata)\.", "", " ".join(header.split())).replace("=", "＝")[:NAME_CHARS]
    return f"{name}_" if name == TAG else name


def _incoming(session: AssembledCase, mapping: Mapping, others: dict[int, str]) -> Incoming:
    """In an export, a mark that has been cleared is one that has been edited."""
    uid, marks = _uid(session), [mark.value for mark in MARKS if mark in mapping.columns]
    stated = [mark for mark in marks if uid or any(getattr(row, mark) is not None for row in session.rows)]
    return Incoming(_with_fields(session, others), uid, tuple(stated), tuple(turn.turn for turn in session.turns))


def _uid(session: AssembledCase) -> str | None:
    return next((found[0] for row in session.rows if (found := UID.match(row.case or ""))), None)


def _with_fields(session: AssembledCase, others: dict[int, str]) -> Case:
    """Each of the other columns gives its last value."""
    cells = ((name, cell_at(row.cells, index)) for row in session.rows for index, name in others.items())
    fields = {name: text.strip()[:MAX_CELL_CHARS] for name, cell in cells if (text := unmark(cell))}
    return replace(session.case, fields=fields) if fields else session.case


def as_log(sheet: Sheet, mapping: Mapping) -> Mapping:
    """Unless the user chose otherwise, a lone "answer" is what the bot said, and an "id" names the conversation."""
    columns, names = dict(mapping.columns), [plain(title) for title in header(sheet, mapping.header_row)]
    if is_call_log(columns):
        return mapping
    answer = columns.get(Field.EXPECTED) if {Field.EXPECTED, Field.HISTORICAL_REPLY} <= set(mapping.guessed) else None
    if answer is not None and cell_at(names, answer) in ANYONES_ANSWER and Field.HISTORICAL_REPLY not in columns:
        columns[Field.HISTORICAL_REPLY] = columns.pop(Field.EXPECTED)
    unnamed = Field.SESSION_ID in mapping.guessed and not columns.keys() & {Field.SESSION_ID, Field.TURN}
    if unnamed and "id" in names and names.index("id") not in columns.values():
        columns[Field.SESSION_ID] = names.index("id")
    return replace(mapping, columns=columns)


def _assemble(mapped: Mapped) -> tuple[list[Assembly], Report]:
    assemblies, skipped, skipped_rows, notes = [], [], 0, []
    for sheet, mapping in mapped:
        if mapping is None:
            cause = Message(
                "no columns are mapped, so its {count} {count:row is|rows are} left out", count=len(sheet.rows)
            )
            skipped.append(sheet.note(None, cause))
            skipped_rows += len(sheet.rows)
            continue
        assemblies.append(assembly := Assembly(sheet, mapping))
        skipped += [_summed(sheet, *each) for each in assembly.skipped]
        skipped_rows += sum(len(rows) for _, rows in assembly.skipped)
        notes += [sheet.note(None, note) for note in (sheet.remark, assembly.filled_down and FILLED_DOWN) if note]
    cases = [session.case for each in assemblies for session in each.sessions]
    if not cases:
        files = ", ".join(dict.fromkeys(sheet.file for sheet, _ in mapped))
        raise UserError("{files}: no row holds a question or a scenario", files=files)
    repeats = len(cases) - len(set(map(content_of, cases)))
    rows, readings = sum(each.rows for each in assemblies), [_reading(e.sheet, e.mapping) for e in assemblies]
    return assemblies, Report(rows, skipped, skipped_rows, repeats, notes, readings)


def _reading(sheet: Sheet, mapping: Mapping) -> Message:
    if sheet.format:
        return sheet.note(None, Message("read in the format of {tool}", tool=sheet.format))
    names, titles = column_names(sheet, mapping.header_row), header(sheet, mapping.header_row)
    read = {field: at for field, at in mapping.columns.items() if not (sheet.keyed and field is Field.CASE)}
    pairs = ", ".join(f"{field}={cell_at(titles, at).strip() or names[at]}" for field, at in read.items())
    return sheet.note(None, Message("read as a table, with {columns}", columns=pairs))


def _summed(sheet: Sheet, cause: Message, rows: list[int]) -> Message:
    if len(rows) == 1:
        return sheet.note(rows[0], cause)
    places = list(dict.fromkeys(rows))  # a line of JSON holds many messages
    named = ", ".join(map(str, places[:ROWS_NAMED])) + ", …" * (len(places) > ROWS_NAMED)
    return Message(
        "{place}, {n:,} {n:row|rows} ({rows}): {cause}", place=sheet.place(), n=len(rows), rows=named, cause=cause
    )


def _unmapped(sheet: Sheet, mapping: Mapping) -> dict[int, str]:
    """The columns that hold anything that is not read, by index, with their names as fields."""
    rows, titles = body(sheet, mapping.header_row), header(sheet, mapping.header_row)
    read = {*mapping.columns.values(), *assertion_columns(sheet, mapping), *result_columns(titles)}

    def adds(index: int) -> bool:
        """A dotted path may only repeat the text that was found at its end, and a synonym its field's column."""
        title = cell_at(titles, index)
        roots = [at for at in read if title.startswith(f"{cell_at(titles, at)}.")]
        roots += [at for field, at in mapping.columns.items() if field is field_of(title)]
        return any(
            (cell := cell_at(cells, index)).strip() and all(cell != cell_at(cells, at) for at in roots)
            for _, cells in rows
        )

    return {
        index: field_name(cell_at(titles, index).strip() or name)
        for index, name in enumerate(column_names(sheet, mapping.header_row))
        if index not in read and adds(index)
    }
