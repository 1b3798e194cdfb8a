"""Setting up a task, anew or from an earlier one."""

from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from core.running import control
from core.store import endpoints, rules
from core.store.names import LONGEST_NAME
from core.store.planning import DEFAULT_CONCURRENCY, MOST_CONCURRENCY, TRIAL_CASES, Plan, size_of
from core.store.records import Scoring, Task, TaskType, Version
from core.store.scorings import get_scoring
from core.store.sets import CaseSet, list_sets
from core.store.tasks import get_task
from core.workspace import default_judge, default_rule, shared_store
from pages import routes
from pages.widgets import url
from pages.widgets.layout import explained, heading, row
from pages.widgets.pickers import pick, pick_judge, pick_rule
from pages.widgets.task_card import TYPES
from pages.widgets.text import language, say, t, t_plain

OFFERED: tuple[TaskType, ...] = ("replay", "recorded")


def show() -> None:
    store = shared_store()
    earlier = get_task(store, url.number("again")) if url.number("again") else None
    heading(t("Run “{name}” again", name=earlier.name) if earlier else t("New task"))
    form, side = st.columns([3, 2], gap="large")
    with form:
        plans = _form(earlier, get_scoring(store, earlier.scoring_id) if earlier else None)
    if plans:
        with side, st.container(border=True):
            _forecast(plans)
            _buttons(plans)


def _form(earlier: Task | None, scoring: Scoring | None) -> list[Plan]:
    """A plan for each bot version chosen."""
    store = shared_store()
    name = st.text_input(t("Name"), placeholder=t_plain("By default, the test set and the bot version"), max_chars=80)
    kind = st.segmented_control(
        t("Type"),
        OFFERED,
        default=earlier.type if earlier else "replay",
        required=True,
        format_func=lambda kind: say(TYPES[kind]),
    )
    st.caption(
        {
            "replay": t("Sends each case's questions to the bot, in order."),
            "recorded": t("Scores the historical replies in the test set. No bot is called."),
        }[kind]
    )
    case_set = _pick_set(earlier)
    if case_set is None:
        return []
    bots: Sequence[Version | None] = [None] if kind == "recorded" else _pick_bots(case_set, earlier)
    left, right = st.columns(2)
    with left:
        latest = scoring and next(iter(rules.versions_of(store, scoring.rule.rule_id)), scoring.rule)
        rule = pick_rule(latest or default_rule(store, language()))
    with right:
        judge = pick_judge(scoring.judge if scoring else default_judge(store))
    concurrency = st.number_input(
        t("Sessions at once"), 1, MOST_CONCURRENCY, earlier.concurrency if earlier else DEFAULT_CONCURRENCY, width=200
    )
    plan = Plan(
        name=name or case_set.name[:80], type=kind, set_id=case_set.id, rule=rule, judge=judge, concurrency=concurrency
    )
    if scoring and st.toggle(t("Only the cases that scored below 2")):
        plan = replace(plan, scope="below_two", earlier_scoring_id=scoring.id)
    if name and len(bots) == 1:
        return [replace(plan, bot=bots[0])]
    return [replace(plan, bot=bot, name=f"{plan.name} · {bot.label}"[:LONGEST_NAME]) if bot else plan for bot in bots]


def _pick_set(earlier: Task | None) -> CaseSet | None:
    case_sets = sorted(list_sets(shared_store()), key=lambda each: url.number("bot") not in each.bot_ids)
    if not case_sets:
        routes.link("sets", t("There are no test sets yet. Add one first."), "arrow_forward")
        return None
    wanted = earlier.set_id if earlier else url.number("set")
    return pick(t("Test set"), case_sets, lambda each: each.name, next((s for s in case_sets if s.id == wanted), None))


def _pick_bots(case_set: CaseSet, earlier: Task | None) -> list[Version]:
    """The set's linked bots come first."""
    versions = sorted(
        endpoints.list_versions(shared_store(), "bot"), key=lambda v: v.endpoint_id not in case_set.bot_ids
    )
    if not versions:
        routes.link("bots", t("There is no published bot yet. Add one first."), "arrow_forward")
        return []
    wanted = earlier.bot.endpoint_id if earlier and earlier.bot else url.number("bot")
    default = next((version for version in versions if version.endpoint_id == wanted), versions[0])
    by_label = {version.label: version for version in versions}
    chosen = st.multiselect(
        t("Bot version"),
        list(by_label),
        default.label,
        placeholder=t_plain("Choose the bot to test."),
        help=t("Choose several to start a task for each."),
        select_all=False,
    )
    return [by_label[label] for label in chosen]


def _forecast(plans: list[Plan]) -> None:
    plan, size = plans[0], size_of(shared_store(), plans[0])
    st.subheader(t("What it will do"), anchor=False)
    with row(wrap=False):
        st.metric(t("Sessions"), f"{size.sessions * len(plans):,}")
        st.metric(t("Bot calls"), f"{size.questions * len(plans) if plan.bot else 0:,}")
        st.metric(
            t("Judge calls"),
            f"{size.sessions * len(plans) if plan.judge else 0:,}",
            help=t("One a session. Retries add calls, and reused verdicts save them."),
        )
    if plan.judge is None and (unscorable := size.sessions - size.with_expected):
        st.warning(
            t("{n:,} cases have no expected answer, so the key-content judge will leave them unscored.", n=unscorable)
        )
        routes.link("judges", t("Add a judge model"), "arrow_forward")
    if plan.type == "recorded" and (silent := size.sessions - size.with_history):
        st.warning(t("{n:,} cases have no historical reply, and will count as failed.", n=silent))


def _buttons(plans: list[Plan]) -> None:
    with row():
        now = st.button(t("Start now"), type="primary", icon=":material/play_arrow:")
        later = st.button(t("Start later"))
        trial = st.button(t("Try {n} cases first", n=TRIAL_CASES))
    if now or later or trial:
        with explained():
            task_ids = control.submit(
                shared_store(), [replace(p, scope="trial") if trial else p for p in plans], not later
            )
            if len(task_ids) == 1:
                routes.go("task", id=task_ids[0])
            routes.go("tasks")
