"""Where alerts go. A failed delivery is recorded on its channel, and fails nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

from turnscore.core.calls.notifying import destination_of, send, signed
from turnscore.core.log import log
from turnscore.core.store import schedules
from turnscore.core.store.database import Store, StoreError
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.store.tables.columns import now
from turnscore.core.values.authors import require_admin
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Language, Message, UserError
from turnscore.core.values.schedules import Channel


class Alert(Value, frozen=True):
    """Figures and a link, never a conversation or an endpoint's own words, which can quote one."""

    title: Message
    lines: Sequence[Message]
    view: str = ""
    query: dict[str, object] = {}

    def body(self, dashboard: str, language: Language) -> str:
        link = [f"{dashboard}/{self.view}?{urlencode(self.query | {'lang': language})}"] if dashboard else []
        return "\n".join([*(line.text(language) for line in self.lines), *link])


def add_channel(
    store: Store,
    name: str,
    address: str,
    language: Language,
    weekly: bool,
    dashboard: str | None = None,
    secret: str = "",
) -> int:
    """`dashboard` becomes the address that the links in every alert begin with."""
    require_admin()
    url, service = signed(address, secret), destination_of(address).service
    with store.write():
        if dashboard is not None:
            set_dashboard_address(store, dashboard)
        return schedules.insert_channel(
            store, name.strip() or service, url, service=service, language=language, weekly=weekly
        )


def set_weekly(store: Store, channel_id: int, weekly: bool) -> None:
    require_admin()
    schedules.update_channel(store, channel_id, weekly=weekly)


def remove_channel(store: Store, channel_id: int) -> None:
    require_admin()
    schedules.delete_channel(store, channel_id)


def dashboard_address(store: Store) -> str:
    """What the links in alerts begin with."""
    return get_setting(store, "dashboard_address", "")


def set_dashboard_address(store: Store, address: str) -> None:
    require_admin()
    with suppress(ValueError):
        parts = urlsplit(address.strip())
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            return set_setting(store, "dashboard_address", f"{parts.scheme}://{parts.netloc}")
    raise UserError("The address must be a URL that starts with http:// or https://.")


def send_test(store: Store, channel: Channel) -> None:
    """It has no word that alerts lack, since a chat may let a message through for a keyword alone."""
    require_admin()
    try_channel(store, channel, "✓ turnscore", dashboard_address(store))


def try_channel(store: Store, channel: Channel, title: str, body: str) -> bool:
    """Whether the message arrived."""
    address = schedules.address_of(store, channel.id)
    lost = Message("Its address can no longer be decrypted. Add the channel again.")
    error = send(address, title, body) if address else lost
    if error:
        log.warning("An alert did not reach channel %s", channel.id)
    with suppress(StoreError):
        schedules.update_channel(
            store, channel.id, tried_at=now(), error=error.text(channel.language) if error else None
        )
    return not error
