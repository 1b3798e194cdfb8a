"""The usable-rate gate for a log, whose samples must be weighed by traffic."""

from turnscore.core.analysis.comparing import gates
from turnscore.core.analysis.comparing.gate_results import UsableGate
from turnscore.core.logs.trend import period_of
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import day_range
from turnscore.core.values.i18n import Message
from turnscore.core.values.logs import Log, Selection


def usable_gate(store: Store, log: Log, task_id: int | None, limit: float, days: Selection = Selection()) -> UsableGate:
    """On these days, or with none given on the days that the task drew from."""
    period = period_of(store, log, day_range(store, log, task_id) if days == Selection() else days, verified=True)
    basis = Message("{days}, with each day weighed by its traffic", days=period.name) if period else ""
    return gates.usable_gate(period.usable if period else None, basis, limit)
