"""Setting up a task, anew or from an earlier one."""

from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from core.judging.usual_rule import usual_rule
from core.store.judging import rules
from core.store.names import LONGEST_NAME
from core.store.running.planning import DEFAULT_CONCURRENCY, MOST_CONCURRENCY, Business, Plan
from core.store.running.records import Scoring, Task, Version
from core.store.running.scorings import get_scoring
from core.store.running.tasks import get_task
from core.workspace import default_judge, shared_store
from pages.new_task_parts.cast import pick_bots, pick_max_turns, pick_model_judge, pick_simulator
from pages.new_task_parts.launch import show_buttons, show_forecast
from pages.new_task_parts.material import pick_material
from pages.widgets import url
from pages.widgets.layout import heading
from pages.widgets.pickers import model_after, pick_judge, pick_rule
from pages.widgets.text import language, t, t_plain


def show() -> None:
    store = shared_store()
    earlier = get_task(store, url.number("again")) if url.number("again") else None
    heading(t("Run “{name}” again", name=earlier.name) if earlier else t("New task"))
    form, side = st.columns([3, 2], gap="large")
    with form:
        plans = _form(earlier, get_scoring(store, earlier.scoring_id) if earlier else None)
    if plans:
        with side, st.container(border=True):
            show_forecast(plans)
            show_buttons(plans)


def _form(earlier: Task | None, scoring: Scoring | None) -> list[Plan]:
    """A plan for each bot version chosen."""
    store = shared_store()
    name = st.text_input(t("Name"), placeholder=t_plain("By default, the test set and the bot version"), max_chars=80)
    kind, material = pick_material(earlier)
    if material is None:
        return []
    bots: Sequence[Version | None] = [None] if kind == "recorded" else pick_bots(material, earlier)
    left, right = st.columns(2)
    with left:
        latest = scoring and next(iter(rules.versions_of(store, scoring.rule.rule_id)), scoring.rule)
        set_id = None if isinstance(material, Business) else material.id
        rule = pick_rule(latest or usual_rule(store, set_id, language()))
    with right:
        picker = pick_model_judge if kind == "simulation" else pick_judge
        judge = picker(model_after(scoring, scoring.judge) if scoring else default_judge(store))
    plan = Plan(name=name or material.name[:80], type=kind, rule=rule, judge=judge)
    plan = replace(plan, business=material) if isinstance(material, Business) else replace(plan, set_id=material.id)
    if kind == "simulation":
        with left:
            plan = replace(plan, max_turns=pick_max_turns(earlier))
        with right:
            before = model_after(scoring, earlier.simulator) if earlier and scoring else None
            plan = replace(plan, simulator=pick_simulator(before))
    concurrency = st.number_input(
        t("Sessions at once"), 1, MOST_CONCURRENCY, earlier.concurrency if earlier else DEFAULT_CONCURRENCY, width=200
    )
    plan = replace(plan, concurrency=concurrency)
    if scoring and not plan.business and st.toggle(t("Only the cases that scored below 2")):
        plan = replace(plan, scope="below_two", earlier_scoring_id=scoring.id)
    if name and len(bots) == 1:
        return [replace(plan, bot=bots[0])]
    return [replace(plan, bot=bot, name=f"{plan.name} · {bot.label}"[:LONGEST_NAME]) if bot else plan for bot in bots]
