"""A sheet's rows read through a mapping, with their numbers, flags and tags parsed."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

from turnscore.core.files.fields import ASSERTIONS, CASE_HEADER, FLAGS, KNOWN, Field, field_of, plain, word
from turnscore.core.files.records import check_text, python_list
from turnscore.core.files.sheet import MAX_CELL_CHARS, Row, Sheet, filled, too_long, unmark
from turnscore.core.files.writing import CUT
from turnscore.core.judging.checks import canonical, is_check, with_variables
from turnscore.core.testsets.mapping.columns import Mapping, body, cell_at, header, width
from turnscore.core.values.base import storable
from turnscore.core.values.evidence import Passage, ToolCall, read_passages, read_tools
from turnscore.core.values.i18n import LANGUAGES, Message, UserError
from turnscore.core.values.scores import SCORES

PROSE = {Field.QUESTION, Field.EXPECTED, Field.HISTORICAL_REPLY, Field.TEXT, Field.OUTCOME, Field.PERSONA, Field.REASON}
HEADER_WORDS = KNOWN | {"name", "id", "string", "required", "optional", "必填", "选填", "選填"}
TOTALS = {"total", "totals", "合计", "合計", "总计", "總計"}
EVIDENCE = {Field.PASSAGES, Field.TOOL_CALLS, Field.TEXT}  # a message's text may be a tool's result
PLURALS = {"groundtruths", "answers", "references", "referenceanswers", "expectedanswers", "target", "targets"}
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
NUMBERS = {name: n for names in (ORDINALS, CARDINALS, "一二三四五六七八九") for n, name in enumerate(names, 1)}
NUMBERS |= {"首": 1, "两": 2, "兩": 2}
# No answer begins like these, as one may with "source:" or "contains:".
PLAINLY_A_CHECK = re.compile(
    r"(?:not-[a-z-]+|icontains|i?contains-a(?:ny|ll)|starts-with|llm-rubric|regex):|(?:not-)?is-json$"
)


class Entry(Struct, gc=False):
    """One row, with an attribute for each field."""

    row: int
    cells: list[str]
    session_id: str | None = None
    turn: int | None = None
    time: str | None = None
    question: str | None = None
    expected: str | None = None
    historical_reply: str | None = None
    tags: tuple[str, ...] = ()
    passages: tuple[Passage, ...] | None = None
    tool_calls: tuple[ToolCall, ...] | None = None
    handed_over: bool | None = None
    checks: tuple[str, ...] = ()
    session_checks: tuple[str, ...] = ()
    must_pass: bool | None = None
    source_file: str | None = None
    source_quote: str | None = None
    scenario: str | None = None
    outcome: str | None = None
    persona: str | None = None
    speaker: str | None = None
    text: str | None = None
    enabled: bool | None = None
    flaky: bool | None = None
    score: int | None = None
    reason: str | None = None
    session_score: int | None = None
    case: str | None = None


def read_entries(sheet: Sheet, mapping: Mapping, skip: Callable[[int, Message], None]) -> Iterator[Entry]:
    parsers = PARSERS | ({Field.EXPECTED: _alternatives} if _lists_answers(sheet, mapping) else {})
    readers = [(field.value, index, parsers.get(field), field in EVIDENCE) for field, index in mapping.columns.items()]
    assertions, holds_checks = assertion_columns(sheet, mapping), _has_checks_for_answers(sheet, mapping)
    size, titles = width(sheet, mapping.header_row), header(sheet, mapping.header_row)
    for number, cells in _data_rows(sheet, mapping, skip):
        entry = Entry(number, cells)
        try:
            if len(cells) > size and filled(cells[size:]):
                cells = _rejoin(sheet, mapping, cells, size)
            for name, index, parse, may_be_long in readers:
                if index < len(cells) and (text := unmark(cells[index])) is not None:
                    if len(text) > MAX_CELL_CHARS and not may_be_long:
                        raise UserError("{cause}", cause=too_long(MAX_CELL_CHARS))
                    if parse is _checks:
                        text = _filled_in(text, titles, cells)
                    setattr(entry, name, parse(text) if parse else text)
            if holds_checks and not entry.case and (answer := entry.expected) and is_check(answer):
                entry.expected, entry.checks = None, canonical([*entry.checks, answer])
            for index in assertions:
                _assert(entry, _filled_in(unmark(cell_at(cells, index)) or "", titles, cells))
        except UserError as error:
            raise sheet.refusal(number, error.message) from None
        yield entry


def assertion_columns(sheet: Sheet, mapping: Mapping) -> list[int]:
    """promptfoo has a column for each of a test's checks."""
    titles = enumerate(header(sheet, mapping.header_row))
    return [index for index, title in titles if ASSERTIONS.fullmatch(title) and index not in mapping.columns.values()]


def _filled_in(check: str, titles: list[str], cells: list[str]) -> str:
    """As in promptfoo, {{city}} stands for the row's cell under "city"."""
    return with_variables(check, dict(zip(map(str.strip, titles), cells, strict=False))) if "{{" in check else check


def _assert(entry: Entry, text: str) -> None:
    """As in promptfoo, a value with no type must be equalled. A misspelt type is refused."""
    if is_check(text) or re.match(r"[a-z][a-z-]+:(?!//)", text):
        entry.checks = canonical([*entry.checks, text])
    elif text:
        entry.expected = entry.expected or text
        if "\n" not in text.strip():  # a check is one line
            entry.checks = canonical([*entry.checks, f"equals: {text}"])


def _has_checks_for_answers(sheet: Sheet, mapping: Mapping) -> bool:
    """Where one expected answer is plainly a check, "contains: Paris" in that column is one too."""
    index, rows = mapping.columns.get(Field.EXPECTED), body(sheet, mapping.header_row)
    return index is not None and any(PLAINLY_A_CHECK.match(cell_at(cells, index)) for _, cells in rows)


def _lists_answers(sheet: Sheet, mapping: Mapping) -> bool:
    """Whether a list in a cell gives several right answers. Under other headers, JSON is what the bot should say."""
    if (index := mapping.columns.get(Field.EXPECTED)) is None or Field.CASE in mapping.columns:
        return False
    cells = [cell for _, cells in body(sheet, mapping.header_row) if (cell := cell_at(cells, index))]
    pythons = all(cell.startswith("[") for cell in cells) and any(cell.startswith("['") for cell in cells)
    return pythons or plain(cell_at(header(sheet, mapping.header_row), index)) in PLURALS


def _alternatives(text: str) -> str | None:
    items = python_list(re.sub(r"'\s+'", "', '", text.strip()))  # NumPy writes no commas
    if items is None or not all(isinstance(item, str) for item in items):
        return text
    return storable(" | ".join(items)) or None


def _data_rows(sheet: Sheet, mapping: Mapping, skip: Callable[[int, Message], None]) -> Iterator[Row]:
    names, rows = header(sheet, mapping.header_row), body(sheet, mapping.header_row)
    for number, _ in sheet.rows[: len(sheet.rows) - len(rows)]:
        if number != mapping.header_row:
            skip(number, Message("it is above the header"))
    if sheet.keyed:
        yield from rows
        return
    for row in rows:
        number, cells = row
        if cells == names or (
            names and row is rows[0] and CASE_HEADER not in names and _is_second_header(cells, names, mapping)
        ):
            skip(number, Message("it is another header row"))
        elif number in sheet.spans and _is_heading(cells, sheet.spans[number], mapping):
            skip(number, Message("it is a heading merged across the columns"))
        elif row is rows[-1] and _is_total(cells):
            skip(number, Message("it is a row of totals"))
        elif row is rows[-1] and cells == ["```"] and sheet.rows[0][1][0].startswith("```"):
            skip(number, Message("it has no question"))  # the end of a table copied from a chat
        else:
            yield row


def _is_heading(cells: list[str], span: range, mapping: Mapping) -> bool:
    return not filled(cells[: span.start] + cells[span.stop :]) and sum(i in span for i in mapping.columns.values()) > 1


def _is_second_header(cells: list[str], names: list[str], mapping: Mapping) -> bool:
    if (question := mapping.columns.get(Field.QUESTION)) is not None:
        if "" != cell_at(cells, question) == cell_at(names, question):
            return True  # the header's cell is merged over both rows
        if field_of(cell_at(cells, question)) not in (None, Field.QUESTION, Field.TEXT):
            return False  # people do ask “转人工”
    names = [plain(cell) for index in mapping.columns.values() if (cell := cell_at(cells, index).strip())]
    return bool(names) and all(name in HEADER_WORDS and len(name) > 1 for name in names)


def _is_total(cells: list[str]) -> bool:
    first, *others = [cell for cell in cells if cell.strip()]
    return plain(first) in TOTALS and not any(char.isalpha() for cell in others for char in cell)


def _rejoin(sheet: Sheet, mapping: Mapping, cells: list[str], size: int) -> list[str]:
    """Gives unquoted delimiters back to the last column. If that holds no prose, they could be any column's."""
    last = max((index for field, index in mapping.columns.items() if field in PROSE), default=-1)
    if last != size - 1:
        raise UserError(
            "it has more cells than there are columns; put quotation marks around text that holds “{delimiter}”",
            delimiter=sheet.delimiter,
        )
    return [*cells[:last], sheet.delimiter.join(cells[last:]).rstrip(sheet.delimiter)]


@lru_cache(maxsize=1024)
def _turn(text: str) -> int:
    bare = re.sub(r"^(?:turn|round|第|#|[tq](?=\d))[ _-]?|(?: ?(?:turn|round|[轮輪次句问問]|回合))$", "", word(text))
    if found := re.fullmatch(r"(\d{1,9}(?:\.0*)?(?:e\+0\d)?)(?:,0+|st|nd|rd|th)?", bare):
        return int(float(found[1]))
    if found := re.fullmatch(r"([一二三四五六七八九])?十([一二三四五六七八九])?", bare):
        return 10 * NUMBERS.get(found[1], 1) + NUMBERS.get(found[2], 0)
    if bare in NUMBERS:
        return NUMBERS[bare]
    raise UserError("the turn “{value}” is not a whole number", value=text[:40])


def _flag(text: str) -> bool:
    if (flag := FLAGS.get(word(text))) is None:
        raise UserError("“{value}” is neither true nor false", value=text[:40])
    return flag


@lru_cache(maxsize=1024)
def _score(text: str) -> int:
    if found := re.fullmatch(r"([012])(?:[.,]0*)? ?分?", word(text)):
        return int(found[1])
    labels = {label.text(language).casefold(): score for score, label in SCORES.items() for language in LANGUAGES}
    if (score := labels.get(word(text))) is None:
        raise UserError("the score “{value}” is not 0, 1 or 2", value=text[:40])
    return score


@lru_cache(maxsize=1024)
def split_tags(text: str) -> tuple[str, ...]:
    """Tags between commas or the like, or in a list if one holds a comma itself."""
    parts = re.split(r"[,;|，；、\n]", text) if (listed := python_list(text)) is None else listed
    return tuple(tag for part in parts if part is not None and (tag := storable(str(part)).strip()))


def _checks(text: str) -> tuple[str, ...]:
    return canonical(text.splitlines() if (listed := python_list(text)) is None else map(check_text, listed))


def _whole(evidence: str) -> str:
    if evidence.endswith(CUT):
        raise UserError("a cell was cut to fit Excel; export as CSV or JSON Lines instead")
    return evidence


PARSERS: dict[Field, Callable[[str], Any]] = {
    Field.SESSION_ID: str.strip,
    Field.CASE: str.strip,
    Field.TIME: str.strip,
    Field.SPEAKER: str.strip,
    Field.TURN: _turn,
    Field.TAGS: split_tags,
    Field.ENABLED: _flag,
    Field.FLAKY: _flag,
    Field.MUST_PASS: _flag,
    Field.HANDED_OVER: _flag,
    Field.CHECKS: _checks,
    Field.SESSION_CHECKS: _checks,
    Field.PASSAGES: lambda text: read_passages(_whole(text)),
    Field.TOOL_CALLS: lambda text: read_tools(_whole(text)),
    Field.SCORE: _score,
    Field.SESSION_SCORE: _score,
}
