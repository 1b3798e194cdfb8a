"""Column types, and the columns that many tables share. There are no foreign keys: DuckDB's block updates."""

from datetime import UTC, datetime
from typing import Any

from msgspec import json
from sqlalchemy import Boolean, Column, DateTime, Dialect, Integer, MetaData, Sequence, String, TypeDecorator

from turnscore.core.values.authors import current_author

metadata = MetaData()


def now() -> datetime:
    return datetime.now(UTC)


class Json(TypeDecorator[Any]):
    """A value of the given type, kept as JSON text."""

    impl = String
    cache_ok = True

    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.kind, self._decoder = kind, json.Decoder(kind)

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.encode(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self._decoder.decode(value)


class Moment(TypeDecorator[datetime]):
    """A time, kept in UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def identity(table: str) -> Column[int]:
    sequence = Sequence(f"{table}_id")
    return Column("id", Integer, sequence, server_default=sequence.next_value(), primary_key=True)


def key_part(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True, autoincrement=False)


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default="false")


def created() -> tuple[Column[str], Column[datetime]]:
    return Column("author", String, default=current_author), Column("created_at", Moment, default=now)


def updated() -> Column[datetime]:
    return Column("updated_at", Moment, default=now, onupdate=now)
