"""A schedule stores its plan and its last result. Format 2 worked them out from its latest task, and from words."""

import json
from typing import Any

from sqlalchemy import Connection, text

Stored = dict[str, Any]

DROPPED = ["schedules.sample", "schedules.trouble"]

COLUMNS = """
ALTER TABLE schedules ADD plan VARCHAR;
ALTER TABLE schedules ADD started_at TIMESTAMP;
ALTER TABLE schedules ADD result VARCHAR;
UPDATE schedules SET plan = '{}', result = coalesce(trouble, CASE
    WHEN (outcome ->> 'en') = 'It was stopped before the end.' THEN 'stopped'
    WHEN (outcome ->> 'en') = 'There was nothing new to score.' THEN 'nothing_new'
    WHEN outcome NOTNULL THEN 'passed' END);
"""
# One whose tasks were all deleted could not run, and keeps an empty plan until it is edited.
LATEST_TASKS = """
SELECT schedules.id AS schedule_id, schedules.created_at AS scheduled_at, sample, tasks.*,
    (SELECT count(*) FROM sessions WHERE task_id = tasks.id) AS sessions,
    (SELECT count(*) FROM cases WHERE set_id = tasks.set_id AND scenario) AS scenarios
FROM schedules JOIN tasks ON tasks.id = (SELECT max(task_id) FROM scheduled_tasks WHERE schedule_id = schedules.id)
"""
SCORINGS = """
SELECT id, rule, judge, created_at, completed_at, (
    SELECT count(*) > 2 * count(failure) FROM verdicts WHERE scoring_id = scorings.id) AS scored_most
FROM scorings WHERE task_id = :id ORDER BY id
"""
VERSIONS = "SELECT number, endpoint FROM endpoint_versions WHERE endpoint_id = :id ORDER BY number DESC"
SAVE = "UPDATE schedules SET plan = :plan, started_at = :started_at WHERE id = :id"
AS_THE_TASK = ("type", "set_id", "sample", "tag", "max_turns", "repeats", "concurrency", "max_cost")


def upgrade(connection: Connection) -> None:
    connection.exec_driver_sql(COLUMNS)
    for task in _rows(connection, LATEST_TASKS, ("bot", "simulator")):
        started_at = max(task["created_at"], task["scheduled_at"])
        plan = json.dumps(_plan(connection, task))
        connection.execute(text(SAVE), {"id": task["schedule_id"], "plan": plan, "started_at": started_at})


def _plan(connection: Connection, task: Stored) -> Stored:
    scorings = _rows(connection, SCORINGS, ("rule", "judge"), id=task["id"])
    scoring = _repeated(connection, task, scorings)
    rule, judge, bot, simulator = scoring["rule"], scoring["judge"], task["bot"], task["simulator"]
    plan = {name: task[name] for name in AS_THE_TASK if task[name] is not None} | {
        "log_id": task["log_bot_id"],
        "bot": bot and {"id": bot["endpoint_id"], "name": bot["name"]},
        "rule": {"id": rule["rule_id"], "name": rule["name"]},
        "checks": rule.get("added_checks", []),
        "judge": _model(connection, judge, scoring),
        "judge_concurrency": _own_limit(connection, task, judge, scorings),
    }
    if simulator and simulator != judge:
        saved_models = {each["endpoint"]["model"] for each in _versions(connection, simulator)}
        if simulator["endpoint_id"] == judge["endpoint_id"] and simulator["endpoint"]["model"] not in saved_models:
            plan["simulator_model"] = simulator["endpoint"]["model"]  # a command named it, at the judge's address
        else:
            plan["simulator"] = _model(connection, simulator, scoring)
    if task["business"] and not task["scenarios"]:
        plan["business"] = {"description": task["business"], "sessions": task["sessions"] // task["repeats"]}
    return plan


def _repeated(connection: Connection, task: Stored, scorings: list[Stored]) -> Stored:
    """The scoring whose rule and judge the next run would have taken.

    The newest from before the schedule came first, then the oldest from after it, and a model before key content.
    One that was not the task's current scoring counted only if its judge was still there, and had scored most sessions.
    """

    def preference(scoring: Stored) -> tuple[bool, bool, int]:
        after = scoring is not scorings[0] and scoring["created_at"] > task["scheduled_at"]
        return after, not scoring["judge"]["endpoint_id"], scoring["id"] if after else -scoring["id"]

    def served(scoring: Stored) -> bool:
        is_there = not scoring["judge"]["endpoint_id"] or _versions(connection, scoring["judge"])
        return bool(
            scoring["id"] < task["scoring_id"] and scoring["completed_at"] and scoring["scored_most"] and is_there
        )

    return min((each for each in scorings if each["id"] == task["scoring_id"] or served(each)), key=preference)


def _model(connection: Connection, used: Stored, scoring: Stored) -> Stored:
    """The version that was used, with a price that a command gave it. If the scoring never completed, the newest."""
    saved, reference = _versions(connection, used), {"id": used["endpoint_id"], "name": used["name"]}
    if saved and not scoring["completed_at"]:
        return reference | {"number": saved[0]["number"]}
    own: Stored = next((each["endpoint"] for each in saved if each["number"] == used["number"]), {})
    return reference | {"number": used["number"], "price": None if own.get("price") else used["endpoint"].get("price")}


def _own_limit(connection: Connection, task: Stored, judge: Stored, scorings: list[Stored]) -> int | None:
    """The task's limit on calls was given for its last model, and yielded to a lower one saved since."""
    last = next((each["judge"] for each in reversed(scorings) if each["judge"]["endpoint_id"]), judge)
    if judge["endpoint_id"] not in (0, last["endpoint_id"]):
        return None
    own: int | None = task["judge_concurrency"]
    saved: int | None = next((each["endpoint"].get("concurrency") for each in _versions(connection, judge)), None)
    return min(own, saved) if own and saved and saved != last["endpoint"].get("concurrency") else own


def _versions(connection: Connection, used: Stored) -> list[Stored]:
    return _rows(connection, VERSIONS, ("endpoint",), id=used["endpoint_id"])


def _rows(connection: Connection, query: str, json_columns: tuple[str, ...], **values: object) -> list[Stored]:
    rows = connection.execute(text(query), values).mappings().all()
    return [dict(row) | {name: json.loads(row[name] or "null") for name in json_columns} for row in rows]
