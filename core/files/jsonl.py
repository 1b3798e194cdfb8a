"""JSON and JSON Lines, laid out as sheets so that keys are mapped like any other columns."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from turnscore.core.files.fields import Field, field_of
from turnscore.core.files.records import DECODER, Record, check_text, json_text, key_of, rows_of, texts_in
from turnscore.core.files.sheet import MAX_CELLS, MAX_ROWS, Row, Sheet, filled, mark, refusal, too_large
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import Message

Numbered = list[tuple[int, Record]]
_GAP = re.compile(r"(?:[\s,\ufeff]|(?://|#|```).*)*+")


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


def json_values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each with its line. It may run over several lines."""
    line, counted, position = 1, 0, 0
    for _ in range(MAX_ROWS + 1):
        if not (gap := _GAP.match(text, position)) or (start := gap.end()) == len(text):
            return
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = DECODER.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError):
            raise refusal(name, line, Message("it is not valid JSON")) from None
        yield line, value
    raise too_large(name)


def numbered(name: str, values: Iterable[tuple[int, Any]]) -> Numbered:
    """Each object with its line. A list counts its items instead."""
    records: Numbered = []
    for line, value in values:
        for number, record in enumerate(value, 1) if isinstance(value, list) else [(line, value)]:
            if not isinstance(record, dict):
                raise refusal(name, number, Message("it is not a JSON object"))
            if len(records) == MAX_ROWS:
                raise too_large(name)
            records.append((number, record))
    return records


def sheets_of(name: str, records: Iterable[tuple[int, Record]]) -> list[Sheet]:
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
        texts = texts_in(value)
        if (texts if field is Field.EXPECTED else field) or all(isinstance(part, str) for part in value):
            return _cell(key, (" | " if field is Field.EXPECTED else "\n").join(texts) or None)
    return storable(json_text(value))
