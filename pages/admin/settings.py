"""For admins: the time zone, backups, and where tasks run."""

from zoneinfo import available_timezones

import streamlit as st

from turnscore.core.background.cluster import get_cluster, set_cluster
from turnscore.core.values.authors import require_admin
from turnscore.core.workspace import set_team_zone, shared_store, team_zone
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained, heading, notify, row
from turnscore.pages.widgets.text import t


def show() -> None:
    heading(t("Settings"))
    require_admin()
    for part in (_time_zone, _backup, _cluster):
        with st.container(border=True, width=720):
            part()


def _time_zone() -> None:
    st.subheader(t("Time zone"), anchor=False)
    zones, saved = sorted(available_timezones()), team_zone(shared_store()).key
    with st.form("time-zone", border=False), row(vertical_alignment="bottom"):
        label = t("Every time on the dashboard is in this zone, as are the days of live traffic and schedules.")
        chosen = fields.kept(st.selectbox, label, saved if saved in zones else None, "time-zone-name", options=zones)
        if st.form_submit_button(t("Save")) and chosen:
            set_team_zone(shared_store(), chosen)
            notify(t("Saved."))
            st.rerun()


def _backup() -> None:
    st.subheader(t("Backup"), anchor=False)
    st.write(t("One file with every test set, rule, task and account. Tasks keep running while it is made."))
    with_keys = st.checkbox(
        t("Include the API keys"),
        help=t("Without them, a restore on another machine asks for each key again."),
    )
    if with_keys:
        st.warning(t("Whoever has this file can use the keys."))
    address = "/api/backup?with_keys=true" if with_keys else "/api/backup"
    st.html(f'<a class="button" href="{address}" download>{t("Download a backup")}</a>')
    st.caption(t("To restore it, stop the dashboard and run `turnscore restore FILE`."))


def _cluster() -> None:
    st.subheader(t("Where tasks run"), anchor=False)
    saved = get_cluster(shared_store())
    st.write(t("Tasks run on the cluster at {address}.", address=saved) if saved else t("Tasks run on this machine."))
    with st.form("cluster", border=False):
        address = st.text_input(t("Dask scheduler's address"), saved, placeholder="tls://HOST:8786")
        st.caption(t("Leave it empty for this machine. A cluster's workers receive the API keys and conversations."))
        submitted = st.form_submit_button(t("Test and save"))
    if submitted:
        with explained(), st.spinner(t("Calling…")):
            set_cluster(shared_store(), address)
            notify(t("Saved."))
            st.rerun()
