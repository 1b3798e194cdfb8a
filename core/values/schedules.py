"""Timed runs, and where their alerts go."""

from datetime import datetime
from typing import Literal, get_args

from turnscore.core.values.base import Value
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import Language
from turnscore.core.values.specs import Spec

Trouble = Literal["run", "gate", "fall", "no_traffic", "no_replies"]
Result = Literal["passed", "stopped", "nothing_new", Trouble]


class Schedule(Value, frozen=True):
    id: int
    name: str
    cron: str
    plan: Spec
    gates: Gates
    next_run_at: datetime | None  # None while it is paused
    ran_at: datetime | None  # the last try, even if it could not start
    started_at: datetime | None  # the last run that did start
    awaited_task_id: int | None  # a run whose result has yet to be looked at
    result: Result | None  # of the last run
    outcome: dict[Language, str] | None  # its figures, in words
    author: str
    created_at: datetime

    @property
    def paused(self) -> bool:
        return self.next_run_at is None

    @property
    def in_trouble(self) -> bool:
        return self.result in get_args(Trouble)


class Channel(Value, frozen=True):
    """Its address is a secret, and stays in the store."""

    id: int
    name: str
    service: str
    language: Language
    weekly: bool
    tried_at: datetime | None
    error: str | None  # of the last delivery
