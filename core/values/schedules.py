"""Timed runs, and where their alerts go."""

from datetime import datetime
from typing import Literal

from turnscore.core.values.base import Value
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import Language

Trouble = Literal["run", "gate", "fall", "no_traffic", "no_replies"]


class Schedule(Value, frozen=True):
    """It repeats its latest task that is still there, at first the one that it was made from."""

    id: int
    name: str
    cron: str
    gates: Gates
    sample: int | None  # of a log: conversations a day
    next_run_at: datetime | None  # None while it is paused
    ran_at: datetime | None
    awaited_task_id: int | None  # a run whose result has yet to be looked at
    trouble: Trouble | None  # of the last run
    outcome: dict[Language, str] | None  # the same in words
    author: str
    created_at: datetime


class Channel(Value, frozen=True):
    """Its address is a secret, and stays in the store."""

    id: int
    name: str
    service: str
    language: Language
    weekly: bool
    tried_at: datetime | None
    error: str | None  # of the last delivery
