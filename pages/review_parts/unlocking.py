"""How near the verifications have brought a better rule."""

import streamlit as st

from core.judging.optimiser.unlocking import readiness
from core.workspace import shared_store
from pages import routes
from pages.widgets.text import t


def show_unlocking(rule_id: int) -> None:
    ready = readiness(shared_store(), rule_id)
    if ready.unlocked:
        label = t("Enough is verified to learn a better rule")
        routes.link("optimise", label, "auto_fix_high", rule=rule_id)
    else:
        st.caption(
            t(
                "Towards a better rule: {verified:,} verified ({to_verify:,} needed), {corrected:,} of them corrected "
                "({to_correct:,} needed).",
                verified=ready.have.verified,
                to_verify=ready.need.verified,
                corrected=ready.have.corrected,
                to_correct=ready.need.corrected,
            )
        )
