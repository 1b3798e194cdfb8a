"""Forecasts, and the releases that they are checked against."""

from datetime import date, datetime

from turnscore.core.values.base import Value
from turnscore.core.values.logs import Selection

DEFAULT_SAMPLE, MOST_SAMPLE = 200, 10_000
# A forecast can be looked at twice, so the two looks share the 5% of false alarms.
FIRST_LOOK, SECOND_LOOK = 0.04, 0.01


class Forecast(Value, frozen=True):
    """Two tasks on one sample of a log. It goes by the ID of the candidate's."""

    task_id: int  # side B: the candidate's replay
    baseline_task_id: int  # side A: what the live bot said, or a replay of the present version
    bot_id: int  # whose log it drew from
    selection: Selection  # with both of its days
    conversations: int  # that the sample stands for
    days: int  # of the selection, with traffic
    version: str  # what the candidate will be called once it is released
    extended: bool
    author: str
    created_at: datetime

    @property
    def task_ids(self) -> tuple[int, int]:
        return self.baseline_task_id, self.task_id

    @property
    def false_alarms(self) -> float:
        return SECOND_LOOK if self.extended else FIRST_LOOK


class Release(Value, frozen=True):
    version: str
    day: date  # the first on which it served
    in_log: bool = False  # the log's version field tells which conversations it served
    marked: bool = False  # by hand
