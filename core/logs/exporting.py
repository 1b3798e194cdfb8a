"""A log's conversations with their fields and scores, in files that `logs import` reads again."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal
from zoneinfo import ZoneInfo

from msgspec import json
from msgspec.structs import asdict

from turnscore.core.files.writing import Cell, stream_table
from turnscore.core.logs.scoring import conversations_of
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import Listed
from turnscore.core.values.logs import TAG, Conversation, Log

Format = Literal["jsonl", "csv", "xlsx"]
COLUMNS = ("session_id", "turn", "time", "question", "reply", "tags", "usability")


def records(store: Store, log: Log, rows: Sequence[Listed]) -> Iterator[dict[str, Any]]:
    by_key, zone = {row.key: row for row in rows}, ZoneInfo(log.zone)
    for key, conversation in conversations_of(store, list(by_key)):
        yield _record(conversation, by_key[key], zone)


def export_log(store: Store, log: Log, rows: Sequence[Listed], format: Format) -> Iterator[bytes]:
    """A table has a row for each turn and a column for each field. Only JSON Lines holds the evidence."""
    if format == "jsonl":
        return (json.encode(record) + b"\n" for record in records(store, log, rows))
    fields = [name for name in log.fields if name != TAG]
    header = [*COLUMNS, *(f"fields.{name}" if name in COLUMNS else name for name in fields)]
    return stream_table(header, (row for each in records(store, log, rows) for row in _rows(each, fields)), format)


def _record(conversation: Conversation, row: Listed, zone: ZoneInfo) -> dict[str, Any]:
    return {
        "session_id": conversation.id or None,
        "time": conversation.time and conversation.time.astimezone(zone).isoformat(),
        "fields": conversation.fields,
        "tags": conversation.tags,
        "usability": row.score,
        "turns": [
            {"question": turn.said.question, "reply": turn.said.historical_reply, **asdict(turn.said.evidence)}
            for turn in conversation.turns
        ],
    }


def _rows(record: dict[str, Any], fields: Sequence[str]) -> Iterator[list[Cell]]:
    for number, turn in enumerate(record["turns"], 1):
        own = record | turn | {"turn": number, "tags": ", ".join(record["tags"])}
        yield [*(own[name] for name in COLUMNS), *map(record["fields"].get, fields)]
