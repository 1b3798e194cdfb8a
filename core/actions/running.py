"""Running a test set or a simulation, and scoring a log."""

from collections.abc import Sequence

from turnscore.core.actions.specs import plan_of
from turnscore.core.actions.topics import keep_topics_up
from turnscore.core.endpoints.keys import Keys
from turnscore.core.logs.intake import log_of
from turnscore.core.logs.scoring import create_scoring
from turnscore.core.store.database import Store
from turnscore.core.tasks import control
from turnscore.core.tasks.planning import create_task
from turnscore.core.values.logs import Selection
from turnscore.core.values.plans import Plan
from turnscore.core.values.specs import Spec


def run(
    store: Store, specs: Sequence[Spec], keys: Keys = Keys(), cluster: str | None = None, start: bool = True
) -> list[int]:
    """Creates a task for each spec, or none at all, and returns their IDs at once. They run in the background.

    A bot's older version gets the earlier task, since trends and comparisons take the later one for the change.
    """
    with store.write():
        plans = [plan_of(store, spec) for spec in specs]
        oldest_first = sorted(enumerate(plans), key=lambda each: _age(each[1]))
        task_ids = {place: create_task(store, plan) for place, plan in oldest_first}
        for task_id in task_ids.values() if start else ():
            control.start(store, task_id, keys, cluster=cluster)
    return [task_ids[place] for place in range(len(specs))]


def _age(plan: Plan) -> tuple[int, int]:
    return (plan.bot.endpoint_id, plan.bot.number) if plan.bot else (0, 0)


def score_log(
    store: Store, spec: Spec, days: Selection = Selection(), keys: Keys = Keys(), cluster: str | None = None
) -> int | None:
    """Starts a task on what those days have yet to score, and returns its ID. None where there is nothing."""
    assert spec.log_id is not None
    with store.write():
        log, plan = log_of(store, spec.log_id), plan_of(store, spec)
        if task_id := create_scoring(store, log, plan, days, spec.sample):
            control.start(store, task_id, keys, cluster=cluster)
        keep_topics_up(store, log, days, spec.sample, plan.judge, keys)
        return task_id
