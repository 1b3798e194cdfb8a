"""The usable-rate gate for a log, whose samples must be weighed by traffic."""

from turnscore.core.analysis.comparing.gate_results import UsableGate
from turnscore.core.analysis.formats import percent
from turnscore.core.logs.trend import period_of
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import day_range
from turnscore.core.values.logs import Log, Selection


def usable_gate(store: Store, log: Log, task_id: int | None, limit: float, days: Selection = Selection()) -> UsableGate:
    """On these days, or with none given on the days that the task drew from. Missing scores count as unusable."""
    if days == Selection():
        days = day_range(store, log, task_id)
    period = period_of(store, log, days, verified=True)
    if not (period and period.usable):
        return UsableGate(False, "No conversation has a score.", limit, None)
    rate, least = period.usable.value, period.usable.extremes.low
    message = (
        f"From {period.start} to {period.end} the usable rate is {percent(rate)}, with each day weighed by its "
        f"traffic; the minimum is {percent(limit)}."
    )
    passed = round(least, 12) >= limit
    if rate >= limit and not passed:
        message += " The sessions without a score could take it below that."
    return UsableGate(passed, message, limit, rate)
