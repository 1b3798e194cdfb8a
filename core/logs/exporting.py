"""A log's conversations with their fields and scores, in files that `logs import` reads again."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from turnscore.core.files.fields import CASE_HEADER
from turnscore.core.files.results import USABILITY
from turnscore.core.logs.identity import key_of
from turnscore.core.logs.scoring import conversations_of
from turnscore.core.store.database import Store
from turnscore.core.store.log_identities import uid_of
from turnscore.core.store.log_scores import ListedConversation
from turnscore.core.testsets.exporting import EVIDENCE, Record, Row, record_of, rows_of, write_lines, write_rows
from turnscore.core.values.logs import TAG, Conversation, Log

Format = Literal["jsonl", "csv", "xlsx"]  # standard output takes the first
COLUMNS = ("session_id", "turn", "time", "question", "reply", "tags", USABILITY, "expected", *EVIDENCE, CASE_HEADER)


def export_log(store: Store, log: Log, rows: Sequence[ListedConversation], format: Format) -> Iterator[bytes]:
    if format == "jsonl":
        return write_lines(records(store, log, rows))
    table = (row for each in _exported(store, log, rows) for row in _rows(log, *each))
    return write_rows(table, {key: key for key in COLUMNS}, [name for name in log.fields if name != TAG], format)


def records(store: Store, log: Log, rows: Sequence[ListedConversation]) -> Iterator[Record]:
    for conversation, uid, score in _exported(store, log, rows):
        record = record_of(conversation.case, uid)
        turns = [said | timing for said, timing in zip(record["turns"], _timing(log, conversation), strict=True)]
        yield record | {"time": _time(log, conversation.time), USABILITY: score, "turns": turns}


def _exported(
    store: Store, log: Log, rows: Sequence[ListedConversation]
) -> Iterator[tuple[Conversation, str | int, int | None]]:
    """Each with its identity and its score. A UID stands in for an ID that is masked, missing or reused."""
    scores = {row.key: row.score for row in rows}
    for number, (key, conversation) in enumerate(conversations_of(store, list(scores)), 1):
        yield conversation, number if key == key_of(log, conversation.id) else uid_of(log, key), scores[key]


def _rows(log: Log, conversation: Conversation, uid: str | int, score: int | None) -> Iterator[Row]:
    for row, timing in zip(rows_of(conversation.case, uid), _timing(log, conversation), strict=False):
        yield row | timing | {USABILITY: score}


def _timing(log: Log, conversation: Conversation) -> list[Row]:
    """Each turn's time and number. The sender's numbers are kept where they order the turns."""
    turns = conversation.turns
    numbers = sorted({turn.number for turn in turns if turn.number is not None})
    return [
        {"turn": number, "time": _time(log, turn.time or conversation.time)}
        for number, turn in zip(numbers if len(numbers) == len(turns) else range(1, len(turns) + 1), turns, strict=True)
    ]


def _time(log: Log, time: datetime | None) -> str | None:
    return time.astimezone(ZoneInfo(log.zone)).isoformat() if time else None
