"""What a task is likely to cost, and keeping a run under its spending cap."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from turnscore.core.store import tasks
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import get_profile, versions_of
from turnscore.core.store.planning import simulator_usage, size_of
from turnscore.core.store.usage import usage_of, usual_usage
from turnscore.core.values.endpoints import Price
from turnscore.core.values.failures import CallError, Cause, Failure, Party
from turnscore.core.values.i18n import Message
from turnscore.core.values.plans import Parties, Plan, parties_of
from turnscore.core.values.records import Scoring, Task, Version
from turnscore.core.values.sessions import Usage

NO_TOKENS = Message("it gives no token counts, so the spending cap cannot be kept")
Account = tuple[int, Party]  # a task's ID and one whom it calls: the sides of a forecast have a bot each


def estimate(store: Store, plan: Plan) -> dict[Party, float | None]:
    """For each party that is called. None where it has no price, or has counted no tokens in an earlier task."""
    costs = dict[Party, float | None].fromkeys(plan.parties)
    for party, version in plan.parties.items():
        if (price := version.endpoint.price) and (usual := usual_usage(store, plan, party)):
            usage, measured = usual
            costs[party] = price.of(usage) / measured * size_of(store, plan).sessions
    return costs


class Spending:
    """Calls under way count at their party's mean cost, so a run passes its cap by about one session at most."""

    def __init__(self, cap: float, prices: Mapping[Account, Price], before: Mapping[Account, Usage]) -> None:
        self._cap, self._prices, self._usage = cap, prices, dict(before)
        self._in_this_run, self._sessions = {party: 0.0 for _, party in prices}, Counter[Party]()

    @property
    def spent(self) -> float:
        return sum(price.of(self._usage[account]) for account, price in self._prices.items())

    def add(self, party: Party, usage: Usage, succeeded: bool, task: Task) -> Failure | None:
        """Returns why the run must stop, if its cost cannot be known."""
        if (task.id, party) not in self._prices:
            return None
        before = self.spent
        self._usage[task.id, party] += usage
        self._in_this_run[party] += (cost := self.spent - before)
        self._sessions[party] += cost > 0
        blind = succeeded and usage.calls and not (usage.tokens_in or usage.tokens_out)
        return CallError(Cause.MALFORMED, NO_TOKENS).blame(party) if blind else None

    def allows_more(self, of: Collection[Party], under_way: Mapping[Party, int]) -> bool:
        """Given how many sessions each party has yet to charge for.

        Until a party's cost is known, it has one session at a time, and no more are bought for it to score.
        """
        priced = self._in_this_run.keys()
        if priced & set(of):
            if any(under_way[party] and not self._sessions[party] for party in priced & {*of, "judge"}):
                return False
        elif set(of) == {"judge"}:  # replies that were paid for are scored for nothing
            return True
        due = sum(self._in_this_run[party] / n * under_way[party] for party, n in self._sessions.items() if n)
        return self.spent + due < self._cap


def spending_on(store: Store, runs: Sequence[tuple[Task, Scoring]]) -> Spending | None:
    """From what the tasks have cost so far. The cap is the last one's, and None where it has none."""
    if (cap := runs[-1][1].max_cost) is None:
        return None
    prices, before = dict[Account, Price](), dict[Account, Usage]()
    for task, scoring in runs:
        bot, judge = usage_of(store, scoring)
        used = {"bot": bot, "judge": judge, "simulator": simulator_usage(store, task.id)}
        for party, version in _called(task, scoring).items():
            if (price := version.endpoint.price) and price.of(Usage(1, 1, 1)):
                prices[task.id, party], before[task.id, party] = price, used[party]
    return Spending(cap, prices, before)


def correct_prices(store: Store, scoring: Scoring, bot: Price | None, judge: Price | None) -> None:
    """Sets those that are given. A simulated user that the judge's model plays has the judge's price."""
    with store.write():
        take_saved_prices(store, scoring)
        task = tasks.get_task(store, scoring.task_id)
        judge_plays = task.simulator and task.simulator.endpoint_id == scoring.judge.endpoint_id
        _set_prices(store, task, scoring, {"bot": bot, "judge": judge, "simulator": judge if judge_plays else None})


def take_saved_prices(store: Store, scoring: Scoring) -> None:
    """Those of the bot or models that were saved after the scoring last took its prices."""

    def saved_price(used: Version) -> Price | None:
        profile = get_profile(store, used.endpoint_id)
        if profile is None or profile.updated_at <= (scoring.priced_at or scoring.created_at):
            return None
        saved = (profile.draft, *(each.endpoint for each in versions_of(store, profile.id)))
        same = (each for each in saved if (each.url, each.model) == (used.endpoint.url, used.endpoint.model))
        return next((each.price for each in same), None)

    task = tasks.get_task(store, scoring.task_id)
    _set_prices(store, task, scoring, {party: saved_price(used) for party, used in _called(task, scoring).items()})


def _set_prices(store: Store, task: Task, scoring: Scoring, prices: Mapping[Party, Price | None]) -> None:
    for party, used in _called(task, scoring).items():
        if price := prices.get(party):
            priced = replace(used, endpoint=replace(used.endpoint, price=price))
            if party == "judge":
                tasks.update_scoring(store, scoring.id, judge=priced)
            else:
                tasks.update_task(store, task.id, **{party: priced})
            tasks.update_scoring(store, scoring.id, priced_at=datetime.now(UTC))


def _called(task: Task, scoring: Scoring) -> Parties:
    return parties_of(*((task.bot, task.simulator) if scoring.plays else (None, None)), scoring.judge)
