"""The buttons of a task, in the list and on its own page."""

import math
from collections.abc import Callable, Sequence

import streamlit as st

from turnscore.core.actions import rescoring
from turnscore.core.actions.references import reference_to
from turnscore.core.analysis.figures import Figures
from turnscore.core.analysis.formats import money
from turnscore.core.functions.naming import functions_in
from turnscore.core.store import rules
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.sets import get_set
from turnscore.core.store.tasks import current_scorings
from turnscore.core.tasks import control
from turnscore.core.tasks.planning import model_to_reuse
from turnscore.core.tasks.rescoring import why_unfinished
from turnscore.core.values.failures import Cause
from turnscore.core.values.plans import Limits
from turnscore.core.values.records import KEY_CONTENT_JUDGE, RuleVersion, Scoring, Task, Version
from turnscore.core.values.specs import pinned
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import confirm_delete, explained, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import (
    judge_label,
    pick_exactly,
    pick_many,
    pick_rule,
    task_labels,
    warn_of_live_history,
)
from turnscore.pages.widgets.text import escape, say, t, t_plain


def task_actions(task: Task, scoring: Scoring, figures: Figures) -> None:
    store = shared_store()
    needs_code = why_not_from_here(task.bot, scoring)

    def pressed(label: str, icon: str, off: str | None = None) -> bool:
        """`off` is why it cannot be pressed."""
        key = f"{icon}-{task.id}"
        return st.button(label, icon=f":material/{icon}:", key=key, size="small", disabled=bool(off), help=off)

    if control.work_on(store, task.id):
        if pressed(t("Stop"), "stop"):
            control.stop(store, task.id)
            st.rerun()
    else:
        label = {"ready": t("Start"), "done": t("Retry failed")}.get(task.status, t("Resume"))
        if (task.status != "done" or figures.missing) and pressed(label, "play_arrow", needs_code):
            _go_on(control.start, scoring)
        if figures.test_success_rate and pressed(t("Re-score"), "grading", why_not_from_here(None, scoring)):
            offer_rescore([task])
    if (
        task.status != "ready"
        and task.scope not in ("log", "forecast")
        and pressed(t("Run again"), "replay", needs_code)
    ):
        if task.business or get_set(store, task.set_id):
            routes.go("new_task", again=task.id)
        st.toast(t("Its test set has been deleted, so it cannot run again."))
    if task.business and get_set(store, task.set_id) and pressed(t("Saved scenarios"), "dataset"):
        routes.go("set", id=task.set_id)
    if pressed(t("Delete"), "delete"):
        what = t(
            "“{name}” goes, with its {n:,} {n:session and its|sessions and their} scores and verifications.",
            name=task.name,
            n=figures.total,
        )
        also = t("The forecast goes too, with its other side.") if task.scope == "forecast" else ""
        confirm_delete(f"{what} {also}".strip(), lambda: _delete(task))


def why_not_from_here(bot: Version | None, scoring: Scoring) -> str | None:
    if not (names := functions_in(bot, scoring.rule.added_checks)):
        return None
    return t(
        "This task calls Python code ({names}), which runs only in the process of whoever names it. To resume it or "
        "run it again, use Python or the command line.",
        names=", ".join(names),
    )


def ask_cap(start: float | None, key: str) -> float | None:
    about = t("In the currency of your prices. The task stops there, and can be resumed with a higher cap.")
    return fields.number(t("Spending cap"), 0.000001, None, start or 1.0, key, width=200, help=about)


def say_spent(scoring: Scoring) -> None:
    if (spent := control.spent_of_cap(shared_store(), scoring)) is not None:
        st.caption(t("Spent {spent} of the spending cap of {cap}.", spent=money(spent), cap=money(scoring.max_cost)))


def _go_on(start: Callable[..., object], scoring: Scoring) -> None:
    """What its spending cap stopped needs a higher one first, or none, or a corrected price."""
    key = f"cap-{scoring.task_id}"

    def resume(limits: Limits) -> None:
        with explained():
            start(shared_store(), scoring.task_id, limits=limits)
            fields.forget(key)
            st.rerun()

    @st.dialog(t("Raise the spending cap"))
    def dialog() -> None:
        say_spent(scoring)
        raised = ask_cap(scoring.max_cost and 2 * scoring.max_cost, key)
        st.caption(t("If a price is wrong, correct it on the page of the bot or model first. Resume takes it up."))
        with row():
            capped, lifted = st.button(t("Resume"), type="primary"), st.button(t("Resume with no cap"))
        if lifted:
            resume({"max_cost": math.inf})
        elif capped and raised:
            resume({"max_cost": raised})

    if scoring.failure and scoring.failure.cause is Cause.SPENDING_CAP:
        dialog()
    else:
        resume({})


def show_ended_rescore(task: Task, rescore: Scoring) -> None:
    store = shared_store()
    st.warning(say(why_unfinished(store, task, rescore)))
    if not rescore.for_comparison:
        warn_of_live_history([task])
    with row(gap="xsmall"):
        retry, accept, discard = (
            offered and st.button(text, key=f"{name}-rescore-{rescore.id}", size="small")
            for name, text, offered in (
                ("retry", t("Retry the re-score"), True),
                ("accept", t("Use it anyway"), not rescore.for_comparison),
                ("discard", t("Discard it"), True),
            )
        )
    if retry:
        _go_on(control.retry_rescore, rescore)
    elif accept:
        with explained():
            control.accept_rescore(store, task.id)
            st.rerun()
    elif discard:
        what = t("The re-score by {judge} goes, with the verdicts that it has.", judge=judge_label(rescore.judge))
        also = t("The forecast goes too, with its other side.") if task.scope == "forecast" else ""
        confirm_delete(f"{what} {also}".strip(), lambda: control.discard_rescore(store, task.id))


def offer_rescore(
    tasks: Sequence[Task], rule: RuleVersion | None = None, judge: Version | None = None, for_comparison: bool = False
) -> None:
    """Opens a dialog that starts from `rule`, or the latest version of the first task's.

    Each task keeps its judge, unless `judge` or the user names another.
    """
    store = shared_store()
    scorings, labels = current_scorings(store, tasks), task_labels(tasks)
    own = {task_id: model_to_reuse(store, scoring, scoring.judge) for task_id, scoring in scorings.items()}
    first = scorings[tasks[0].id].rule
    start_rule = rule or next(iter(rules.versions_of(store, first.rule_id)), first)
    key = f"rescore-{sorted(scorings)}-{start_rule.id}-{judge and judge.label}"

    def start(chosen: Sequence[Task], by: RuleVersion, other: Version | None) -> None:
        methods = {
            task.id: rescoring.Method(pinned(by), reference_to(store, other or own[task.id]), by.added_checks or None)
            for task in chosen
        }
        rescoring.rescore_each(store, methods, for_comparison)

    @st.dialog(t("Re-score"))
    def dialog() -> None:
        st.caption(
            t("No bot is called. The new scoring is for this comparison, and each task keeps its present figures.")
            if for_comparison
            else t(
                "No bot is called. Verifications and earlier scorings are kept, and the present figures stand until "
                "the new scoring is complete."
            )
        )
        with explained():
            chosen = pick_many(t("Tasks"), tasks, lambda task: labels[task.id], tasks, key) if tasks[1:] else tasks
            by = pick_rule(start_rule, key)
            judges: list[Version | None] = [KEY_CONTENT_JUDGE, *list_versions(store, "judge")]
            offered, initial = ([None, *judges], judge) if tasks[1:] else (judges, judge or own[tasks[0].id])
            other = pick_exactly(t("Judge"), offered, _judge_choice, initial, f"judge-{key}")
            for task in chosen if tasks[1:] else ():
                st.caption(f"{escape(task.name)} → {escape(judge_label(other or own[task.id]))}")
            if not for_comparison:
                warn_of_live_history(chosen)
            if st.button(t("Start re-scoring"), type="primary", disabled=not chosen):
                once(start, chosen, start_rule if by.id == start_rule.id else by, other)
                st.rerun()

    dialog()


def _judge_choice(judge: Version | None) -> str:
    return judge_label(judge) if judge else t_plain("Each task's own judge")


def _delete(task: Task) -> None:
    control.delete(shared_store(), task.id)
    if url.number("id") == task.id:  # in the list, its search and page stay
        routes.go("tasks")
