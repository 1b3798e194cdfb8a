"""Every view: its module in `pages`, which is also its URL, its title and its place in the menu."""

from importlib import import_module
from typing import NamedTuple, NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from core.authors import current_person
from core.i18n import Message
from pages.widgets.text import language


class View(NamedTuple):
    title: Message
    icon: str | None = None  # only the views in the menu have one
    for_admins: bool = False


HOME = "trends"
VIEWS = {
    "trends": View(Message("Trends"), "monitoring"),
    "tasks": View(Message("Tasks"), "checklist"),
    "new_task": View(Message("New task")),
    "task": View(Message("Task")),
    "session": View(Message("Session")),
    "review": View(Message("Review"), "fact_check"),
    "compare": View(Message("Compare tasks"), "compare_arrows"),
    "sets": View(Message("Test sets"), "dataset"),
    "set": View(Message("Test set")),
    "generate": View(Message("Generate cases")),
    "knowledge": View(Message("Knowledge bases"), "menu_book"),
    "rules": View(Message("Rules"), "rule"),
    "rule": View(Message("Rule")),
    "optimise": View(Message("Optimise the rule")),
    "compare_rules": View(Message("Compare rule versions")),
    "bots": View(Message("Bots"), "smart_toy"),
    "judges": View(Message("Judge models"), "gavel"),
    "settings": View(Message("Settings"), "settings", for_admins=True),
    "accounts": View(Message("Accounts"), "group"),
}


def page(name: str) -> StreamlitPage:
    view = VIEWS[name]
    in_menu = view.icon and (not view.for_admins or current_person().admin)
    return st.Page(
        lambda: import_module(f"pages.{name}").show(),
        title=view.title.text(language()),
        icon=view.icon and f":material/{view.icon}:",
        url_path=name,
        default=name == HOME,
        visibility="visible" if in_menu else "hidden",
    )


def link(view: str, label: str, icon: str | None = None, /, **params: object) -> None:
    st.page_link(page(view), label=label, icon=f":material/{icon}:" if icon else "", query_params=_texts(view, params))


def go(view: str, /, **params: object) -> NoReturn:
    st.switch_page(page(view), query_params=_texts(view, params))


def _texts(view: str, params: dict[str, object]) -> dict[str, str]:
    """With the chosen language, which a link opened in a new tab would otherwise lose."""
    if view in ("task", "session"):  # the scoring on screen stays on screen; another task ignores it
        params = {"scoring": st.query_params.get("scoring"), **params}
    params = {"lang": st.session_state.get("language"), **params}
    return {name: str(value) for name, value in params.items() if value not in (None, "")}
