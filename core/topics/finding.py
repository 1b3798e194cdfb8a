"""Starting and stopping a run that sorts into topics, and what it will cost."""

from bisect import bisect_right
from math import ceil

from msgspec.structs import asdict

from turnscore.core.analysis.formats import money
from turnscore.core.background.work import Work
from turnscore.core.store import sortings
from turnscore.core.store.database import Store
from turnscore.core.store.topics import unsorted_cases
from turnscore.core.topics.asking import SKETCH_CHARS, TOPICS
from turnscore.core.topics.coverage import linked_sets
from turnscore.core.topics.ranking import usual_days
from turnscore.core.topics.runner import KIND, MOST_CASES, samples_of
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Version
from turnscore.core.values.sessions import Usage
from turnscore.core.values.topics import Sorting, SortingPlan

DAYS_SORTED, USUAL_TOTAL = 90, 5_000
NAMING_CALLS = 2
LIST_CHARS = 4_000  # of a call's instructions and topics
CALL_USAGE, ITEM_USAGE = Usage(1, 1_200, 10), Usage(0, 40, 6)


class SortingEstimate(Value, frozen=True):
    plan: SortingPlan
    conversations: int
    cases: int
    calls: int
    most_calls: int  # with retries, and sorting again what fitted no topic
    cost: float | None

    @property
    def is_empty(self) -> bool:
        return not (self.conversations or self.cases)

    @property
    def record(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if name != "plan"}

    @property
    def sentence(self) -> Message:
        calls = Message(
            "Conversations to sort: {n:,}; cases: {cases:,}. That takes about {calls:,} {calls:call|calls}, and at "
            "most {most:,}.",
            n=self.conversations,
            cases=self.cases,
            calls=self.calls,
            most=self.most_calls,
        )
        return (
            Message("{calls} It should cost about {cost}.", calls=calls, cost=money(self.cost)) if self.cost else calls
        )


def plan_sorting(
    store: Store, log: Log, days: Selection = Selection(), sample: int | None = None, set_id: int | None = None
) -> SortingPlan:
    """By default the last 90 days, with the same sample of each, as large as 5,000 in all allow."""
    if sample is not None and sample < 1:
        raise UserError("A sample needs at least 1 conversation a day.")
    days = usual_days(store, log, days, DAYS_SORTED)
    assert days.first and days.last
    if sample is None:
        sizes = sortings.pool_sizes(store, log, days)
        totals = range(1, USUAL_TOTAL + 1)
        sample = max(1, bisect_right(totals, USUAL_TOTAL, key=lambda most: sum(min(size, most) for size in sizes)))
    set_ids = [set_id] if set_id else [each.id for each in linked_sets(store, log)]
    return SortingPlan(days.first, days.last, min(sample, 10**9), tuple(set_ids))


def estimate(
    store: Store, log: Log, plan: SortingPlan, model: Version, most_calls: int | None = None
) -> SortingEstimate:
    conversations = sum(sortings.count_to_sort(store, log, days, sample) for days, sample in samples_of(plan))
    cases = len(unsorted_cases(store, log, plan.set_ids, MOST_CASES))
    batch = max(1, min(TOPICS.largest_batch, (model.endpoint.room - LIST_CHARS) // SKETCH_CHARS))
    calls = ceil(conversations / batch) + ceil(cases / batch) + NAMING_CALLS * bool(conversations)
    price = model.endpoint.price
    cost = calls * price.of(CALL_USAGE) + (conversations + cases) * price.of(ITEM_USAGE) if price else None
    return SortingEstimate(plan, conversations, cases, calls, 3 * calls + 5 if most_calls is None else most_calls, cost)


def start(store: Store, log: Log, planned: SortingEstimate, model: Version, key: str = "") -> Work | None:
    """None where there is nothing to do. It takes its turn after any other run on this bot."""
    with store.write():
        latest = sortings.latest_sorting(store, log)
        if planned.is_empty and not (setback(latest) and model.is_model):
            return None
        if not model.is_model:
            raise UserError("Sorting into topics needs a judge model, or a topic column in the conversations.")
        return KIND.start(store, sortings.add_sorting(store, log, planned.plan, model, planned.most_calls), key=key)


def latest_run(store: Store, log: Log) -> tuple[Sorting | None, Work | None]:
    latest = sortings.latest_sorting(store, log)
    return latest, KIND.work_on(store, latest.id) if latest else None


def setback(sorting: Sorting | None) -> Message | None:
    """Why a run left something unsorted."""
    if sorting and sorting.failure:
        return Message("Sorting into topics did not finish. {cause}", cause=sorting.failure.message)
    return Message("Sorting into topics was stopped.") if sorting and sorting.status == "stopped" else None


def stop(store: Store, log: Log) -> None:
    if latest := sortings.latest_sorting(store, log):
        KIND.stop(store, latest.id)
