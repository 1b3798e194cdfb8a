"""From what someone asks for to a plan, with every default, and from a task back to what would run it again."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from turnscore.core.actions.references import reference_to, rule_of, version_of
from turnscore.core.calls.settings import tidy_endpoint
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.functions.caller import current_caller
from turnscore.core.functions.naming import is_code_check
from turnscore.core.judging.checks import canonical
from turnscore.core.logs import scoring as log_scoring
from turnscore.core.logs.intake import log_of
from turnscore.core.store import rules
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import versions_of
from turnscore.core.store.planning import count_sessions
from turnscore.core.store.sets import get_set
from turnscore.core.store.tasks import get_scoring
from turnscore.core.tasks.choosing import starter_rule
from turnscore.core.tasks.planning import STORED_FIELDS, judge_limit_of, model_to_reuse, task_name
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import Business, Plan
from turnscore.core.values.records import RuleVersion, Task, Version
from turnscore.core.values.specs import Spec, latest


def plan_of(store: Store, spec: Spec) -> Plan:
    """It stores nothing, and refuses a spec that names what has been deleted."""
    source = _source_name(store, spec)
    bot = version_of(store, "bot", spec.bot) if spec.bot else None
    judge = version_of(store, "judge", spec.judge) if spec.judge else default_judge(store)
    current_caller().require(bot, spec.checks)
    return Plan(
        **{name: getattr(spec, name) for name in STORED_FIELDS},
        name=spec.name or (source and task_name(source, bot)),
        business=spec.business,
        revision=spec.revision,
        off_trend=spec.off_trend,
        bot=bot,
        judge=judge,
        rule=_rule(store, spec).with_checks(added_checks(spec.checks)),
        simulator=_simulator(store, spec, judge),
        scope="trial" if spec.trial else "below_two" if spec.below_two_in else "all",
        earlier_scoring_id=spec.below_two_in,
    )


def added_checks(lines: Iterable[str]) -> tuple[str, ...]:
    """In their stored spelling. Only a run can add a function, which no file or rule may name."""
    spelt = ([line] if is_code_check(line) else canonical([line]) for line in lines)
    return tuple(dict.fromkeys(check for each in spelt for check in each))


def _source_name(store: Store, spec: Spec) -> str:
    """Empty for a log, whose task is named for the days that it draws from."""
    if spec.log_id is not None:
        return ""
    if spec.business:
        return spec.business.name
    if case_set := get_set(store, spec.set_id):
        return case_set.name
    raise UserError("Its test set has been deleted, so it cannot run again.")


def _rule(store: Store, spec: Spec) -> RuleVersion:
    if spec.rule:
        return rule_of(store, spec.rule)
    if spec.log_id is not None:
        return log_scoring.usual_rule(store, log_of(store, spec.log_id))
    return starter_rule(store, spec.set_id, spec.business)


def _simulator(store: Store, spec: Spec, judge: Version) -> Version | None:
    """Another model keeps the saved one's ID, and so finds its key. It does not keep its parameters or its price."""
    saved = version_of(store, "simulator", spec.simulator) if spec.simulator else None
    host, model = saved or judge, (spec.simulator_model or "").strip()
    if not host.is_model or model in ("", host.endpoint.model):
        return saved
    endpoint = tidy_endpoint(replace(host.endpoint, model=model, parameters={}, price=None))
    return replace(host, name=endpoint.model, number=1, endpoint=endpoint)


def simulated_by(store: Store, spec: Spec, simulator: Version | None) -> Spec:
    """The simulator is a saved model, or another one at a saved model's address."""
    if simulator is None:
        return spec
    saved = versions_of(store, simulator.endpoint_id)
    if any(each.endpoint.behaviour == simulator.endpoint.behaviour for each in saved):
        return replace(spec, simulator=reference_to(store, simulator))
    host = next((each for each in saved if each.endpoint.url == simulator.endpoint.url), simulator)
    return replace(spec, simulator=reference_to(store, host), simulator_model=simulator.endpoint.model)


def for_bots(store: Store, spec: Spec, bots: Sequence[Version]) -> list[Spec]:
    """A spec for each version. Where they share a name, each adds its bot's."""
    if spec.business and len(bots) > 1:  # each task would draw up scenarios of its own
        raise UserError("Choose one bot version. Run again then plays the same scenarios on the others.")
    names = [task_name(spec.name, bot) if spec.name and len(bots) > 1 else spec.name for bot in bots]
    return [replace(spec, bot=reference_to(store, bot), name=name) for bot, name in zip(bots, names, strict=True)]


def plan_like(store: Store, task: Task) -> Plan:
    """The task's settings on its set's present cases, with the latest versions of its bot and rule.

    A form starts from it, so a bot or model that has been deleted stays, as the task's copy.
    """
    scoring, case_set = get_scoring(store, task.scoring_id), get_set(store, task.set_id)
    judge = model_to_reuse(store, scoring, scoring.judge)
    rule = next(iter(rules.versions_of(store, scoring.rule.rule_id)), scoring.rule)
    undrawn = task.business and not (case_set and case_set.scenarios)
    return Plan(
        **{name: getattr(task, name) for name in STORED_FIELDS if name != "judge_concurrency"},
        judge_concurrency=judge_limit_of(store, task, judge),
        name=task.name,
        business=Business(task.business, count_sessions(store, task.id) // task.repeats) if undrawn else None,
        bot=task.bot and next(iter(versions_of(store, task.bot.endpoint_id)), task.bot),
        rule=rule.with_checks(scoring.rule.added_checks),
        judge=judge,
        simulator=task.simulator and model_to_reuse(store, scoring, task.simulator),
    )


def spec_of(store: Store, task: Task) -> Spec:
    """What runs the task again. It follows new versions of the bot and the rule, and keeps the judge's."""
    like = plan_like(store, task)
    spec = Spec(
        **{name: getattr(like, name) for name in STORED_FIELDS},
        business=like.business,
        log_id=task.log_bot_id,
        bot=latest(like.bot) if like.bot else None,
        judge=reference_to(store, like.judge),
        rule=latest(like.rule),
        checks=like.rule.added_checks,
    )
    return simulated_by(store, spec, None if like.simulator == like.judge else like.simulator)
