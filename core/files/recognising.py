"""Handing a file's records to the readers that recognise them. What none does is a table."""

from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from turnscore.core.files.fields import Field, plain
from turnscore.core.files.formats import reader_of
from turnscore.core.files.formats.messages import is_messages
from turnscore.core.files.formats.reader import Numbered, Reader
from turnscore.core.files.jsonl import json_values, numbered, sheets_of
from turnscore.core.files.records import DECODER, TURN_LISTS, Record, is_objects, key_of, python_list, turns_key
from turnscore.core.files.sheet import Sheet, refusal, unmark
from turnscore.core.values.i18n import Message, UserError

TITLE_ROWS = 5
# Where tools keep JSON as text, as they must in a CSV file.
JSON_KEYS = {*TURN_LISTS, "inputs", "request", "output", "outputs", "response", "expectedoutput", "metadata", "extra"}
JSON_KEYS |= {"proxyserverrequest", "requesttags", "feedbackstats", "expectedtools", "events", "chat"}
JSON_KEYS |= {"retrieverresources", "agentthoughts", "feedback"}


def read_json(name: str, text: str, as_table: bool = False) -> list[Sheet]:
    values = list(json_values(name, text))
    records = numbered(name, ((line, _unwrapped(value, alone=len(values) == 1)) for line, value in values))
    return sheets_of(name, records) if as_table else _read(name, records)


def read_exported(sheet: Sheet) -> list[Sheet]:
    """A table that a known tool has exported reads as that tool's JSON does."""
    for index, ((_, header), (_, cells)) in enumerate(pairwise(sheet.rows[: TITLE_ROWS + 1])):
        if _recognised(_record(header, cells))[0]:
            records = [(number, _record(header, row)) for number, row in sheet.rows[index + 1 :]]
            found = _read(sheet.file, records, one_table=True)
            return [replace(each, name=f"{sheet.name} {each.name}".strip(), remark=sheet.remark) for each in found]
    return [sheet]


def _record(header: list[str], cells: list[str]) -> Record:
    return dict.fromkeys(map(str.strip, header)) | dict(zip(map(str.strip, header), map(unmark, cells), strict=False))


def _read(name: str, records: Numbered, one_table: bool = False) -> list[Sheet]:
    """A reader's records are numbered in order, since many may share a line."""
    groups: dict[Reader, Numbered] = defaultdict(list)
    others: Numbered = []
    for index, (_, given) in enumerate(records):
        known_to, record = _recognised(given)
        (groups[known_to] if known_to else others).append((index, record))
    read: Numbered = []
    for reader, own in groups.items():
        try:
            read += reader.read(own)
        except UserError as error:
            raise refusal(name, None, error.message) from None
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            cause = Message("it looks like a file of {tool}, but part of it is not in that form", tool=reader.name)
            raise refusal(name, None, cause) from None
    if one_table and any("messages" in record for _, record in read):  # such as its totals, which are then skipped
        others = [(index, {"messages": []}) for index, _ in others]
    read = sorted(read + others, key=lambda each: each[0])
    formats = ", ".join(dict.fromkeys(reader.name for reader in groups))
    return [replace(each, format=formats) for each in sheets_of(name, [(records[i][0], each) for i, each in read])]


def _recognised(record: Record) -> tuple[Reader | None, Record]:
    """Text that looks like JSON stays as typed, unless a reader knows the record with it decoded."""
    keys = [key for key in record if plain(key) in JSON_KEYS]
    parsed = {key: value for key in keys if (value := _decoded(record[key])) is not record[key]}
    is_exported = (parsed and len(keys) > 1) or any(map(is_objects, parsed.values()))
    with suppress(RecursionError):
        if is_exported and (reader := reader_of(record | parsed)):
            return reader, record | parsed
        return reader_of(record), record
    return None, record


def _decoded(value: Any) -> Any:
    if not ((isinstance(value, str) and value.startswith(("{", "["))) or value == "null"):
        return value
    with suppress(ValueError, RecursionError):
        return DECODER.decode(value)
    listed = python_list(value)
    return listed if is_objects(listed) else value


def _unwrapped(value: Any, alone: bool) -> Any:
    """A bare list of messages is one conversation. An API's answer, such as {"data": […]}, is the list in it."""
    if is_messages(value) and not reader_of(value[0]) and not _has_sessions(value):
        return {"messages": value} if value[0].keys() & {"role", "type"} else value
    if not isinstance(value, dict):
        return value
    key = turns_key(value)
    if key and (_has_turns(value[key][0]) or _has_sessions(value[key])):  # {"conversations": […]}
        return value[key]
    if key or _is_row(value):
        return value
    lists = [each for each in value.values() if is_objects(each)]
    lists = [each for each in lists if _is_row(each[0])] or (lists if alone else [])
    if len(lists) == 1:
        session = {name: value[name] for name in [key_of(value, Field.SESSION_ID)] if name}
        return [session | each for each in lists[0]]
    inner = value.get("data", next(iter(value.values())) if len(value) == 1 else None)
    return found if isinstance(inner, dict) and isinstance(found := _unwrapped(inner, alone), list) else value


def _has_sessions(rows: list[Record]) -> bool:
    """Whether they belong to several conversations."""
    key = key_of(rows[0], Field.SESSION_ID)
    return key is not None and any(row.get(key) not in (None, rows[0][key]) for row in rows)


def _has_turns(record: Record) -> bool:
    return turns_key(record) is not None


def _is_row(record: Record) -> bool:
    """Whether it is a case, a message or a conversation, and so no wrapping."""
    texts = (record.get(key_of(record, field) or "") for field in (Field.QUESTION, Field.SCENARIO, Field.SPEAKER))
    return any(isinstance(text, str) for text in texts) or _has_turns(record) or reader_of(record) is not None
