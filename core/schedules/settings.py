"""A schedule as flat settings that name things, which is how a command and the API give and show it.

A bot, judge or rule is NAME, which follows its latest version, or NAME@2.
"""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import asdict, replace

from turnscore.core.logs.intake import find_log
from turnscore.core.logs.reading import label_of
from turnscore.core.schedules import editing
from turnscore.core.schedules.wording import name_of
from turnscore.core.store.database import Store
from turnscore.core.store.logs import get_log
from turnscore.core.store.schedules import task_ids_of
from turnscore.core.store.sets import find_set, get_set
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks.choosing import bot_named, judge_named, rule_named
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import RuleVersion, Version
from turnscore.core.values.schedules import Schedule
from turnscore.core.values.specs import Reference, Spec, latest, pinned

Settings = Mapping[str, Any]  # one that is left out stays as it is, and None is its default

AS_GIVEN = (
    "type",
    "tag",
    "sample",
    "checks",
    "repeats",
    "max_turns",
    "concurrency",
    "judge_concurrency",
    "max_cost",
    "test_system",
)
FINDERS: dict[str, Callable[[Store, str], Version | RuleVersion]] = {
    "bot": bot_named,
    "against": bot_named,
    "judge": judge_named,
    "rule": rule_named,
}


def add_with(store: Store, given: Settings) -> Schedule:
    with store.write():
        plan, gates = _plan(store, Spec(), given), _gates(Gates(), given)
        task_id = get_task(store, given["task"]).id if given.get("task") else None
        cron = given.get("cron") or editing.NIGHTLY
        schedule_id = editing.add_schedule(store, given["name"], cron, plan, gates, task_id)
        editing.set_paused(store, schedule_id, bool(given.get("paused")))
        return editing.schedule_of(store, schedule_id)


def edit_with(store: Store, schedule_id: int, given: Settings) -> Schedule:
    with store.write():
        old = editing.schedule_of(store, schedule_id)
        name, cron = given.get("name", old.name), given.get("cron", old.cron)
        editing.edit_schedule(store, old.id, name, cron, _plan(store, old.plan, given), _gates(old.gates, given))
        editing.set_paused(store, old.id, given.get("paused", old.paused))
        return editing.schedule_of(store, old.id)


def settings_of(store: Store, schedule: Schedule) -> dict[str, Any]:
    """With how it stands. A set or log that has been deleted is None."""
    plan = schedule.plan
    case_set, log = get_set(store, plan.set_id), get_log(store, plan.log_id)
    return {
        **{name: getattr(schedule, name) for name in ("id", "name", "cron", "paused")},
        "set": case_set and case_set.name,
        "log": log and log.name,
        **{role: _written(store, role, getattr(plan, role)) for role in FINDERS},
        **{name: getattr(plan, name) for name in AS_GIVEN},
        "where": plan.where,
        **asdict(schedule.gates),
        **{name: getattr(schedule, name) for name in ("next_run_at", "ran_at", "result", "author")},
        "running": schedule.awaited_task_id is not None,
        "tasks": task_ids_of(store, schedule.id),
    }


def _plan(store: Store, plan: Spec, given: Settings) -> Spec:
    if sum(bool(given.get(source)) for source in ("task", "set", "log")) > 1:
        raise UserError("Give only one of a task, a test set and a log.")
    if given.get("task"):
        plan = editing.plan_to_repeat(store, get_task(store, given["task"]))
    elif given.get("set"):
        plan = replace(
            plan,
            set_id=find_set(store, given["set"]).id,
            business=None,
            log_id=None,
            sample=None,
            against=None,
            where=(),
        )
    elif given.get("log"):
        scoring = Spec(type="recorded", rule=plan.rule, judge=plan.judge, checks=plan.checks, max_cost=plan.max_cost)
        on_log = plan if plan.log_id else replace(scoring, sample=editing.DEFAULT_SAMPLE)
        plan = replace(on_log, log_id=find_log(store, given["log"]).bot_id)
    if given.get("type") == "recorded":
        plan = replace(plan, bot=None, against=None, where=())
    elif given.get("bot") and plan.type == "recorded":
        plan = replace(plan, type="replay", sample=None)
    if given.get("bot") or given.get("against"):  # what was confirmed of one bot does not hold for another
        plan = replace(plan, test_system=False)
    if "where" in given:
        log = get_log(store, plan.log_id)
        plan = replace(plan, where=tuple(label_of(log, each) if log else each for each in given["where"] or ()))
    references = {role: _reference(store, role, given[role]) for role in FINDERS if role in given}
    return replace(plan, **references, **_taken(given, AS_GIVEN, Spec()))


def _gates(gates: Gates, given: Settings) -> Gates:
    return replace(gates, **_taken(given, Gates.__struct_fields__, Gates()))


def _taken(given: Settings, names: tuple[str, ...], defaults: Spec | Gates) -> dict[str, Any]:
    return {name: getattr(defaults, name) if given[name] is None else given[name] for name in names if name in given}


def _reference(store: Store, role: str, written: str | None) -> Reference | None:
    if written is None:
        return None
    version = FINDERS[role](store, written)
    names_a_version = written.count("@") > version.name.count("@")
    return pinned(version) if names_a_version else latest(version)


def _written(store: Store, role: str, reference: Reference | None) -> str | None:
    if reference is None:
        return None
    name = name_of(store, role, reference) or reference.name
    return f"{name}@{reference.number}" if reference.id and reference.number else name
