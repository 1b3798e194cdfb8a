"""Comparing tasks, case by case."""

from collections.abc import Container, Sequence
from functools import cached_property
from typing import Any

from turnscore.core.analysis.comparing.changed_cases import ChangedCase, changed_cases
from turnscore.core.analysis.comparing.comparison import Comparison, compare
from turnscore.core.analysis.comparing.records import full_record
from turnscore.core.analysis.comparing.sides import sides_of
from turnscore.core.store.database import Store
from turnscore.core.values.i18n import Language
from turnscore.core.values.records import Task


class TaskComparison:
    """Each later task against the first, by the scorings given or else by a method that they share."""

    def __init__(self, store: Store, tasks: Sequence[Task], scoring_ids: Container[int] = ()) -> None:
        self._store, self.sides = store, sides_of(store, tasks, scoring_ids)

    @cached_property
    def by_letter(self) -> dict[str, Comparison]:
        first, *others = self.sides
        return {side.letter: compare(self._store, first.scoring, side.scoring) for side in others}

    @cached_property
    def changed_cases(self) -> list[ChangedCase]:
        """Of two tasks."""
        return changed_cases(self._store, self.sides[0].scoring, self.sides[1].scoring, self.by_letter["B"])

    def record(self, language: Language) -> dict[str, Any]:
        """Of two tasks, as `compare --json` prints it."""
        record = full_record(self._store, self.sides, self.by_letter["B"], language)
        return record | {"changed_cases": self.changed_cases}
