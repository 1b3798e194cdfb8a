"""The rules, and a rule's versions."""

from collections.abc import Sequence

import streamlit as st

from turnscore.core.store.rules import list_rules
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import RuleOrigin, RuleVersion
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.rules.actions import offer_restore, rule_actions
from turnscore.pages.rules.criteria import show_criteria, show_diff
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import demo_mark, heading, row
from turnscore.pages.widgets.text import escape, language, t, t_plain, when

PAGE = 10


def show() -> None:
    with heading(t("Rules")):
        if st.button(t("New rule"), type="primary", icon=":material/add:"):
            routes.go("rule")
    search = url.search(t_plain("Search names and criteria"))
    found = sorted(list_rules(shared_store(), search), key=lambda rule: rule.language not in (None, language()))
    if not found:
        st.info(t("No rule matches.") if search else t("A rule tells the judge what earns a 2, a 1 and a 0. Add one."))
    for rule in url.page_of(found, PAGE):
        with st.container(border=True):
            with row():
                routes.link("rule", f"**{escape(rule.name)}**{demo_mark(rule.demo)}", "edit", id=rule.rule_id)
                st.caption(byline(rule))
                rule_actions(rule)
            show_criteria(rule.criteria)
    url.pager(len(found), PAGE)


ORIGINS: dict[RuleOrigin, Message] = {
    "starter": Message("Starter rule"),
    "typed": Message("Written by hand"),
    "copied": Message("Copied from another rule"),
    "optimised": Message("Learned from verifications"),
    "file": Message("Read from a file"),
}


def byline(version: RuleVersion) -> str:
    return t(
        "v{number} · {origin} · {author} · {time}",
        number=version.number,
        origin=ORIGINS[version.origin],
        author=version.author,
        time=when(version.created_at),
    )


def show_history(versions: Sequence[RuleVersion]) -> None:
    """Latest first, each against the one before it."""
    st.subheader(t("Versions"), anchor=False)
    for version, before in url.page_of(list(zip(versions, [*versions[1:], versions[-1]], strict=True)), PAGE):
        with st.expander(byline(version), expanded=version is versions[0] and version is not before):
            show_diff(before.criteria, version.criteria)
            offer_restore(version, versions[0])
    url.pager(len(versions), PAGE)
