"""What a new task runs on: its type and its cases."""

from typing import NamedTuple

import streamlit as st

from turnscore.core.actions.specs import plan_of
from turnscore.core.endpoints.profiles import reachable_bots
from turnscore.core.store.cases import tags_of
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.planning import size_of
from turnscore.core.store.sets import LONGEST_DESCRIPTION, CaseSet, list_sets
from turnscore.core.values.plans import DEFAULT_DRAWN, MOST_DRAWN, Business, Plan
from turnscore.core.values.records import Task, TaskType
from turnscore.core.values.specs import Spec
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.pickers import pick_exactly
from turnscore.pages.widgets.task_card import TYPES
from turnscore.pages.widgets.text import say, t, t_plain

TYPE_KEY, SOURCE_KEY = "new-task-type", "new-task-source"


class SetName(NamedTuple):
    """A test set, which may have been deleted."""

    id: int
    name: str


def pick_material(form: str, earlier: Task | None, like: Plan | None) -> tuple[TaskType, CaseSet | Business | None]:
    if "set" not in url.visit():  # these two start afresh with the view, as its lists do
        fields.forget(TYPE_KEY)
        fields.forget(SOURCE_KEY)
    found = sorted(list_sets(shared_store()), key=lambda each: url.number("bot") not in each.bot_ids)
    by_id = {each.id: each for each in found}
    wanted = (earlier and earlier.set_id) or url.number("set") or next(iter(by_id), 0)
    current = by_id.get(url.visit().setdefault("set", wanted))
    kind = _pick_type(earlier.type if earlier else _fitting(current, "replay"))
    if kind == "simulation":
        if not list_versions(shared_store(), "judge"):
            st.info(t("AI simulation needs a model, to play the user and to judge. None has been added yet."))
            routes.link("judges", t("Add a judge model"), "arrow_forward")
            return kind, None
        sources = {"set": t("From a test set"), "business": t("Drawn up from a description")}
        usual = "set" if current and current.scenarios else "business"
        source = fields.choice(st.radio, t("Scenarios"), sources, usual, SOURCE_KEY, horizontal=True)
        if source == "business":
            return kind, _describe(form, like.business if like else None, earlier.business if earlier else "")
    if not any(each.scenarios or kind != "simulation" for each in found):
        none = t("No test set has scenarios yet. Add some first.")
        label = none if kind == "simulation" else t("There are no test sets yet. Add one first.")
        routes.link("sets", label, "arrow_forward")
        return kind, None
    offered = {each.id: SetName(each.id, each.name) for each in found}
    start = offered.get(wanted, SetName(wanted, earlier.set_name if earlier else t_plain("Test set")))
    chosen = by_id[pick_exactly(t("Test set"), list(offered.values()), lambda it: it.name, start, "set").id]
    if chosen.id != url.visit()["set"]:
        url.visit()["set"], url.visit()["type"] = chosen.id, _fitting(chosen, kind)
        st.rerun()
    return kind, chosen


def pick_tag(case_set: CaseSet, like: Plan | None) -> str | None:
    tags, start = tags_of(shared_store(), case_set.id), like.tag if like and like.set_id == case_set.id else None
    if not (tags or start):
        return None
    chosen = pick_exactly(
        t("Cases to run"),
        ["", *tags],
        lambda tag: t_plain("Tagged “{tag}”", tag=tag) if tag else t_plain("All"),
        start or "",
        f"tag-{case_set.id}",
    )
    return chosen or None


def _pick_type(default: TaskType) -> TaskType:
    if fitting := url.visit().pop("type", None):  # a newly chosen set can call for another
        fields.forget(TYPE_KEY)
    types = {kind: say(name) for kind, name in TYPES.items()}
    kind = fields.choice(st.segmented_control, t("Type"), types, fitting or default, TYPE_KEY, required=True) or default
    st.caption(
        {
            "replay": t("Sends each case's questions to the bot, in order."),
            "simulation": t(
                "A model plays a user, who stops when satisfied or gives up. Only the judge knows the expected outcome."
            ),
            "recorded": t("Scores the historical replies in the test set. No bot is called."),
        }[kind]
    )
    return kind


def _fitting(case_set: CaseSet | None, otherwise: TaskType) -> TaskType:
    if case_set is None:
        return otherwise
    if 0 < case_set.scenarios == case_set.size:
        return "simulation"
    store = shared_store()
    recorded = plan_of(store, Spec(type="recorded", set_id=case_set.id))
    no_bot = all(version.demo for version in reachable_bots(store))
    return "recorded" if no_bot and size_of(store, recorded).with_history else otherwise


def _describe(form: str, undrawn: Business | None, earlier: str) -> Business | None:
    description = fields.kept(
        st.text_area,
        t("The bot's business"),
        earlier,
        f"{form}-business",
        placeholder=t_plain(
            "What the bot helps with, who its customers are, and any rules that it must follow. Write in your "
            "customers' language."
        ),
        max_chars=LONGEST_DESCRIPTION,
    )
    start = undrawn.sessions if undrawn else DEFAULT_DRAWN
    sessions = fields.number(t("Number of sessions"), 1, MOST_DRAWN, start, f"{form}-sessions", width=200)
    return None if sessions is None else Business(description, sessions)
