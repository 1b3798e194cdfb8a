"""The one way in which a conversation is written: a case's, a session's or a log's. An import reads it back whole.

Each is a record, which is a line of JSON or a row for each turn. Its owner adds what only it knows, such as scores.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from msgspec import json
from msgspec.structs import asdict

from turnscore.core.files.fields import CASE_HEADER, NAMES, field_of, plain
from turnscore.core.files.sheet import mark
from turnscore.core.files.writing import Cell, stream_table
from turnscore.core.testsets.mapping.entries import split_tags
from turnscore.core.values.cases import Case, ScriptTurn

Format = Literal["xlsx", "csv", "jsonl"]
Record = dict[str, Any]
Row = dict[str, Any]

EVIDENCE = ("passages", "tool_calls", "handed_over", "checks")
MARKS = ("enabled", "flaky", "must_pass")


def record_of(case: Case, identity: str | int) -> Record:
    """`identity` holds its rows together, however they are sorted."""
    record: Record = {"session_id": case.session_id, "turns": [turn_record(turn) for turn in case.turns]}
    optional = {"expected_outcome": case.outcome, "source": case.source, "checks": _undecided(case.checks)}
    if scenario := case.scenario:
        optional |= {"scenario": scenario.situation, "expected_outcome": scenario.outcome, "persona": scenario.persona}
    record |= {key: value for key, value in optional.items() if value}
    return record | {"tags": case.tags, "fields": case.fields, CASE_HEADER: identity}


def turn_record(turn: ScriptTurn) -> Record:
    said = {"question": turn.question, "expected": turn.expected, "reply": turn.historical_reply}
    return said | asdict(turn.evidence) | {"checks": _undecided(turn.checks)}


def rows_of(case: Case, identity: str | int) -> list[Row]:
    """A row for each turn, or one for a scenario. The marks stand on the first only, so one edit changes one."""
    shared: Row = {"session_id": case.session_id, "tags": _tags_cell(case.tags), CASE_HEADER: identity}
    shared |= {"expected_outcome": case.outcome, "session_checks": "\n".join(case.checks) or None}
    shared |= {f"fields.{name}": value for name, value in case.fields.items()}
    if scenario := case.scenario:
        shared |= {"scenario": scenario.situation, "expected_outcome": scenario.outcome}
        shared["persona"] = scenario.persona or None
    if case.source:
        shared |= {"source_file": case.source.file, "source_quote": case.source.quote}
    rows = [shared | _turn_row(turn) | {"turn": number} for number, turn in enumerate(case.turns, 1)] or [shared]
    rows[0] |= {name: getattr(case, name) for name in MARKS}
    return rows


def write_lines(records: Iterable[Record]) -> Iterator[bytes]:
    return (json.encode(record) + b"\n" for record in records)


def write_rows(
    rows: Iterable[Row], titles: Mapping[str, str], fields: Sequence[str], format: Literal["xlsx", "csv"]
) -> Iterator[bytes]:
    """`titles` are the columns' by their keys. A column for each of `fields` follows them."""
    columns = dict(titles) | {f"fields.{name}": _field_title(name, titles.values()) for name in fields}
    return stream_table(list(columns.values()), ([_cell(row.get(key)) for key in columns] for row in rows), format)


def _cell(value: Cell) -> Cell:
    return mark(value) if isinstance(value, str) else value


def _turn_row(turn: ScriptTurn) -> Row:
    """A blank cell of evidence says that it is not known, and [] that there was none."""
    lists = {"passages": turn.evidence.passages, "tool_calls": turn.evidence.tools}
    cells = {name: None if items is None else json.encode(items).decode() for name, items in lists.items()}
    return turn_record(turn) | cells | {"checks": "\n".join(turn.checks) or None}


def _field_title(name: str, titles: Iterable[str]) -> str:
    """Its own name, unless an import would take that for another column's."""
    taken, field = set(map(plain, titles)), field_of(name)
    likelier = NAMES[field][: NAMES[field].index(plain(name))] if field else None
    mistaken = plain(name) in taken or (likelier is not None and taken.isdisjoint(likelier))
    return f"fields.{name}" if mistaken else name


def _tags_cell(tags: tuple[str, ...]) -> str | None:
    if not tags:
        return None
    return text if split_tags(text := ", ".join(tags)) == tags else json.encode(tags).decode()


def _undecided(checks: Sequence[str]) -> list[Record]:
    """In the form of a session's decided checks, so that one program reads both."""
    return [{"check": check, "passed": None} for check in checks]
