"""What a named reader is, and what all of them use."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from turnscore.core.files.fields import plain
from turnscore.core.files.records import Record
from turnscore.core.values.times import read_time

Numbered = list[tuple[int, Record]]  # each with its place in the file
Read = Callable[[Numbered], Iterable[tuple[int, Record]]]


class Reader(NamedTuple):
    """`read` gets all the records that it has recognised, and gives a record for each row or conversation."""

    name: str
    recognises: Callable[[Record], object]
    read: Read


def one_by_one(rewrite: Callable[[Record], Record]) -> Read:
    return lambda records: ((place, rewrite(record)) for place, record in records)


def has(record: Record, *keys: str) -> bool:
    return all(map(record.__contains__, keys))


def titled(record: Record, *names: str) -> str | None:
    """The key that has one of these names, however a spreadsheet spaces it."""
    return next((key for key in record if plain(key) in names), None)


def without(record: Record, *keys: str | None) -> Record:
    return {key: value for key, value in record.items() if key not in keys}


def inside(value: Any, *keys: str) -> Any:
    """None where the path ends early."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def moment(time: Any) -> datetime:
    """To sort by. What has no time comes last."""
    return read_time(str(time)) or datetime.max.replace(tzinfo=UTC)


def in_utc(time: Any) -> Any:
    """For a tool that writes UTC and does not say so."""
    is_bare = isinstance(time, str) and ":" in time and not set("Z+-") & set(time.partition(":")[2])
    return f"{time}Z" if is_bare and time[-1].isdigit() else time
