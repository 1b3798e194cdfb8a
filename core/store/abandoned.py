"""Tasks whose functions went with a process that died."""

from sqlalchemy import func, select

from turnscore.core.store.database import Store
from turnscore.core.store.names import texts_at
from turnscore.core.store.tables.tasks import scorings, tasks
from turnscore.core.store.tasks import record_status
from turnscore.core.values.endpoints import PYTHON


def stop_abandoned(store: Store) -> None:
    """For whoever has just opened the store. The next server takes up other tasks, but cannot take up these."""
    by_function = func.json_extract_string(tasks.c.bot, "$.endpoint.kind") == PYTHON
    checks_by_code = func.regexp_matches(texts_at(scorings.c.rule, "$.added_checks[*]"), f"(?m)^{PYTHON}:")
    running = select(tasks.c.id).join(scorings, scorings.c.task_id == tasks.c.id).where(scorings.c.status == "running")
    for (task_id,) in store.rows(running.where(by_function & scorings.c.plays | checks_by_code)):
        record_status(store, task_id, "stopped", None)
