"""What can be done with a rule: copy, delete, save, restore a version, and re-score with it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from turnscore.core.learning import control, editing
from turnscore.core.learning.rule_files import export_rule
from turnscore.core.store.tasks import pending_rescore
from turnscore.core.tasks.control import work_on
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import Criteria
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import confirm_delete, explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.task_actions import offer_rescore
from turnscore.pages.widgets.task_card import show_state
from turnscore.pages.widgets.text import escape, t


def rule_actions(rule: RuleVersion) -> None:
    def pressed(label: str, icon: str) -> bool:
        return st.button(label, icon=f":material/{icon}:", key=f"{icon}-{rule.rule_id}", size="small")

    if pressed(t("Optimise"), "auto_fix_high"):
        routes.go("optimise", rule=rule.rule_id)
    if rule.number > 1 and pressed(t("Compare versions"), "compare_arrows"):
        routes.go("compare_rules", rule=rule.rule_id)
    if pressed(t("Copy"), "content_copy"):
        copy = once(editing.copy_rule, shared_store(), rule)
        notify(t("Copied as “{name}”.", name=copy.name) + _unsaved_note(rule))
        routes.go("rule", id=copy.rule_id)
    file = partial(export_rule, rule)
    options: dict[str, Any] = {"icon": ":material/download:", "size": "small", "on_click": "ignore"}
    st.download_button(t("Export"), file, f"{rule.label}.toml", key=f"export-{rule.rule_id}", **options)
    if pressed(t("Delete"), "delete"):
        what = t("“{name}” goes, with its versions and optimisations. Tasks keep their scores.", name=rule.name)
        confirm_delete(what, lambda: _delete(rule))


def _delete(rule: RuleVersion) -> None:
    control.delete_rule(shared_store(), rule.rule_id)
    routes.go("rules")


@dataclass
class Draft:
    """What the form of a rule, or of a new one, set out from."""

    start: RuleVersion | None  # whose texts it began with
    seen: RuleVersion | None  # the latest that its author knows of
    changed: bool = False

    @property
    def key(self) -> str:
        return f"rule-{self.start.id}-{self.start.name}" if self.start else "rule-new"


def drafts() -> dict[int | None, Draft]:
    """This browser's unsaved edits, by the rule's ID."""
    found: dict[int | None, Draft] = st.session_state.setdefault("rule-drafts", {})
    return found


def discard(rule_id: int | None) -> None:
    if draft := drafts().pop(rule_id, None):
        fields.forget(draft.key)


def _unsaved_note(rule: RuleVersion) -> str:
    draft = drafts().get(rule.rule_id)
    return (
        " " + t("Your unsaved changes stay in the form of “{name}”.", name=rule.name) if draft and draft.changed else ""
    )


def save(seen: RuleVersion | None, name: str, criteria: Criteria) -> None:
    """Then opens the rule at what was saved."""
    with explained():
        saved = once(editing.save_rule, shared_store(), seen, name, criteria)
        discard(seen.rule_id if seen else None)
        notify(t("Nothing has changed.") if saved == seen else t("Saved as {version}.", version=saved.label))
        routes.go("rule", id=saved.rule_id)


def offer_restore(version: RuleVersion, latest: RuleVersion) -> None:
    label = t("Restore v{old} as v{new}", old=version.number, new=latest.number + 1)
    if version.criteria == latest.criteria:
        return
    if st.button(label, icon=":material/history:", size="small"):
        with explained():
            if (draft := drafts().get(latest.rule_id)) and draft.changed:  # saving it would undo the restore
                raise UserError("The rule's form has unsaved changes. Save or discard them, then restore.")
            saved = once(editing.restore_version, shared_store(), latest, version)
            discard(latest.rule_id)
            notify(t("Saved as {version}.", version=saved.label))
            routes.go("rule", id=saved.rule_id)


def offer_catching_up(latest: RuleVersion, primary: bool = False) -> bool:
    """Offers to re-score the tasks of earlier versions, and returns whether there are any."""
    store = shared_store()
    behind = control.tasks_behind(store, latest)
    rescoring = [task for task in behind if (new := pending_rescore(store, task)) and new.rule.id == latest.id]
    for task in rescoring:
        with st.container(border=True):
            routes.link("task", escape(task.name), "checklist", id=task.id)
            show_state(task)
    if waiting := [task for task in behind if task not in rescoring and not work_on(store, task.id)]:
        with row():
            st.write(t("Tasks still scored by an earlier version: {n:,}", n=len(waiting)))
            if st.button(t("Re-score them"), type="primary" if primary else "secondary", icon=":material/grading:"):
                offer_rescore(waiting, rule=latest)
    return bool(behind)
