"""Schedules, their tasks, and the channels of their alerts."""

from sqlalchemy import Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, Moment, created, flag, identity, metadata
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import Language
from turnscore.core.values.specs import Spec

schedules = Table(
    "schedules",
    metadata,
    identity("schedules"),
    Column("name", String),
    Column("cron", String),
    Column("plan", Json(Spec)),
    Column("gates", Json(Gates)),
    Column("next_run_at", Moment),
    Column("ran_at", Moment),
    Column("started_at", Moment),
    Column("awaited_task_id", Integer),
    Column("result", String),
    Column("outcome", Json(dict[Language, str])),
    *created(),
)

scheduled_tasks = Table("scheduled_tasks", metadata, Column("schedule_id", Integer), Column("task_id", Integer))

channels = Table(
    "channels",
    metadata,
    identity("channels"),
    *(Column(name, String) for name in ("name", "service", "sealed", "language", "error")),
    flag("weekly"),
    Column("tried_at", Moment),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("key", String),
    Column("channel_id", Integer),
    *(Column(name, String) for name in ("title", "body")),
    *(Column(name, Moment) for name in ("created_at", "due_at")),
    Column("tries", Integer),
)
