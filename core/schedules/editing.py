"""Making, changing, pausing and deleting schedules. What could never run is refused when it is saved."""

from datetime import UTC, datetime

from msgspec.structs import replace

from turnscore.core.actions import forecasting
from turnscore.core.actions.references import version_of
from turnscore.core.actions.specs import plan_of, spec_of
from turnscore.core.logs.intake import log_of
from turnscore.core.logs.scoring import LOOKED_AT, NEEDS_A_MODEL, can_score
from turnscore.core.schedules.timing import next_run, tidy_cron
from turnscore.core.store import schedules
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import listed
from turnscore.core.store.logs import as_logged
from turnscore.core.store.names import id_of, tidy_name
from turnscore.core.tasks.planning import check_limits, check_method, check_plan
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Selection
from turnscore.core.values.plans import Plan
from turnscore.core.values.records import Task
from turnscore.core.values.schedules import Schedule
from turnscore.core.values.specs import Spec, latest, pinned
from turnscore.core.workspace import team_zone

SCOPES = ("all", "tag", "log", "forecast")  # of the tasks that can be repeated
NIGHTLY = "0 2 * * *"
DEFAULT_SAMPLE, MOST_SAMPLE = 100, 100_000


def schedule_of(store: Store, schedule_id: int) -> Schedule:
    if schedule := schedules.get_schedule(store, schedule_id):
        return schedule
    raise UserError("There is no schedule “{name}”.", name=schedule_id)


def find_schedule(store: Store, reference: str) -> Schedule:
    """By its ID or its name."""
    by_id = schedules.get_schedule(store, id_of(reference))
    found = [by_id] if by_id else schedules.schedules_named(store, reference)
    if not found:
        raise UserError("There is no schedule “{name}”.", name=reference)
    if len(found) > 1:
        raise UserError("Several schedules are called “{name}”. Give its ID.", name=reference)
    return found[0]


def plan_to_repeat(store: Store, task: Task) -> Spec:
    if task.scope not in SCOPES:
        raise UserError("That task ran only some of its set's cases, so it cannot be repeated.")
    if task.scope == "forecast":
        return forecasting.spec_of_forecast(store, task)
    return replace(spec_of(store, task), sample=DEFAULT_SAMPLE if task.log_bot_id else None)


def add_schedule(
    store: Store, name: str, cron: str, plan: Spec, gates: Gates = Gates(), after_task_id: int | None = None
) -> int:
    """`after_task_id` is the task that it repeats, which counts as the run before its first."""
    with store.write():
        cron = tidy_cron(cron, team_zone(store))
        fields = {"name": tidy_name(name), "cron": cron, "plan": _settled(store, plan), "gates": gates}
        schedule_id = schedules.insert_schedule(store, **fields, next_run_at=_due(store, cron))
        if after_task_id:
            schedules.link_task(store, schedule_id, after_task_id)
        return schedule_id


def edit_schedule(store: Store, schedule_id: int, name: str, cron: str, plan: Spec, gates: Gates) -> None:
    """A paused one stays paused, and a run that is due stays due unless the times change."""
    with store.write():
        old, cron = schedule_of(store, schedule_id), tidy_cron(cron, team_zone(store))
        due = old.next_run_at if old.paused or cron == old.cron else _due(store, cron)
        plan = plan if plan == old.plan else _settled(store, plan)
        fields = {"name": tidy_name(name), "cron": cron, "plan": plan, "gates": gates}
        schedules.update_schedule(store, schedule_id, **fields, next_run_at=due)


def set_paused(store: Store, schedule_id: int, paused: bool) -> None:
    with store.write():
        schedule = schedule_of(store, schedule_id)
        if paused != schedule.paused:
            schedules.update_schedule(store, schedule_id, next_run_at=None if paused else _due(store, schedule.cron))


def remove_schedule(store: Store, schedule_id: int) -> None:
    """Its tasks stay."""
    schedules.delete_schedule(store, schedule_id)


def _due(store: Store, cron: str) -> datetime:
    return next_run(cron, datetime.now(UTC), team_zone(store))


def _settled(store: Store, spec: Spec) -> Spec:
    """Checked, and with today's defaults written in: a later change of the default judge must not move a gate."""
    if spec.business:
        raise UserError("A schedule needs a test set. Let the simulation draw up its scenarios first.")
    if spec.set_id is None and spec.log_id is None:
        raise UserError("Choose a test set or a log.")
    plan = forecasting.checked_plan(store, spec) if spec.is_forecast else plan_of(store, spec)
    if (spec.against or spec.where) and not spec.is_forecast:
        raise UserError("Only a forecast, which takes a log and a bot, can have --against or --where.")
    if spec.log_id is not None:
        _check_for_log(store, spec, spec.log_id, plan)
        spec = replace(spec, where=as_logged(store, log_of(store, spec.log_id), spec.where))
    elif spec.sample is not None:
        raise UserError("Only a log is sampled.")
    else:
        check_plan(store, plan)
    if spec.test_system and plan.bot:  # a later version may be the real system
        against = spec.against and pinned(version_of(store, "bot", spec.against))
        spec = replace(spec, bot=pinned(plan.bot), against=against)
    rule, judge = spec.rule or latest(plan.rule), spec.judge or pinned(plan.judge)
    return replace(spec, rule=rule, judge=judge, checks=plan.rule.added_checks)


def _check_for_log(store: Store, spec: Spec, log_id: int, plan: Plan) -> None:
    if spec.type != ("replay" if spec.bot else "recorded") or spec.tag is not None or spec.repeats != 1:
        raise UserError("A log is scored as it was recorded, or replayed on a bot. It takes no tag or tries.")
    if spec.sample is not None and not 1 <= spec.sample <= MOST_SAMPLE:
        raise UserError("The sample must be from 1 to {most:,} conversations a day.", most=MOST_SAMPLE)
    check_method(plan.rule, plan.judge)
    check_limits(plan.parties, plan.concurrency, plan.judge_concurrency, plan.max_cost)
    keys = [each.key for each in listed(store, log_of(store, log_id), Selection(), limit=LOOKED_AT)]
    if not can_score(store, plan, keys):
        raise UserError("{cause}", cause=NEEDS_A_MODEL)
