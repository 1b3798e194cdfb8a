"""Finding a sheet's header, and which column holds which field."""

import re
from collections import Counter

from msgspec.structs import replace

from turnscore.core.files.fields import ASSERTIONS, BOTS, FLAGS, NAMES, SILENT, SYSTEMS, USERS, plain, word
from turnscore.core.files.fields import Field as Field
from turnscore.core.files.sheet import TOP_ROWS, Row, Sheet
from turnscore.core.files.workbooks import column_letters
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message

Columns = dict[Field, int]  # indexes from 0
MESSAGE = re.compile(
    "|".join([*NAMES[Field.TEXT], "q|问|問|.*(?:msg|history|消息|訊息|内容|內容|问题|問題|记录|記錄)"])
)
EXPECTATION = re.compile("(?<!un)expected|预期|預期|期望")  # of an answer, or of a score, an intent or a tool


class Mapping(Value, frozen=True):
    header_row: int | None  # its number in the file
    columns: Columns
    bot_speakers: tuple[str, ...] = ()  # in a call log; any other speaker is the user
    guessed: tuple[Field, ...] = ()  # the fields that the user has neither chosen nor left out


class Guess(Value, frozen=True):
    mapping: Mapping
    doubt: Message | None = None  # what the user must settle

    @property
    def sure(self) -> bool:
        return self.doubt is None


def guess(sheet: Sheet) -> Guess:
    """The best mapping. Where the headers say nothing, it offers the first columns as question and answer."""
    if (header_row := find_header(sheet)) is not None:
        return guess_under(sheet, header_row)
    number, cells = sheet.rows[0]
    short = sheet.keyed or all(re.fullmatch(r"[\w .-]{0,20}", cell) and len(cell.encode()) <= 20 for cell in cells)
    return guess_under(sheet, number if short else None)


def guess_under(
    sheet: Sheet, header_row: int | None, chosen: dict[Field, int | None] | None = None, for_log: bool = False
) -> Guess:
    """The best mapping for a given header row, around the columns that the user chose (None: leave the field out)."""
    chosen = chosen or {}
    titles = ["" if index in chosen.values() else title for index, title in enumerate(header(sheet, header_row))]
    names = _names(titles)
    found = {field: indexes for field, indexes in (_inner(titles) | _candidates(names)).items() if field not in chosen}
    columns = {field: indexes[0] for field, indexes in found.items()}
    columns |= {field: index for field, index in chosen.items() if index is not None}
    columns = _answers(columns, set(chosen), names)
    columns = _settle(columns, set(chosen), names, body(sheet, header_row))
    guessed = tuple(field for field in Field if field not in chosen)
    if not complete(columns):
        free = [index for index in range(width(sheet, header_row)) if index not in columns.values()]
        offered = dict(zip([f for f in (Field.QUESTION, Field.EXPECTED) if f not in columns], free, strict=False))
        shown = ", ".join(column_names(sheet, header_row)[:TOP_ROWS])
        doubt = Message("no column is known to hold the questions (columns: {columns})", columns=shown)
        return Guess(Mapping(header_row, columns | offered, guessed=guessed), doubt)
    best = with_speakers(sheet, Mapping(header_row, columns, guessed=guessed))
    unread = [at for at, name in enumerate(names) if name and at not in columns.values()]
    for field, indexes in found.items():
        if field is Field.QUESTION and names[indexes[0]] in USERS:  # what the user said, or only who they are
            answered = columns.keys() & {Field.EXPECTED, Field.HISTORICAL_REPLY}
            indexes += [at for at in unread if not answered or MESSAGE.fullmatch(names[at]) or "." in titles[at]]
        if len(indexes) > 1 and columns.get(field) == indexes[0]:
            letters = ", ".join(map(column_letters, indexes))
            doubt = Message("columns {columns} could each be “{field}”", columns=letters, field=field.label)
            return Guess(best.mapping, doubt)
    hinted = [titles[at] for at in unread if EXPECTATION.search(names[at])]
    if hinted and best.sure and not for_log and not {*found, *chosen} & {Field.EXPECTED, Field.OUTCOME}:
        return Guess(best.mapping, Message("it is not clear whether “{name}” is the expected answer", name=hinted[0]))
    return best


def complete(columns: Columns) -> bool:
    fields = columns.keys()
    return Field.QUESTION in fields or fields >= {Field.SCENARIO, Field.OUTCOME} or is_call_log(columns)


def is_call_log(columns: Columns) -> bool:
    return Field.SPEAKER in columns and Field.TEXT in columns


def header(sheet: Sheet, header_row: int | None) -> list[str]:
    return next((cells for number, cells in sheet.rows if number == header_row), []) if header_row is not None else []


def body(sheet: Sheet, header_row: int | None) -> list[Row]:
    return sheet.rows if header_row is None else [row for row in sheet.rows if row[0] > header_row]


def width(sheet: Sheet, header_row: int | None) -> int:
    """The header's width, or without one the commonest: a stray comma makes no column."""
    return len(header(sheet, header_row)) or Counter(len(cells) for _, cells in sheet.rows).most_common(1)[0][0]


def column_names(sheet: Sheet, header_row: int | None) -> list[str]:
    """For a picker: each column's letter, and its header or else the start of its first cell."""
    cells = header(sheet, header_row) or sheet.rows[0][1]
    names = [" ".join(cell_at(cells, index).split())[:40] for index in range(width(sheet, header_row))]
    return [f"{column_letters(index)}: {name}".removesuffix(": ") for index, name in enumerate(names)]


def cell_at(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def speakers(sheet: Sheet, mapping: Mapping) -> list[str]:
    """For a picker: who speaks in a call log, in order of appearance."""
    index = mapping.columns[Field.SPEAKER]
    names = dict.fromkeys(cell_at(cells, index).strip() for _, cells in body(sheet, mapping.header_row))
    return [name for name in names if name and plain(name) not in NAMES[Field.SPEAKER]]


def with_speakers(sheet: Sheet, mapping: Mapping) -> Guess:
    """Adds who the bot is, where the sheet is a call log."""
    if not is_call_log(mapping.columns):
        return Guess(mapping)
    names = speakers(sheet, mapping)
    said = {plain(name) for name in names}
    bots, users, unknown = said & BOTS, said & USERS, said - BOTS - USERS - SILENT
    if not bots and users and len(unknown) == 1:
        bots, unknown = unknown, set()
    elif not bots and not sheet.keyed:  # dialogue corpora call the bot "system"
        bots = said & SYSTEMS
    mapping = replace(mapping, bot_speakers=tuple(name for name in names if plain(name) in bots))
    # Beside a bot, an "agent" may be a person who took over. A lone stranger beside the bot is the user.
    if (len(bots) < 2 or sheet.keyed) and (not unknown or (bots and not users and len(unknown) == 1)):
        return Guess(mapping)
    return Guess(mapping, Message("it is not clear which speaker is the bot ({names})", names=", ".join(names[:10])))


def find_header(sheet: Sheet) -> int | None:
    """The top row that names the most fields, if any names one."""
    if sheet.keyed:
        return 0
    top = [cells for _, cells in sheet.rows[:TOP_ROWS]]
    counts = [len(_candidates(_names(cells)).keys() - {Field.TIME}) for cells in top]  # titles have dates
    enough = (index for index, cells in enumerate(top) if counts[index] > 1 and _names_enough(cells))
    best = next(enough, counts.index(max(counts)))
    # Known words may be a coincidence: a speaker in a log with no header, or one answer among rows of data.
    parties = BOTS | USERS
    speaking = any(
        plain(cell) in parties and plain(cell_at(below, index)) in parties
        for index, cell in enumerate(top[best])
        for below in top[best + 1 : best + 2]
    )
    size = sum(map(bool, top[best]))
    data_above = sum(sum(map(bool, above)) >= size for above in top[:best]) > (0 if size > 1 else 3)
    return None if speaking or counts[best] < (2 if data_above else 1) else sheet.rows[best][0]


def _names_enough(cells: list[str]) -> bool:
    return complete(dict.fromkeys(_candidates(_names(cells)), 0))


def _names(titles: list[str]) -> list[str]:
    """Beside promptfoo's own columns, a lone variable is the question whatever it is called."""
    names = ["" if ASSERTIONS.fullmatch(title) else plain(title) for title in titles]
    variables = [index for index, title in enumerate(titles) if title.strip() and not title.startswith("__")]
    if len(variables) == 1 and any(map(ASSERTIONS.fullmatch, titles)):
        names[variables[0]] = "question"
    return names


def _inner(titles: list[str]) -> dict[Field, list[int]]:
    """The fields that are known by the end of a path too, such as metadata.session_id."""
    found = _candidates([plain(title.rpartition(".")[2]) for title in titles])
    return {field: found[field][:1] for field in (Field.SESSION_ID, Field.PASSAGES, Field.TOOL_CALLS) if field in found}


def _answers(columns: Columns, chosen: set[Field], names: list[str]) -> Columns:
    """An "answer" or "output" is what the bot should say, or what it did say: the other columns tell which."""
    columns, reply = dict(columns), columns.get(Field.HISTORICAL_REPLY)
    if reply is None and Field.PASSAGES in columns and "answer" in names and Field.HISTORICAL_REPLY not in chosen:
        if columns.get(Field.EXPECTED) != names.index("answer"):
            columns[Field.HISTORICAL_REPLY] = names.index("answer")
        elif "contexts" in names:  # as Ragas names them
            columns[Field.HISTORICAL_REPLY] = columns.pop(Field.EXPECTED)
    title = "" if reply is None else cell_at(names, reply)
    traced = columns.keys() & {Field.PASSAGES, Field.TOOL_CALLS} or (Field.TIME in columns and title == "output")
    if title in ("output", "outputs") and not traced and Field.EXPECTED not in {*columns, *chosen}:
        columns[Field.EXPECTED] = columns.pop(Field.HISTORICAL_REPLY)
    return columns


def _candidates(names: list[str]) -> dict[Field, list[int]]:
    """For each field, the columns that bear its likeliest name."""
    found = {}
    for field, known in NAMES.items():
        if best := next((name for name in known if name in names), None):
            found[field] = [index for index, name in enumerate(names) if name == best]
    return found


def _settle(columns: Columns, chosen: set[Field], names: list[str], rows: list[Row]) -> Columns:
    """Drops the fields whose headers mean something else in this company."""
    dropped = set()
    question = columns.get(Field.QUESTION)
    # Beside a speaker and a text, "user" or "utterance" is no question.
    outranked = question is not None and (cell_at(names, question) in USERS or question == columns.get(Field.TEXT))
    messages = Field.CASE in columns or chosen & {Field.SPEAKER, Field.TEXT}
    if is_call_log(columns) and Field.QUESTION not in chosen and (question is None or outranked or messages):
        dropped |= {Field.QUESTION, Field.HISTORICAL_REPLY, Field.SCENARIO, Field.OUTCOME, Field.PERSONA}
    else:
        dropped |= {Field.SPEAKER, Field.TEXT}
        if question is not None and not _has_scenarios(columns, rows) and not _has_goals(columns, names):
            # Here a "scenario" is a category, and an "expected outcome" the expected answer.
            dropped |= {Field.SCENARIO, Field.OUTCOME, Field.PERSONA}
            outcome = columns.get(Field.OUTCOME)
            if outcome is not None and cell_at(names, outcome) not in ("", "outcome") and Field.EXPECTED not in chosen:
                columns = {Field.EXPECTED: outcome} | columns
    if not columns.keys() >= {Field.SOURCE_FILE, Field.SOURCE_QUOTE}:
        dropped |= {Field.SOURCE_FILE, Field.SOURCE_QUOTE}
    at = columns.get(Field.HANDED_OVER)
    if at is not None and not {word(cell_at(cells, at)) for _, cells in rows} <= {"", *FLAGS}:
        dropped.add(Field.HANDED_OVER)
    columns = {field: index for field, index in columns.items() if field in chosen or field not in dropped}
    grouped = is_call_log(columns) or columns.keys() & {Field.TURN, Field.CASE}
    if grouped and "id" in names and Field.SESSION_ID not in chosen and _is_session(columns, names.index("id"), rows):
        columns = {Field.SESSION_ID: names.index("id")} | columns
    return columns


def _has_goals(columns: Columns, names: list[str]) -> bool:
    """In an export, an outcome beside the turns is the whole conversation's."""
    if not columns.keys() >= {Field.CASE, Field.EXPECTED, Field.OUTCOME}:
        return False
    return Field.SCENARIO in columns or cell_at(names, columns[Field.OUTCOME]) != "outcome"


def _has_scenarios(columns: Columns, rows: list[Row]) -> bool:
    if not columns.keys() >= {Field.SCENARIO, Field.OUTCOME}:
        return False
    question, scenario, outcome = columns[Field.QUESTION], columns[Field.SCENARIO], columns[Field.OUTCOME]
    described = [cells for _, cells in rows if cell_at(cells, scenario).strip()]
    unasked = [cells for cells in described if not cell_at(cells, question).strip()]
    # Among questions that name their category, a row with nothing else is a section's heading.
    return 0 < len(unasked) == len(described) or any(cell_at(cells, outcome).strip() for cells in unasked)


def _is_session(columns: Columns, index: int, rows: list[Row]) -> bool:
    """A bare "id" that differs on every row numbers the rows, and would tear conversations apart."""
    return Field.CASE in columns or len({cell_at(cells, index) for _, cells in rows}) < len(rows)
