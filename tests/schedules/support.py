from msgspec.structs import replace

from turnscore.core.schedules.editing import add_schedule, plan_to_repeat
from turnscore.core.store.tasks import get_task
from turnscore.core.values.gates import Gates


def nightly_from(store, task_id, gates=Gates(), **changes):
    """The ID of a schedule that repeats the task, with those changes to its plan."""
    plan = replace(plan_to_repeat(store, get_task(store, task_id)), **changes)
    return add_schedule(store, "Nightly", "0 2 * * *", plan, gates, task_id)
