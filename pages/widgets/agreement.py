"""How well a judge agrees with people, as two figures."""

import streamlit as st

from core.analysis.formats import decimal
from core.analysis.statistics.agreement import Agreement
from pages.widgets.scores import show_share
from pages.widgets.text import t


def show_agreement(found: Agreement) -> None:
    meaning = t("The share of verified sessions that it scored as people did.")
    show_share(t("Agrees with people"), found.share, found.share_interval, meaning)
    about = t(
        "Agreement beyond chance: 1 is perfect, 0 is no better than guessing. Being two points apart weighs four "
        "times as much as one."
    )
    if interval := found.kappa_interval:
        beneath = t("{low} to {high}", low=decimal(interval.low), high=decimal(interval.high))
    else:
        beneath = t("It needs sessions with different scores.")
    st.metric(t("Weighted kappa"), decimal(found.kappa), beneath, delta_color="off", delta_arrow="off", help=about)
