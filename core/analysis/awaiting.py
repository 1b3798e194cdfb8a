"""The tasks that await a reviewer."""

from typing import NamedTuple

from turnscore.core.analysis.figures import Figures
from turnscore.core.analysis.readings import readings
from turnscore.core.analysis.trends import Point
from turnscore.core.store.database import Store
from turnscore.core.store.opinions import tasks_awaiting_team
from turnscore.core.store.tasks import current_scorings, list_tasks
from turnscore.core.values.records import Scoring, Task


class Progress(NamedTuple):
    task: Task
    scoring: Scoring
    figures: Figures

    @property
    def verifiable(self) -> int:
        return self.figures.sessions.scored + self.figures.unscored


def awaiting_review(store: Store, search: str = "") -> list[Progress]:
    """Those with sessions to verify, then those with only conflicts or second opinions left."""
    tasks = list_tasks(store, search)
    scorings, team = current_scorings(store, tasks), tasks_awaiting_team(store)
    read = readings(store, [Point(task, scorings[task.id]) for task in tasks])
    found = [Progress(task, scorings[task.id], read[task.scoring_id].verified) for task in tasks]
    unverified = [each for each in found if each.figures.verified < each.verifiable]
    return unverified + [each for each in found if each.task.id in team and each.figures.verified >= each.verifiable]
