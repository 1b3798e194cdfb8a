"""Adding files of conversations to a bot's log."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from zoneinfo import ZoneInfo, available_timezones

import streamlit as st

from turnscore.core.files.reading import EXTENSIONS
from turnscore.core.files.sheet import MAX_MEGABYTES
from turnscore.core.logs.intake import Intake, add_to_log
from turnscore.core.logs.preview import as_shown
from turnscore.core.logs.reading import DateOrderError, NoTimeError, dated
from turnscore.core.store.endpoints import list_profiles
from turnscore.core.store.log_identities import any_erased
from turnscore.core.store.logs import bot_id_named
from turnscore.core.testsets import importing
from turnscore.core.values.logs import Conversation, Log
from turnscore.core.workspace import shared_store, team_zone
from turnscore.pages import routes
from turnscore.pages.logs.actions import ANY_DAY
from turnscore.pages.sets.importer import ask_mappings, forget_files, kept, show_report
from turnscore.pages.sets.tables import STYLE, show_case
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained, heading, notify
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick
from turnscore.pages.widgets.text import say, t, t_plain


def show(log: Log | None) -> None:
    store = shared_store()
    with heading(t("Add conversations") if log else t("Live traffic")):
        routes.link("traces", t("Last traces"), "account_tree")
        if log:
            routes.link("logs", t("Back to the trend"), "arrow_back", bot=log.bot_id)
    st.caption(
        t(
            "Upload a bot's real conversations, with their times, to see how usable it is day by day. A running bot "
            "can also send them to `/api/logs/NAME`, or as OpenTelemetry traces to `/v1/traces`."
        )
    )
    names = [each.name for each in list_profiles(store, "bot") if not each.demo]
    name = fields.name(
        t("Bot"), names, log.name if log and not log.demo else "", "log-add-bot", t_plain("New bot"), width=360
    )
    label = t("Mask the phone numbers, email addresses, identity numbers and bank cards that users typed")
    mask = fields.kept(st.checkbox, label, True, "log-add-mask")
    label = t("Spreadsheets, call logs or JSON Lines, as they are")
    if not (files := fields.upload(label, EXTENSIONS, "log-add-files", max_upload_size=MAX_MEGABYTES)):
        return
    st.html(STYLE)
    with explained():
        mapped, settled, inputs = ask_mappings(files, for_log=True)
        rows, report = kept("log-rows", inputs, lambda: importing.conversations(mapped))
        show_report(report)
        incoming = _dated(rows, inputs, team_zone(store), _ask_zone())
        if not (settled and incoming):
            st.info(t("Answer the question above to go on."))
            return
        _describe(incoming, team_zone(store))
        st.caption(t("The first conversation, as it was read"))
        show_case(as_shown(incoming[0], mask).case)
        label = t("Also add conversations that were deleted by a field")
        with_erased = bool(log and any_erased(store, log)) and fields.kept(st.checkbox, label, False, "log-add-erased")
        label = t("Add {n:,} {n:conversation|conversations}", n=len(incoming))
        if st.button(label, key="log-add", type="primary"):
            notify(_outcome(once(add_to_log, store, name, incoming, mask, with_erased)))
            forget_files()
            fields.forget("log-add")
            routes.go("logs", bot=bot_id_named(store, name))


def _ask_zone() -> ZoneInfo | None:
    names = {"": t_plain("As they say, or else the team's")} | {name: name for name in sorted(available_timezones())}
    name = pick(t("Time zone of the files"), list(names), names.__getitem__, "", "log-add-zone", width=360)
    return ZoneInfo(name) if name else None


def _dated(
    rows: list[importing.Conversation], inputs: str, zone: ZoneInfo, named: ZoneInfo | None
) -> list[Conversation] | None:
    """None while a question about the times is open."""
    day_first: bool | None = None
    day: date | None = None
    while True:
        try:
            slot = "log-dated", day_first, day is None
            return kept(slot, (inputs, day, zone, named), partial(dated, rows, zone, day_first, day, named_zone=named))
        except DateOrderError as error:
            orders = {True: t("Day first: 03/04 is 3 April"), False: t("Month first: 03/04 is 4 March")}
            day_first = fields.choice(st.radio, say(error.message), orders, None, f"log-order-{inputs}", index=None)
            if day_first is None:
                return None
        except NoTimeError as error:
            st.warning(f"{say(error.message)} {t('Map the column of times above, or give the day here.')}")
            day = st.date_input(
                t("Day of the conversations that have no time"), None, key=f"log-day-{inputs}", **ANY_DAY
            )
            if day is None:
                return None


def _describe(incoming: Sequence[Conversation], zone: ZoneInfo) -> None:
    times = sorted(each.time.astimezone(zone) for each in incoming if each.time)
    first, last = (f"{time:%Y-%m-%d %H:%M}" for time in (times[0], times[-1]))
    st.write(t("From {first} to {last}, in the team's time zone, {zone}.", first=first, last=last, zone=zone.key))
    if names := dict.fromkeys(name for each in incoming for name in each.fields):
        st.write(t("Fields: {names}", names=", ".join(names)))


def _outcome(taken: Intake) -> str:
    counts = t(
        "Added: {added:,}. Given new turns or fields: {extended:,}. Already in the log: {unchanged:,}.",
        added=taken.added,
        extended=taken.extended,
        unchanged=taken.unchanged,
    )
    erased = t("Left out, as they were deleted by a field before: {n:,}.", n=taken.erased)
    return f"{counts} {erased}" if taken.erased else counts
