"""One rule: edit it, try the draft, and read its versions."""

import streamlit as st

from turnscore.core.store import rules
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import Criteria
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.rules.actions import Draft, discard, drafts, offer_catching_up, rule_actions, save
from turnscore.pages.rules.criteria import show_diff
from turnscore.pages.rules.form import criteria_fields, show_advice
from turnscore.pages.rules.listing import byline, show_history
from turnscore.pages.rules.proof import show_running_score
from turnscore.pages.rules.trial import show_trial
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import demo_mark, explained, heading, row
from turnscore.pages.widgets.progress import redrawn_if_work_ends
from turnscore.pages.widgets.text import escape, t


@redrawn_if_work_ends()
def show() -> None:
    routes.link("rules", t("Rules"), "arrow_back")
    latest = rules.get_rule(shared_store(), url.number("id")) if "id" in st.query_params else None
    with heading(escape(latest.name) + demo_mark(latest.demo) if latest else t("New rule")):
        if latest:
            rule_actions(latest)
    if latest:
        with st.container():  # holds its place, so that the form is not drawn anew when it comes or goes
            offer_catching_up(latest)
    editor, side = st.columns([3, 2], gap="large")
    with editor:
        draft = _editor(latest)
    with side:
        if latest:
            show_running_score(latest)
        with st.container(border=True):
            show_advice()
    if draft:
        with explained():
            show_trial(draft, latest)
    if latest:
        show_history(rules.versions_of(shared_store(), latest.rule_id))


def _editor(latest: RuleVersion | None) -> Criteria | None:
    """The form stays on the version that it set out from, so that no other save can wipe what is typed."""
    rule_id = latest.rule_id if latest else None
    draft = drafts().get(rule_id)
    if not draft or (not draft.changed and f"rule-{rule_id}" not in url.visit()):
        draft = drafts()[rule_id] = Draft(latest, latest)
    url.visit()[f"rule-{rule_id}"] = True
    start = (draft.start.name, draft.start.criteria) if draft.start else ("", Criteria("", "", ""))
    name = fields.kept(st.text_input, t("Name"), start[0], f"{draft.key}-name")
    criteria = criteria_fields(start[1], draft.key)
    draft.changed = (name, criteria) != start
    if draft.seen and latest and draft.seen != latest:
        _conflict(draft.seen, latest, name, criteria)
        return criteria
    with row():
        if st.button(t("Save"), type="primary"):
            _save(draft.seen, name, criteria)
        if draft.changed:
            st.button(t("Discard changes"), type="tertiary", on_click=discard, args=(rule_id,))
            st.caption(t("Not saved yet"))
    return criteria


def _conflict(seen: RuleVersion, latest: RuleVersion, name: str, criteria: Criteria | None) -> None:
    with st.container(border=True):
        st.warning(t("Someone has saved this rule since you opened it. Nothing of yours has been saved yet."))
        st.caption(f"{escape(latest.name)} · {byline(latest)}")
        show_diff(seen.criteria, latest.criteria)
        with row():
            # Keyed by their version, so that a click meant for one never lands on a later one.
            if st.button(t("Save mine as the next version"), key=f"over-{latest.id}-{latest.name}"):
                _save(latest, name, criteria)
            st.button(t("Drop mine and load theirs"), on_click=discard, args=(latest.rule_id,))


def _save(seen: RuleVersion | None, name: str, criteria: Criteria | None) -> None:
    if criteria:
        save(seen, name, criteria)
    else:
        st.error(t("Nothing was saved. Mend what is marked above."))
