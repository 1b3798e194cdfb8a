"""For admins: the time zone, retention, backups, and where tasks run."""

from functools import partial
from zoneinfo import available_timezones

import streamlit as st

from turnscore.core.background.cluster import get_cluster, set_cluster
from turnscore.core.logs.retention import MOST_DAYS, count_expired, retention_days, set_retention
from turnscore.core.values.authors import require_admin
from turnscore.core.workspace import set_team_zone, shared_store, team_zone
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import confirm_delete, explained, heading, notify, row
from turnscore.pages.widgets.text import t


def show() -> None:
    heading(t("Settings"))
    require_admin()
    for part in (_time_zone, _retention, _backup, _cluster):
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


def _retention() -> None:
    st.subheader(t("How long live traffic is kept"), anchor=False)
    store = shared_store()
    saved, days = retention_days(store), None
    if saved:
        st.write(t("Every bot's conversations are deleted after {n:,} {n:day|days}, and so leave the trend.", n=saved))
    else:
        st.write(t("Conversations are kept until someone deletes them."))
    if fields.kept(st.checkbox, t("Delete old conversations"), bool(saved), "retention-on"):
        days = fields.number(t("Days to keep a conversation"), 1, MOST_DAYS, saved or 180, "retention-days", width=240)
        if days is None:
            return
    submitted = st.button(t("Save"), "retention-save", disabled=days == saved)
    if submitted and (expired := count_expired(store, days)):
        what = t(
            "{n:,} {n:conversation is|conversations are} older already, and will go now. "
            "Scores and copies in tasks go too.",
            n=expired,
        )
        confirm_delete(what, partial(set_retention, store, days))
    elif submitted:
        set_retention(store, days)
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
