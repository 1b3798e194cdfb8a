"""The fields of a schedule's plan. What has been deleted stays on show, so that nothing takes its place unasked."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from msgspec.structs import replace

from turnscore.core.endpoints.profiles import default_judge, reachable_bots
from turnscore.core.schedules.editing import DEFAULT_SAMPLE, MOST_SAMPLE
from turnscore.core.schedules.wording import ROLES, reference_label, source_label
from turnscore.core.store import endpoints, rules
from turnscore.core.store.cases import tags_of
from turnscore.core.store.database import Store
from turnscore.core.store.logs import list_logs
from turnscore.core.store.sets import list_sets
from turnscore.core.values import forecasts
from turnscore.core.values.i18n import Message
from turnscore.core.values.plans import MOST_CONCURRENCY, MOST_REPEATS, MOST_TURNS
from turnscore.core.values.records import KEY_CONTENT_JUDGE, RuleVersion, TaskType, Version
from turnscore.core.values.specs import Reference, Spec, latest, pinned
from turnscore.core.workspace import default_rule
from turnscore.pages import routes
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.pickers import pick
from turnscore.pages.widgets.task_actions import ask_cap
from turnscore.pages.widgets.task_card import TYPES
from turnscore.pages.widgets.text import language, say, t, t_plain

ON_A_LOG: dict[TaskType, Message] = {"recorded": Message("Score conversations"), "replay": Message("Forecast")}


def ask_plan(store: Store, start: Spec, form: str) -> Spec | None:
    """None while it is incomplete."""
    if (plan := _ask_source(store, start, form)) is None:
        return None
    plan = _ask_parties(store, plan, form)
    numbers: dict[str, float | None] = {}
    if plan.is_forecast:
        plan = _ask_forecast(store, plan, start, form)
        label, usual = t("Conversations to replay"), (start.is_forecast and start.sample) or forecasts.DEFAULT_SAMPLE
        numbers["sample"] = fields.number(label, 1, forecasts.MOST_SAMPLE, usual, f"{form}-replayed", width=240)
    elif plan.log_id:
        st.caption(t("Each run scores the whole days that are new in this log."))
        if fields.kept(st.toggle, t("Score a sample"), bool(start.sample or not start.log_id), f"{form}-sampled"):
            label, usual = t("Conversations to score a day"), start.sample or DEFAULT_SAMPLE
            numbers["sample"] = fields.number(label, 1, MOST_SAMPLE, usual, f"{form}-sample", width=240)
    with st.expander(t("Advanced")):
        plan = _ask_details(store, plan, form)
        with row(vertical_alignment="top"):
            if plan.type == "simulation":
                numbers["max_turns"] = fields.number(t("Turn limit"), 1, MOST_TURNS, start.max_turns, f"{form}-turns")
            if plan.type != "recorded" and not plan.log_id:
                label = t("Tries of each case")
                numbers["repeats"] = fields.number(label, 1, MOST_REPEATS, start.repeats, f"{form}-repeats")
            for name, label in (
                ("concurrency", t("Sessions at once")),
                ("judge_concurrency", t("Judge calls at once")),
            ):
                own, about = getattr(start, name) or 0, t("0 is the usual limit.")
                numbers[name] = fields.number(label, 0, MOST_CONCURRENCY, own, f"{form}-{name}", help=about)
        if fields.kept(st.toggle, t("Stop at a spending cap"), start.max_cost is not None, f"{form}-capped"):
            numbers["max_cost"] = ask_cap(start.max_cost, f"{form}-cap")
    if None in numbers.values():
        return None
    unless_asked: dict[str, Any] = {"sample": None, "repeats": 1, "max_cost": None}
    return replace(plan, **unless_asked | {name: number or None for name, number in numbers.items()})


def _ask_source(store: Store, start: Spec, form: str) -> Spec | None:
    own = replace(Spec(), set_id=start.set_id, log_id=start.log_id, business=start.business)
    sources = [Spec(set_id=each.id) for each in list_sets(store)] + [
        Spec(log_id=each.bot_id) for each in list_logs(store)
    ]
    sources = sources if own == Spec() or own in sources else [own, *sources]
    if not sources:
        st.info(t("A schedule runs a test set or scores live traffic, so add one of them first."))
        routes.link("sets", t("Test sets"), "arrow_forward")
        return None
    labels = {each: source_label(store, each).text(language()) for each in sources}
    left, right = st.columns([2, 1])
    with left:
        chosen = pick(t("What to score"), sources, labels.__getitem__, own, f"{form}-source")
    plan = replace(start, set_id=chosen.set_id, log_id=chosen.log_id, business=chosen.business)
    types, key = (ON_A_LOG, f"{form}-use") if plan.log_id else (TYPES, f"{form}-type")
    usual = "recorded" if plan.log_id and not start.is_forecast else start.type
    with right:
        kind = pick(t("Type"), list(types), lambda each: types[each].text(language()), usual, key)
    goes_on = kind == "replay" and plan.log_id and plan.log_id == start.log_id
    return replace(plan, type=kind) if goes_on else replace(plan, type=kind, against=None, where=(), test_system=False)


def _ask_forecast(store: Store, plan: Spec, start: Spec, form: str) -> Spec:
    st.caption(t("Each run replays a sample of the last seven whole days on the bot."))
    offered = [*map(pinned, endpoints.list_versions(store, "bot")), *filter(None, [plan.against])]
    by_token: dict[str, Reference | None] = {"": None, **{_token(each): each for each in offered}}

    def name(token: str) -> str:
        bot = by_token[token]
        return (
            t_plain("A replay of {bot}", bot=reference_label(store, "bot", bot))
            if bot
            else t_plain("What the live bot said")
        )

    chosen = pick(
        t("Hold it against"), list(by_token), name, _token(plan.against) if plan.against else "", f"{form}-against"
    )
    about = t("A replay makes a bot run its own tools again. Where it would, the forecast does not start without this.")
    # What was confirmed of one bot does not hold for another.
    held = plan.test_system and (plan.bot, by_token[chosen]) == (start.bot, start.against)
    key = f"{form}-acts-{plan.bot and _token(plan.bot)}-{chosen}"
    confirmed = fields.kept(st.checkbox, t("It is a test system, so it may act"), held, key, help=about)
    return replace(plan, against=by_token[chosen], test_system=confirmed)


def _ask_parties(store: Store, plan: Spec, form: str) -> Spec:
    def choose(role: str, start: Reference | None, versions: Sequence[Version | RuleVersion]) -> Reference | None:
        references = (each for version in versions for each in (latest(version), pinned(version)))
        by_token = {_token(each): each for each in (*references, *([start] if start else []))}
        labels = {token: reference_label(store, role, each).text(language()) for token, each in by_token.items()}
        if not labels:
            routes.link("bots", t("There is no published bot yet. Add one first."), "arrow_forward")
            return None
        first = _token(start) if start else None
        return by_token[pick(say(ROLES[role]), list(labels), labels.__getitem__, first, f"{form}-{role}")]

    bot = None if plan.type == "recorded" else choose("bot", plan.bot, reachable_bots(store))
    left, right = st.columns(2)
    with left:
        rule = choose("rule", plan.rule or latest(default_rule(store, language())), rules.list_versions(store))
    models = endpoints.list_versions(store, "judge")
    with right:
        judge = choose("judge", plan.judge or pinned(default_judge(store)), [KEY_CONTENT_JUDGE, *models])
    if plan.type != "simulation":
        plan = replace(plan, simulator=None, simulator_model=None)
    elif plan.simulator:
        plan = replace(plan, simulator=choose("simulator", plan.simulator, models))
    return replace(plan, bot=bot, rule=rule, judge=judge)


def _token(reference: Reference) -> str:
    """The key-content judge has no versions to tell apart."""
    return f"{reference.id}.{reference.number}" if reference.id else "0"


def _ask_details(store: Store, plan: Spec, form: str) -> Spec:
    tag = ""
    if plan.set_id:
        tags = list(dict.fromkeys(["", plan.tag or "", *tags_of(store, plan.set_id)]))
        labels = {each: t_plain("Tagged “{tag}”", tag=each) if each else t_plain("All") for each in tags}
        tag = pick(t("Cases to run"), tags, labels.__getitem__, plan.tag or "", f"{form}-tag-{plan.set_id}")
    label = t("Checks beside the rule's, one a line")
    checks = fields.kept(st.text_area, label, "\n".join(plan.checks), f"{form}-checks", placeholder="latency: 3000")
    return replace(plan, tag=tag or None, checks=tuple(checks.splitlines()))
