"""JSON and JSON Lines, laid out as sheets so that keys are mapped like any other columns."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from turnscore.core.files.fields import Field, field_of, plain
from turnscore.core.files.records import (
    DECODER,
    ENVELOPES,
    TURN_LISTS,
    Record,
    check_text,
    held_text,
    is_messages,
    json_text,
    key_of,
    python_list,
    rows_of,
    unwrap,
)
from turnscore.core.files.sheet import MAX_CELLS, MAX_ROWS, Row, Sheet, filled, mark, refusal, too_large, unmark
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import Message, UserError

Numbered = list[tuple[int, Record]]
_GAP = re.compile(r"(?:[\s,\ufeff]|(?://|#|```).*)*+")


def read_jsonl(name: str, text: str) -> list[Sheet]:
    records = list(_records(name, text))
    return _sheets(name, _decoded(records) or records)


def unfold(sheet: Sheet) -> list[Sheet]:
    """A table that a tool has exported with JSON in its cells reads as that tool's JSON does."""
    (_, header), *rows = sheet.rows
    names = set(map(plain, header))
    if names.isdisjoint((*ENVELOPES, *TURN_LISTS)) or any(len(cells) != len(header) for _, cells in rows):
        return [sheet]
    records = [(number, dict(zip(header, map(unmark, cells), strict=True))) for number, cells in rows]
    decoded = _decoded(records) or (records if {"instruction", "output"} <= set(header) else [])
    found = _sheets(sheet.file, decoded)
    return [replace(each, name=f"{sheet.name} {each.name}".strip(), remark=sheet.remark) for each in found] or [sheet]


def with_path(sheet: Sheet, header_row: int, path: str) -> Sheet:
    """Adds the column for a path such as `output.choices.0.text`, if it starts at a column of JSON."""
    header = next((cells for number, cells in sheet.rows if number == header_row), [])
    dotted = re.sub(r"\[(-?\d+)\]", r".\1", path)
    roots = [name for name in header if dotted.startswith(f"{name}.")]
    if path in header or not roots:
        return sheet
    root = max(roots, key=len)
    index, steps = header.index(root), dotted[len(root) + 1 :].split(".")

    def cell(cells: list[str]) -> str:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            value = DECODER.decode(cells[index])
            for step in steps:
                value = value[int(step)] if isinstance(value, list) else value[step]
            return _cell(path, value)
        return ""

    found = {number: cell(cells) for number, cells in sheet.rows if number > header_row}
    if not any(found.values()):
        return sheet
    found[header_row], size = path, len(header)
    rows = [
        (n, [*cells[:size], *[""] * (size - len(cells)), found.get(n, ""), *cells[size:]]) for n, cells in sheet.rows
    ]
    return replace(sheet, rows=rows)


def _records(name: str, text: str) -> Iterator[tuple[int, Record]]:
    """Each object with its line. It may run over several lines, and a list counts its items instead."""
    line, counted, position, count = 1, 0, 0, 0
    while (gap := _GAP.match(text, position)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = DECODER.raw_decode(text, start)
            if is_messages(value) and ("role" in value[0] or "type" in value[0]):
                value = {"messages": value}
            if isinstance(value, dict) and (inner := unwrap(value)) != [value]:
                value = inner
        except (json.JSONDecodeError, RecursionError):
            raise refusal(name, line, Message("it is not valid JSON")) from None
        except UserError as error:
            raise refusal(name, line, error.message) from None
        for number, record in enumerate(value, 1) if isinstance(value, list) else [(line, value)]:
            if not isinstance(record, dict):
                raise refusal(name, number, Message("it is not a JSON object"))
            if (count := count + 1) > MAX_ROWS:
                raise too_large(name)
            yield number, record


def _decoded(records: Numbered) -> Numbered:
    """With the columns parsed in which a tool has stored JSON as text. Empty if there are none.

    Such a column is JSON throughout, and holds messages or a question or answer by its name. Other text stays as typed.
    """
    keys = {key for _, record in records for key in record}
    parsed = {key: _parsed(key, records) for key in keys if plain(key) in (*ENVELOPES, *TURN_LISTS)}
    parsed = {key: values for key, values in parsed.items() if values}
    # With no sign of a tracing tool, JSON beside a plain question is what the bot says, or should say.
    if not any(field_of(key) in (None, Field.QUESTION) for key in parsed) and not {"id", "metadata"} <= keys:
        return []
    return [(n, record | {key: each[i] for key, each in parsed.items()}) for i, (n, record) in enumerate(records)]


def _parsed(key: str, records: Numbered) -> list[Any]:
    values = []
    for _, record in records:
        text = record.get(key)
        try:
            values.append(DECODER.decode(text) if text and isinstance(text, str) else text)
        except (ValueError, RecursionError):
            if (messages := python_list(text)) is None:
                return []
            values.append(messages)
    return values if any(is_messages(value) or held_text(key, value) is not None for value in values) else []


def _sheets(name: str, records: Iterable[tuple[int, Record]]) -> list[Sheet]:
    """A row for each flat object, turn or message. Messages need their own mapping, and so get their own sheet."""
    tables: dict[str, Numbered] = {"turns": [], "messages": []}
    count = 0
    for case, (line, record) in enumerate(records, 1):
        try:
            session, rows = rows_of(record, case)
            shared = {key: _cell(key, value) for key, value in session.items()}
            cells = [shared | {key: _cell(key, value) for key, value in row.items()} for row in rows]
        except RecursionError:
            raise refusal(name, line, Message("it is not valid JSON")) from None
        spoken = any(key_of(row, Field.SPEAKER) and key_of(row, Field.TEXT) for row in rows)
        tables["messages" if spoken else "turns"] += [(line, row) for row in cells]
        if (count := count + len(rows)) > MAX_ROWS:
            raise too_large(name)
    both = all(tables.values())
    return [Sheet(name, kind if both else "", _grid(name, rows), keyed=True) for kind, rows in tables.items() if rows]


def _grid(name: str, records: Numbered) -> list[Row]:
    spellings = dict.fromkeys(key for _, record in records for key in record)
    header: dict[str, str] = {}
    for key in spellings:
        header.setdefault(key.strip().casefold(), storable(key))
    if len(header) * len(records) > MAX_CELLS:
        raise too_large(name)
    indexes = {key: index for index, key in enumerate(header)}
    rows = [(0, list(header.values()))]
    for line, record in records:
        cells = [""] * len(header)
        for key, cell in record.items():
            cells[indexes[key.strip().casefold()]] = cell
        rows.append((line, cells))
    return [row for row in rows if filled(row[1])]


def _cell(key: str, value: Any) -> str:
    field = field_of(key.rpartition(".")[2])
    if isinstance(value, str):
        keeps_empty = field in (Field.QUESTION, Field.HISTORICAL_REPLY, Field.TEXT)  # unlike null, it was said
        return mark(storable(value)) if value.strip() or keeps_empty else ""
    if value is None or (value == [] and field not in (Field.PASSAGES, Field.TOOL_CALLS)):
        return ""
    if isinstance(value, list) and field in (Field.CHECKS, Field.SESSION_CHECKS):
        return storable("\n".join(map(check_text, value)))
    if isinstance(value, list) and field not in (Field.TAGS, Field.PASSAGES, Field.TOOL_CALLS):
        # Any one of several expected answers is right. Of a message's parts, only the text can be replayed.
        texts = [text for part in value if isinstance(text := _text_of(part), str)]
        if (texts if field is Field.EXPECTED else field) or all(isinstance(part, str) for part in value):
            return _cell(key, (" | " if field is Field.EXPECTED else "\n").join(texts) or None)
    return storable(json_text(value))


def _text_of(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    if "text" not in str(part.get("type", "text")) or part.get("thought"):
        return None
    return next((part[key] for key in ("text", "value", "content") if key in part), None)
