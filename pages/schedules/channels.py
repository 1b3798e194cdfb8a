"""Where alerts go. Everyone sees whether they arrive, and admins manage them."""

from functools import partial

import streamlit as st

from turnscore.core.schedules import channels
from turnscore.core.store.database import Store
from turnscore.core.store.deliveries import list_deliveries
from turnscore.core.store.schedules import list_channels
from turnscore.core.values.authors import current_person
from turnscore.core.values.schedules import Channel
from turnscore.pages.widgets.layout import confirm_delete, explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import escape, language, t, t_plain, when

FORM = "channel"


def show_channels(store: Store) -> None:
    st.subheader(t("Where alerts go"), anchor=False)
    if not (found := list_channels(store)):
        st.caption(t("Nowhere yet. An admin can add Feishu, DingTalk, WeCom, Slack, Teams, email or a webhook."))
    for channel in found:
        with st.container(border=True, gap="xsmall"):
            _card(store, channel)
    if current_person().admin:
        with st.expander(t("Add a channel"), expanded=not found, width=720), explained():
            _form(store)


def _card(store: Store, channel: Channel) -> None:
    with row():
        state = f":green-badge[{t('Delivered at {time}', time=when(channel.tried_at))}]"
        about = f"**{escape(channel.name)}**"
        if channel.name != channel.service:
            about += f" :gray-badge[{escape(channel.service)}]"
        st.markdown(f"{about} {state if channel.tried_at and not channel.error else ''}", width="stretch")
        if current_person().admin:
            _actions(store, channel)
    if channel.error:
        cause = channel.error if current_person().admin else ""  # it can name the address's host
        st.error(t("The delivery at {time} failed. {cause}", time=when(channel.tried_at), cause=cause))
    if retries := [each.due_at for each in list_deliveries(store) if each.channel_id == channel.id and each.due_at]:
        waiting = t(
            "Alerts that have not arrived: {n:,}. The next try is at {time}.", n=len(retries), time=when(min(retries))
        )
        st.caption(waiting)


def _actions(store: Store, channel: Channel) -> None:
    if st.toggle(t("Weekly summary"), channel.weekly, f"weekly-{channel.id}-{channel.weekly}") != channel.weekly:
        channels.set_weekly(store, channel.id, not channel.weekly)
        st.rerun()
    if st.button(t("Send a test"), f"test-{channel.id}", icon=":material/send:", size="small"):
        once(lambda _: channels.send_test(store, channel), channel.id)
        st.rerun()
    if st.button(t("Delete"), f"delete-channel-{channel.id}", icon=":material/delete:", size="small"):
        what = t("Alerts stop going to “{name}”, and its address is forgotten.", name=channel.name)
        confirm_delete(what, partial(channels.remove_channel, store, channel.id))


def _form(store: Store) -> None:
    hint = t("It is encrypted, like an API key, and never shown again.")
    with st.form(FORM, border=False):
        address = st.text_input(
            t("Webhook address or Apprise URL"),
            key=f"{FORM}-{st.session_state.get('channels', 0)}",
            type="password",
            autocomplete="off",
            help=hint,
        )
        secret = st.text_input(
            t("Signing secret"),
            key=f"{FORM}-secret-{st.session_state.get('channels', 0)}",
            type="password",
            autocomplete="off",
            placeholder=t_plain("Only for a Feishu, Lark or DingTalk robot that checks signatures"),
        )
        st.caption(t("If the robot asks for a keyword, set it to “turnscore”, which every message has."))
        name = st.text_input(t("Name"), placeholder=t_plain("By default, the service's"))
        here = "/".join((st.context.url or "").split("/")[:3])
        dashboard = st.text_input(
            t("This dashboard's address, for the links in alerts"), channels.dashboard_address(store) or here
        )
        weekly = st.checkbox(t("Also send a summary on Monday mornings"))
        pressed = st.form_submit_button(t("Add"))

    if pressed:
        once(channels.add_channel, store, name, address, language(), weekly, dashboard, secret)
        st.session_state.channels = st.session_state.get("channels", 0) + 1  # a new field is an empty one
        notify(t("Added. Send a test to see that it arrives."))
        st.rerun()
