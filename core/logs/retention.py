"""How long live conversations are kept."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from turnscore.core.logs.scoring import delete_conversations, older_than, what_would_go
from turnscore.core.store.database import Store
from turnscore.core.store.logs import list_logs
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.store.traces import drop_waiting_traces
from turnscore.core.values.authors import require_admin
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Log, Selection

SETTING = "retention_days"
MOST_DAYS = 36_500
LONGEST_WAIT = timedelta(days=1)  # of a tool's or a retriever's span for the question that it belongs to


def retention_days(store: Store) -> int | None:
    """None is for ever."""
    return get_setting(store, SETTING, 0) or None


def set_retention(store: Store, days: int | None) -> int:
    """Returns how many conversations went at once."""
    require_admin()
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise UserError("Conversations can be kept from 1 to {most:,} days, or for ever.", most=MOST_DAYS)
    set_setting(store, SETTING, days or 0)
    return delete_expired(store)


def count_expired(store: Store, days: int | None) -> int:
    return sum(what_would_go(store, log, old)[0] for log, old in _expired(store, days))


def delete_expired(store: Store) -> int:
    drop_waiting_traces(store, datetime.now(UTC) - LONGEST_WAIT)
    count = 0
    for log, old in _expired(store, retention_days(store)):
        with suppress(UserError):  # a task is scoring some of them, so they go the next time
            count += delete_conversations(store, log, old)
    return count


def _expired(store: Store, days: int | None) -> list[tuple[Log, Selection]]:
    logs = [log for log in list_logs(store) if not log.demo]
    return [(log, Selection(last=older_than(log, days))) for log in logs] if days else []
