"""Setting up a task, anew or from an earlier one."""

import streamlit as st
from msgspec.structs import replace

from turnscore.core.actions import running
from turnscore.core.actions.references import reference_to
from turnscore.core.actions.specs import for_bots, plan_like, plan_of, simulated_by
from turnscore.core.judging.checks import label
from turnscore.core.store.sets import CaseSet
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.tasks.planning import check_plan
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import (
    DEFAULT_CONCURRENCY,
    DEFAULT_TURNS,
    MOST_CONCURRENCY,
    MOST_REPEATS,
    MOST_TURNS,
    TRIAL_CASES,
    Business,
    Plan,
    calls_at_once,
)
from turnscore.core.values.records import Task, Version
from turnscore.core.values.specs import Spec, pinned
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.tasks.material import pick_material, pick_tag
from turnscore.pages.tasks.new_estimate import show_estimate
from turnscore.pages.tasks.participants import pick_bots, pick_simulator, pick_task_judge, pick_usual_rule
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import explained, heading, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import identity
from turnscore.pages.widgets.task_actions import ask_cap, why_not_from_here
from turnscore.pages.widgets.text import t, t_plain


def show() -> None:
    earlier = get_task(shared_store(), url.number("again")) if url.number("again") else None
    heading(t("Run “{name}” again", name=earlier.name) if earlier else t("New task"))
    if earlier and (why := why_not_from_here(earlier.bot, get_scoring(shared_store(), earlier.scoring_id))):
        st.info(why)
        return
    form, specs, plans, changed = f"new-task-{url.number('again')}", list[Spec](), list[Plan](), False
    left, right = st.columns([3, 2], gap="large")
    with left, explained():
        like = plan_like(shared_store(), earlier) if earlier else None
        hint = t_plain("By default, the test set and the bot version")
        name = fields.kept(st.text_input, t("Name"), "", f"{form}-name", placeholder=hint, max_chars=80)
        specs, changed = _form(form, name, earlier, like)
        plans = [plan_of(shared_store(), spec) for spec in specs]
    if plans:
        with right, st.container(border=True):
            show_estimate(plans)
            with explained():
                check_plan(shared_store(), plans[0])
                _buttons(form, specs, changed)


def _form(form: str, name: str, earlier: Task | None, like: Plan | None) -> tuple[list[Spec], bool]:
    """A spec for each bot version chosen, and whether their cases have changed since the form was last drawn."""
    kind, material = pick_material(form, earlier, like)
    if material is None:
        return [], False
    tag = pick_tag(material, like) if isinstance(material, CaseSet) else None
    bots = [] if kind == "recorded" else pick_bots(material, like)
    left, right = st.columns(2)
    with left:
        rule = pick_usual_rule(material, like)
    with right:
        judge = pick_task_judge(kind, material, like)
    for check in rule.added_checks:
        st.caption(t("Also checked, as before: {check}", check=label(check)))
    store, checks = shared_store(), rule.added_checks
    spec = Spec(name=name, type=kind, tag=tag, rule=pinned(rule), checks=checks, judge=reference_to(store, judge))
    spec = replace(spec, business=material) if isinstance(material, Business) else replace(spec, set_id=material.id)
    if kind == "simulation":
        spec = simulated_by(store, spec, pick_simulator(like))
    if (
        earlier
        and not spec.business
        and fields.kept(st.toggle, t("Only the cases that scored below 2"), False, f"{form}-low")
    ):
        spec = replace(spec, below_two_in=earlier.scoring_id)
    limited = _with_numbers(form, spec, judge, like)
    if limited is None:
        return [], False
    return [limited] if kind == "recorded" else for_bots(store, limited, bots), _changed(material)


def _with_numbers(form: str, spec: Spec, judge: Version, like: Plan | None) -> Spec | None:
    """None while a number is out of range."""
    numbers: dict[str, float | None] = {}

    def ask(field: str, text: str, most: int, start: int, key: str = "", about: str | None = None) -> None:
        numbers[field] = fields.number(text, 1, most, start, f"{form}-{field}-{key}", width=150, help=about)

    before = like or spec
    with row(vertical_alignment="top"):
        if spec.type == "simulation":
            ask("max_turns", t("Turn limit"), MOST_TURNS, like.max_turns if like else DEFAULT_TURNS)
        if spec.type != "recorded":
            about = t("Play each case several times, to see whether the bot answers well every time.")
            ask("repeats", t("Tries of each case"), MOST_REPEATS, before.repeats, about=about)
            ask("concurrency", t("Sessions at once"), MOST_CONCURRENCY, before.concurrency or DEFAULT_CONCURRENCY)
        if judge.is_model:
            own = like.judge_concurrency if like and like.judge.endpoint_id == judge.endpoint_id else None
            start = calls_at_once(judge, before.concurrency, own)
            ask("judge_concurrency", t("Judge calls at once"), MOST_CONCURRENCY, start, identity(judge))
    if fields.kept(st.toggle, t("Stop at a spending cap"), before.max_cost is not None, f"{form}-capped"):
        numbers["max_cost"] = ask_cap(before.max_cost, f"{form}-cap")
    return None if None in numbers.values() else replace(spec, **numbers)


def _changed(material: CaseSet | Business) -> bool:
    if isinstance(material, Business):
        return False
    key = f"shown-set-{material.id}"
    shown, url.visit()[key] = url.visit().get(key, material.updated_at), material.updated_at
    return bool(shown != material.updated_at)


def _buttons(form: str, specs: list[Spec], changed: bool) -> None:
    with row():
        now = st.button(t("Start now"), type="primary", icon=":material/play_arrow:")
        later = st.button(t("Start later"))
        trial = not specs[0].business and st.button(t("Try {n} {n:case|cases} first", n=TRIAL_CASES))
    if now or later or trial:
        if changed:
            raise UserError("The test set has just been changed. Check what the task will do, and start it again.")
        task_ids = once(running.run, shared_store(), [replace(spec, trial=trial) for spec in specs], start=not later)
        fields.forget(form)
        if len(task_ids) == 1:
            routes.go("task", id=task_ids[0])
        routes.go("tasks")
