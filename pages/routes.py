"""Every view: its URL, its module, its title and its place in the menu."""

from importlib import import_module
from typing import NamedTuple, NoReturn

import streamlit as st

from turnscore.core.values.i18n import Message
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import run_script
from turnscore.pages.widgets.text import language


class View(NamedTuple):
    module: str  # in `pages`, with `show()`
    title: Message
    icon: str | None = None  # only the views in the menu have one
    group: Message | None = None  # its heading in the menu
    for_admins: bool = False


HOME = "trends"
WATCH, TEST, TEACH, SET_UP = Message("Watch"), Message("Test"), Message("Teach the judge"), Message("Set up")
VIEWS = {
    "": View("trends.home", Message("Trends")),  # a link to the root has an empty address, which no new tab can open
    "trends": View("trends.home", Message("Trends"), "monitoring", WATCH),
    "logs": View("logs.log", Message("Live traffic"), "forum", WATCH),
    "topics": View("topics.topics", Message("Topics"), "category", WATCH),
    "traces": View("logs.traces", Message("Last traces")),
    "forecasts": View("forecasts.listing", Message("Forecasts"), "query_stats", WATCH),
    "new_forecast": View("forecasts.new", Message("New forecast")),
    "forecast": View("forecasts.forecast", Message("Forecast")),
    "schedules": View("schedules.schedules", Message("Schedules and alerts"), "notifications", WATCH),
    "sets": View("sets.listing", Message("Test sets"), "dataset", TEST),
    "set": View("sets.set", Message("Test set")),
    "generate": View("sets.generate", Message("Generate cases")),
    "tasks": View("tasks.listing", Message("Tasks"), "checklist", TEST),
    "new_task": View("tasks.new", Message("New task")),
    "task": View("tasks.task", Message("Task")),
    "session": View("tasks.session", Message("Session")),
    "compare": View("trends.compare", Message("Compare tasks"), "compare_arrows", TEST),
    "review": View("review.review", Message("Review"), "fact_check", TEACH),
    "rules": View("rules.listing", Message("Rules"), "rule", TEACH),
    "rule": View("rules.rule", Message("Rule")),
    "optimise": View("rules.optimise", Message("Optimise the rule")),
    "compare_rules": View("rules.compare", Message("Compare rule versions")),
    "compare_judges": View("rules.compare_judges", Message("Compare judges"), "balance", TEACH),
    "bots": View("endpoints.bots", Message("Bots"), "smart_toy", SET_UP),
    "judges": View("endpoints.judges", Message("Judge models"), "gavel", SET_UP),
    "knowledge": View("sets.knowledge", Message("Knowledge bases"), "menu_book", SET_UP),
    "settings": View("admin.settings", Message("Settings"), "settings", SET_UP, for_admins=True),
    "accounts": View("admin.accounts", Message("Accounts"), "group", SET_UP),
}
FOLLOW = """(function follow() {
  const place = document.querySelector(".st-key-destination-%s"), link = place?.querySelector("a");
  if (link) link.click();
  else if (place) setTimeout(follow, 10); // the link may be drawn after its script
})();"""


def page(name: str) -> st.Page:
    view = VIEWS[name]
    return st.Page(
        lambda: import_module(f"turnscore.pages.{view.module}").show(),
        title=view.title.text(language()),
        url_path=name or "root",
        default=not name,
    )


def link(view: str, label: str, icon: str | None = None, /, **params: object) -> None:
    st.page_link(page(view), label=label, icon=f":material/{icon}:" if icon else "", query_params=_texts(view, params))


def go(view: str, /, **params: object) -> NoReturn:
    if view == st.session_state.get("view"):
        url.forget_defaults()
        st.switch_page(page(view), query_params=_texts(view, params))
    st.session_state.destination = view, _texts(view, params)
    st.rerun()


def enter(view: str) -> None:
    """Before a view is drawn. If it has asked to `go` elsewhere, the browser follows a link there instead.

    `st.switch_page` would change the query and then the path, and Back would stop at the address in between.
    """
    if view != st.session_state.get("view"):
        st.session_state.update(view=view, destination=None)
        url.forget_defaults()
    elif st.session_state.destination:
        target, query = st.session_state.destination
        with st.container(key=f"destination-{target}"):
            st.page_link(page(target), query_params=query)
            run_script(FOLLOW % target)
        st.stop()


def _texts(view: str, params: dict[str, object]) -> dict[str, str]:
    """With the chosen language, which a link opened in a new tab would otherwise lose."""
    if view in ("task", "session"):  # the scoring on screen stays on screen; another task ignores it
        params = {"scoring": st.query_params.get("scoring"), **params}
    params = {"lang": st.session_state.get("language"), **params}
    return {name: str(value) for name, value in params.items() if value not in (None, "")}
