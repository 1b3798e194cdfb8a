"""Alerts wait in the store until they arrive. Each channel has a thread, so one that hangs holds up nothing else."""

import threading
import uuid
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

from turnscore.core.log import log
from turnscore.core.schedules.channels import Alert, dashboard_address, try_channel
from turnscore.core.store.database import Store
from turnscore.core.store.deliveries import Delivery, add_delivery, drop_delivery, list_deliveries, postpone_delivery
from turnscore.core.store.schedules import list_channels
from turnscore.core.store.tables.columns import now
from turnscore.core.values.schedules import Channel

# After each try that fails. They add up to about a day.
PAUSES = [timedelta(seconds=seconds) for seconds in (5, 20, 60, 300, 900, *[3600] * 24)]

_senders: dict[tuple[Store, int], threading.Thread] = {}  # by channel
_lock = threading.Lock()


def post(store: Store, alert: Alert, channels: Iterable[Channel]) -> None:
    """It goes out with the next `send_due`. A full disk is among the things to be told of, so that keeps it too."""
    for channel in channels:
        title, body = alert.title.text(channel.language), alert.body(dashboard_address(store), channel.language)
        delivery = Delivery(uuid.uuid4().hex, channel.id, title, body, now(), due_at=None, tries=0)
        store.write_or_keep(partial(add_delivery, store, delivery))


def send_due(store: Store, moment: datetime) -> None:
    """Starts the sending, and does not wait for it."""
    with _lock:
        for key in [key for key, sender in _senders.items() if not sender.is_alive()]:
            del _senders[key]
        due = [each for each in list_deliveries(store) if not each.due_at or each.due_at <= moment]
        for channel in list_channels(store) if due else ():
            own = [each for each in due if each.channel_id == channel.id]
            if own and (store, channel.id) not in _senders:
                sender = threading.Thread(target=_send, args=(store, channel, own, moment), name="alerts", daemon=True)
                sender.start()
                _senders[store, channel.id] = sender


def wait_until_tried(store: Store) -> None:
    with _lock:
        senders = [sender for (its_store, _), sender in _senders.items() if its_store is store]
    for sender in senders:
        sender.join()


def _send(store: Store, channel: Channel, due: list[Delivery], moment: datetime) -> None:
    """Dropped only once it has arrived: after a crash in between, an alert twice is better than none."""
    for delivery in due:
        if try_channel(store, channel, delivery.title, delivery.body):
            store.write_or_keep(partial(drop_delivery, store, delivery))
        elif delivery.tries < len(PAUSES):
            store.write_or_keep(partial(postpone_delivery, store, delivery, moment + PAUSES[delivery.tries]))
        else:
            log.warning("An alert to channel %s was given up", channel.id)
            store.write_or_keep(partial(drop_delivery, store, delivery))
