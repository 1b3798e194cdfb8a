"""A schedule in words, alike on its page and in a terminal."""

from collections.abc import Iterator

from turnscore.core.analysis.summary import KEY_CONTENT
from turnscore.core.judging.checks import label
from turnscore.core.schedules.alerts import TITLES
from turnscore.core.schedules.timing import daily_or_weekly
from turnscore.core.store import endpoints, rules
from turnscore.core.store.database import Store
from turnscore.core.store.logs import get_log
from turnscore.core.store.sets import get_set
from turnscore.core.values.forecasts import DEFAULT_SAMPLE
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.values.schedules import Schedule
from turnscore.core.values.specs import Reference, Spec

RESULTS = {
    "passed": Message("Passed"),
    "stopped": Message("Stopped"),
    "nothing_new": Message("Nothing new"),
} | TITLES
ROLES = {
    "bot": Message("Bot"),
    "against": Message("Held against"),
    "simulator": Message("Simulated user"),
    "judge": Message("Judge"),
    "rule": Message("Rule"),
}
DAYS = (
    Message("Sunday"),
    Message("Monday"),
    Message("Tuesday"),
    Message("Wednesday"),
    Message("Thursday"),
    Message("Friday"),
    Message("Saturday"),
)
DELETED = Message("deleted")


def times_of(cron: str) -> Message:
    if not (plain := daily_or_weekly(cron)):
        return Message("Cron {cron}", cron=cron)
    weekday, at = plain
    return Message("{day} {time:%H:%M}", day=Message("Every day") if weekday is None else DAYS[weekday], time=at)


def plan_terms(store: Store, schedule: Schedule) -> Iterator[Message]:
    """What each run does, and what it has to meet."""
    plan = schedule.plan
    yield source_label(store, plan)
    if plan.tag is not None:
        yield Message("Tagged “{tag}”", tag=plan.tag)
    if plan.is_forecast:
        yield Message("A forecast on {n:,} of the last seven days' conversations", n=plan.sample or DEFAULT_SAMPLE)
        yield from (Message("Only {label}", label=each) for each in plan.where)
    elif plan.sample:
        yield Message("Sample a day: {n:,}", n=plan.sample)
    if plan.log_id is None and plan.type != "replay":
        yield Message("Recorded") if plan.type == "recorded" else Message("AI simulation")
    for role, title in ROLES.items():
        if reference := getattr(plan, role):
            yield _term(title, reference_label(store, role, reference))
    yield from map(label, plan.checks)
    if plan.repeats > 1:
        yield _term(Message("Tries of each case"), plan.repeats)
    if plan.max_cost is not None:
        yield _term(Message("Spending cap"), f"{plan.max_cost:g}")
    yield from _gate_terms(schedule.gates)


def _gate_terms(gates: Gates) -> Iterator[Message]:
    if gates.min_usable is not None:
        yield Message("At least {rate:g}% usable", rate=100 * gates.min_usable)
    if gates.max_missing:
        yield _term(Message("Most sessions without a score"), gates.max_missing)
    if gates.max_failed_checks:
        yield _term(Message("Most failed checks"), gates.max_failed_checks)


def reference_label(store: Store, role: str, reference: Reference) -> Message:
    if reference.id == KEY_CONTENT_JUDGE.endpoint_id:
        return KEY_CONTENT
    name = name_of(store, role, reference)
    version = f"v{reference.number}" if reference.number else Message("latest version")
    return Message("{name} ({version})", name=name or reference.name, version=version if name else DELETED)


def name_of(store: Store, role: str, reference: Reference) -> str | None:
    """Today's name, or None once it has been deleted."""
    versions = (rules if role == "rule" else endpoints).versions_of(store, reference.id)
    return versions[0].name if versions else None


def source_label(store: Store, plan: Spec) -> Message:
    if plan.log_id is not None:
        log = get_log(store, plan.log_id)
        return _term(Message("Live traffic"), log.name if log else DELETED)
    source = plan.business or get_set(store, plan.set_id)
    return _term(Message("Test set"), source.name if source else DELETED)


def _term(title: Message, value: object) -> Message:
    return Message("{party}: {cause}", party=title, cause=value)
