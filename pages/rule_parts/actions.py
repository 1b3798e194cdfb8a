"""The buttons of a rule, in the list and on its own page."""

import streamlit as st

from core.running import optimising
from core.store.judging import rules
from core.store.running.records import RuleVersion
from core.workspace import shared_store
from pages import routes
from pages.widgets.layout import confirm_delete, notify
from pages.widgets.text import t


def rule_actions(rule: RuleVersion) -> None:
    def pressed(label: str, icon: str) -> bool:
        return st.button(label, icon=f":material/{icon}:", key=f"{icon}-{rule.rule_id}", size="small")

    if pressed(t("Optimise"), "auto_fix_high"):
        routes.go("optimise", rule=rule.rule_id)
    if rule.number > 1 and pressed(t("Compare versions"), "compare_arrows"):
        routes.go("compare_rules", rule=rule.rule_id)
    if pressed(t("Copy"), "content_copy"):
        copy = rules.copy_rule(shared_store(), rule)
        notify(t("Copied as “{name}”.", name=copy.name))
        routes.go("rule", id=copy.rule_id)
    if pressed(t("Delete"), "delete"):
        what = t("“{name}” goes, with its versions and optimisations. Tasks keep their scores.", name=rule.name)
        confirm_delete(what, lambda: _delete(rule))


def _delete(rule: RuleVersion) -> None:
    optimising.delete_rule(shared_store(), rule.rule_id)
    routes.go("rules")
