"""Schedules: their plans, and running them."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import Field

from turnscore.core.api.common import Body, Id, Model, Page, Paging, PathId, TheStore
from turnscore.core.api.errors import refusing
from turnscore.core.schedules import editing, scheduler
from turnscore.core.schedules.settings import add_with, edit_with, settings_of
from turnscore.core.store import schedules as stored
from turnscore.core.values import schedules
from turnscore.core.values.records import TaskType

router = APIRouter(prefix="/schedules", tags=["Schedules"])

Versioned = Annotated[str | None, Field(description="NAME follows its latest version, and NAME@2 stays at that one")]


class Settings(Model):
    cron: str = Field(editing.NIGHTLY, description="In the team's time zone")
    paused: bool = False
    set: str | None = Field(default=None, description="The name or ID of the test set to run")
    log: str | None = Field(default=None, description="The name of the bot whose live traffic is scored")
    sample: int | None = Field(default=None, description="Conversations of the log to score a day. Null is all")
    type: TaskType | None = None
    bot: Versioned = None
    against: Versioned = None
    where: list[str] | None = Field(default=None, description="FIELD=VALUE, for a forecast: a log with a bot")
    test_system: bool | None = Field(default=None, description="A forecast's bots may run their own tools")
    judge: Versioned = None
    rule: Versioned = None
    checks: list[str] | None = Field(default=None, description="On every reply, beside the rule's")
    tag: str | None = None
    repeats: int | None = None
    max_turns: int | None = None
    concurrency: int | None = None
    judge_concurrency: int | None = None
    max_cost: float | None = None
    min_usable: float | None = Field(default=None, ge=0, le=1)
    max_missing: int | None = Field(default=None, ge=0)
    max_failed_checks: int | None = Field(default=None, ge=0)


class ScheduleChanges(Settings, Body):
    name: str = ""
    task: Id | None = Field(default=None, description="Takes the plan from this task")


class NewSchedule(ScheduleChanges):
    name: str


class Schedule(Settings):
    id: int
    name: str
    author: str
    next_run_at: datetime | None
    ran_at: datetime | None
    running: bool
    result: schedules.Result | None = Field(description="Of the last run that ended")
    tasks: list[int] = Field(description="Latest first")


def _schedule(store: TheStore, schedule_id: PathId) -> schedules.Schedule:
    with refusing(404):
        return editing.schedule_of(store, schedule_id)


TheSchedule = Annotated[schedules.Schedule, Depends(_schedule)]


@router.get("", response_model=Page[Schedule])
def list_schedules(store: TheStore, paging: Paging) -> Any:
    """Latest first."""
    return paging.of(stored.list_schedules(store), lambda part: [settings_of(store, each) for each in part])


@router.post("", status_code=201, response_model=Schedule)
def create_schedule(store: TheStore, body: NewSchedule) -> Any:
    """From a `task`, a `set` with a `bot`, or a `log`. With no rule or judge named, today's defaults are stored."""
    return settings_of(store, add_with(store, body.model_dump(exclude_unset=True)))


@router.get("/{schedule_id}", response_model=Schedule)
def get_schedule(store: TheStore, schedule: TheSchedule) -> Any:
    return settings_of(store, schedule)


@router.patch("/{schedule_id}", response_model=Schedule)
def edit_schedule(store: TheStore, schedule: TheSchedule, body: ScheduleChanges) -> Any:
    """Changes the fields that are sent, and keeps the others. Null does without a setting, and `paused` pauses it."""
    return settings_of(store, edit_with(store, schedule.id, body.model_dump(exclude_unset=True)))


@router.post("/{schedule_id}/run", status_code=202, response_model=Schedule)
def run_schedule(store: TheStore, schedule: TheSchedule) -> Any:
    """Starts a run now. Ask for the schedule until it is no longer `running`. 409 while the last run is under way."""
    with refusing(409 if schedule.awaited_task_id else 400):
        scheduler.run_now(store, schedule.id)
    return settings_of(store, editing.schedule_of(store, schedule.id))


@router.delete("/{schedule_id}", status_code=204)
def delete_schedule(store: TheStore, schedule: TheSchedule) -> None:
    """Its tasks stay."""
    editing.remove_schedule(store, schedule.id)
