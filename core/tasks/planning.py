"""Checking a plan, and storing it as a task."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from turnscore.core.judging.checks import parse
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.store.cases import tags_of
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import versions_of
from turnscore.core.store.names import LONGEST_NAME, free_name, tidy_name
from turnscore.core.store.planning import (
    add_blanks,
    add_sessions,
    copy_cases,
    copy_marks,
    repeat_sessions,
    size_of,
)
from turnscore.core.store.sets import create_set, get_set
from turnscore.core.store.tables.sets import sets
from turnscore.core.store.tasks import add_task, hash_cases, scorings_of
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import (
    DRAWN_A_CALL,
    MOST_CONCURRENCY,
    MOST_DRAWN,
    MOST_REPEATS,
    MOST_TURNS,
    NAME_CHARS,
    Business,
    Parties,
    Plan,
    shortened,
)
from turnscore.core.values.records import RuleVersion, Scoring, Task, Version

# What a task keeps of its plan as it is.
STORED_FIELDS = ("type", "set_id", "max_turns", "concurrency", "judge_concurrency", "max_cost", "repeats", "tag")


def most_simulator_calls(plan: Plan, sessions: int) -> int:
    """The most calls that the simulated user can take, without retries."""
    return sessions * (plan.max_turns + 1) + (math.ceil(plan.business.sessions / DRAWN_A_CALL) if plan.business else 0)


def create_task(store: Store, plan: Plan) -> int:
    with store.write():
        if plan.business:
            plan = replace(plan, scope="all", set_id=_set_to_fill(store, plan.business))
        case_set = get_set(store, plan.set_id)
        if case_set is None:
            raise UserError("Its test set has been deleted, so it cannot run again.")
        check_plan(store, plan)
        task_id = _add(
            store, plan, case_set.name, case_set.demo, business=case_set.description if plan.business else ""
        )
        if plan.business:
            add_blanks(store, task_id, plan.business.sessions)
        else:
            copy_cases(store, task_id, plan)
        _finish_sessions(store, task_id, plan)
        return task_id


def create_log_task(
    store: Store, plan: Plan, bot_id: int, log_name: str, conversations: Iterable[Case], demo: bool = False
) -> int:
    """A recorded task with no test set. Its sessions are numbered from 1, in the order given."""
    plan = replace(plan, type="recorded", scope="log", set_id=None)
    with store.write():
        _check(plan)
        task_id = _add(store, plan, log_name, demo, business="", log_bot_id=bot_id)
        add_sessions(store, task_id, conversations)
        _finish_sessions(store, task_id, plan)
        return task_id


def create_forecast_side(store: Store, plan: Plan, log_name: str, demo: bool) -> int:
    """A task that has yet to get its sessions. It is not the log's, so it adds nothing to its trend."""
    plan = replace(plan, type="replay" if plan.bot else "recorded", scope="forecast", set_id=None)
    _check(plan)
    return _add(store, plan, log_name, demo, business="")


def _add(store: Store, plan: Plan, set_name: str, demo: bool, **source: object) -> int:
    return add_task(
        store,
        plan.rule,
        plan.judge,
        fingerprint_of(plan.judge),
        **{name: getattr(plan, name) for name in STORED_FIELDS},
        name=tidy_name(plan.name),
        set_name=set_name,
        revision=plan.revision,
        off_trend=plan.off_trend,
        scope="tag" if plan.tag is not None and plan.scope == "all" else plan.scope,
        bot=plan.parties.get("bot"),
        simulator=plan.parties.get("simulator"),
        demo=demo and all(version.demo for version in plan.parties.values()),
        **source,
    )


def _finish_sessions(store: Store, task_id: int, plan: Plan) -> None:
    if plan.type == "recorded":
        copy_marks(store, task_id)
    hash_cases(store, task_id)
    repeat_sessions(store, task_id, plan.repeats)


def task_name(source: str, bot: Version | None) -> str:
    """Long names are shortened, so that the bot's version stays."""
    if bot is None:
        return source[:LONGEST_NAME]
    version = f"{shortened(bot.name, NAME_CHARS)} v{bot.number}"
    return f"{shortened(source, LONGEST_NAME - len(version) - 4)} · {version}"


def model_to_reuse(store: Store, scoring: Scoring, used: Version) -> Version:
    """The same, so that results compare, with the price and limit that it has now.

    If the scoring never completed, its newest version, which may mend why.
    """
    saved = versions_of(store, used.endpoint_id)
    if not scoring.completed_at:
        return next(iter(saved), used)
    now = next((each.endpoint for each in saved if each.endpoint.behaviour == used.endpoint.behaviour), used.endpoint)
    price = now.price or used.endpoint.price  # a command may have given it
    return with_saved_limit(store, replace(used, endpoint=replace(now, price=price)))


def with_saved_limit(store: Store, used: Version) -> Version:
    """A rate limit is the server's, so it is the one saved last for that address, in whichever version."""
    now = next((each for each in versions_of(store, used.endpoint_id) if each.endpoint.url == used.endpoint.url), used)
    return replace(used, endpoint=replace(used.endpoint, concurrency=now.endpoint.concurrency))


def judge_limit_of(store: Store, task: Task, judge: Version) -> int | None:
    """The task's limit on calls to `judge`. It was given for the last model, and yields to a lower one saved since."""
    last = next((each.judge for each in scorings_of(store, task.id) if each.judge.is_model), judge)
    own, saved = task.judge_concurrency, judge.endpoint.concurrency
    if judge.is_model and judge.endpoint_id != last.endpoint_id:
        return None
    return min(own, saved) if own and saved and saved != last.endpoint.concurrency else own


def check_limits(
    parties: Parties, concurrency: int | None, judge_concurrency: int | None, max_cost: float | None
) -> None:
    if any(limit is not None and not 1 <= limit <= MOST_CONCURRENCY for limit in (concurrency, judge_concurrency)):
        raise UserError("Concurrency must be from 1 to {most}.", most=MOST_CONCURRENCY)
    if max_cost is None:
        return
    if not 0 < max_cost < math.inf:
        raise UserError("The spending cap must be above 0.")
    # A team's own bot often costs it nothing by the token, so the bot needs a price only where no model has one.
    needed = [version for party, version in parties.items() if party != "bot" or len(parties) == 1]
    if unpriced := next((version for version in needed if version.endpoint.price is None), None):
        raise UserError("A spending cap needs the price of “{name}”.", name=unpriced.name)


def _set_to_fill(store: Store, business: Business) -> int:
    if not business.name:
        raise UserError("Describe the bot's business.")
    if not 1 <= business.sessions <= MOST_DRAWN:
        raise UserError("The number of sessions must be from 1 to {most}.", most=MOST_DRAWN)
    return create_set(store, free_name(store, sets, business.name), business.description)


def check_method(rule: RuleVersion, judge: Version) -> None:
    if not judge.is_model and any(parse(check).type == "llm-rubric" for check in rule.criteria.checks):
        raise UserError("The check llm-rubric needs a judge model.")


def _check(plan: Plan) -> None:
    check_method(plan.rule, plan.judge)
    check_limits(plan.parties, plan.concurrency, plan.judge_concurrency, plan.max_cost)
    if not 1 <= plan.repeats <= MOST_REPEATS:
        raise UserError("The tries of each case must be from 1 to {most}.", most=MOST_REPEATS)
    if plan.repeats > 1 and plan.type == "recorded":
        raise UserError("Historical replies are the same on every try, so they cannot be repeated.")
    if plan.business and plan.tag is not None:
        raise UserError("A tag needs a test set.")
    if plan.type != "recorded" and plan.bot is None:
        raise UserError("Choose the bot to test.")
    if plan.type == "simulation" and not plan.judge.is_model:
        raise UserError(
            "AI simulation needs a judge model: the key-content judge can neither play a user nor score one."
        )
    if plan.business and plan.type != "simulation":
        raise UserError("Only AI simulation can run without a test set.")
    if not 1 <= plan.max_turns <= MOST_TURNS:
        raise UserError("The turn limit must be from 1 to {most}.", most=MOST_TURNS)


def check_plan(store: Store, plan: Plan) -> None:
    _check(plan)
    size = size_of(store, plan)
    if not size.sessions and plan.tag is not None and plan.tag not in tags_of(store, plan.set_id or 0):
        raise UserError("No case of the test set has the tag “{tag}”.", tag=plan.tag)
    if not size.sessions and plan.scope != "below_two" and plan.tag is None:
        if plan.type == "simulation":
            raise UserError("The test set has no enabled scenarios to simulate.")
        if size_of(store, replace(plan, type="simulation")).sessions:
            raise UserError("The test set has only scenarios, which need AI simulation (--simulate).")
    if not size.sessions:
        raise UserError("The test set has no enabled cases for this task.")
    if plan.type == "recorded" and not size.with_history:
        raise UserError("The test set has no historical replies to score.")
