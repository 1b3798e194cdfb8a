"""Which tasks a comparison sets side by side, and by which of their scorings."""

from collections.abc import Container, Iterable, Sequence

from turnscore.core.store.database import Store
from turnscore.core.store.tasks import scorings_of
from turnscore.core.values.base import Value
from turnscore.core.values.records import Scoring, Task

LETTERS = "ABCDEFGH"


class Side(Value, frozen=True):
    """Tasks often share a name, so each goes by a letter."""

    letter: str
    task: Task
    scoring: Scoring

    @property
    def label(self) -> str:
        return f"{self.letter} · {self.task.name}"


def sides_of(store: Store, tasks: Sequence[Task], wanted: Container[int] = ()) -> list[Side]:
    """With the scorings wanted. Else by one method where every task has such, and else with the current ones."""
    offers = [standing_scorings(store, task) for task in tasks]
    offers = [[each for each in offer if each.id in wanted] or offer for offer in offers]
    current = [offer[0] for offer in offers]
    by_method = [{scoring.method: scoring for scoring in reversed(offer)} for offer in offers]
    choices = [[each[method] for each in by_method] for method in by_method[0] if all(method in m for m in by_method)]

    def merit(choice: list[Scoring]) -> tuple[bool, int, int]:
        complete = all(scoring.completed_at for scoring in choice)
        return complete, sum(scoring in current for scoring in choice), max(scoring.id for scoring in choice)

    chosen = max(choices, key=merit, default=current)
    return [Side(*each) for each in zip(LETTERS[: len(tasks)], tasks, chosen, strict=True)]


def standing_scorings(store: Store, task: Task) -> list[Scoring]:
    """The current one, then the other complete ones, latest first."""
    standing = [each for each in scorings_of(store, task.id) if each.completed_at or each.id == task.scoring_id]
    return sorted(standing, key=lambda each: each.id != task.scoring_id)


def likely_pair(tasks: Sequence[Task], including: Task | None = None) -> tuple[Task, Task] | None:
    """From tasks listed latest first: a whole one and its neighbour in time on the same set, the earlier first."""
    done = [task for task in tasks if task.status == "done" and task.scope == "all" and not task.off_trend]
    for task in [including] if including else done:
        others = [other for other in done if other.set_id == task.set_id and other.id != task.id]
        if others:
            other = next((other for other in others if other.id < task.id), others[-1])
            return (other, task) if other.id < task.id else (task, other)
    return None


def comparable(scorings: Iterable[Scoring]) -> bool:
    return len({scoring.method for scoring in scorings}) == 1
