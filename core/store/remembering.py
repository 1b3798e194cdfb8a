"""Answers about the small tables that every request reads and few writes change."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from sqlalchemy import Executable

T = TypeVar("T")

TABLES = {"settings", "endpoints", "logs", "topics"}
MOST_ANSWERS = 1_000


class Remembered:
    def __init__(self) -> None:
        self._answers: dict[Hashable, Any] | None = {}  # None while a transaction has changed one of the tables

    def get(self, key: Hashable, read: Callable[[], T]) -> T:
        answers = self._answers  # if a write comes meanwhile, the answer goes into a dict that is no longer used
        if answers is None or len(answers) > MOST_ANSWERS:
            return read()
        if key not in answers:
            answers[key] = read()
        answer: T = answers[key]
        return answer

    def notice(self, statement: Executable) -> None:
        """Of each statement in a write. One given as text may change anything, unless it names its table."""
        table = getattr(statement, "table", statement.get_execution_options().get("table"))
        if not statement.is_select and (table is None or table.name in TABLES):
            self._answers = None

    def resume(self) -> None:
        """Once a write has ended, in either way."""
        if self._answers is None:
            self._answers = {}
