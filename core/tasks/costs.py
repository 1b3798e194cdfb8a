"""What a task is likely to cost, and keeping a run under its spending cap."""

from collections import Counter
from collections.abc import Collection, Mapping

from turnscore.core.store.database import Store
from turnscore.core.store.planning import simulator_usage, size_of
from turnscore.core.store.tallies import costs_of
from turnscore.core.store.usage import usual_usage
from turnscore.core.values.failures import CallError, Cause, Failure, Party
from turnscore.core.values.i18n import Message
from turnscore.core.values.plans import Parties, Plan, parties_of
from turnscore.core.values.records import Scoring, Task
from turnscore.core.values.sessions import Usage

NO_TOKENS = Message("it gives no token counts, so the spending cap cannot be kept")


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

    def __init__(self, cap: float, parties: Parties, before: Mapping[Party, Usage]) -> None:
        prices = {party: version.endpoint.price for party, version in parties.items()}
        self._prices = {party: price for party, price in prices.items() if price and price.of(Usage(1, 1, 1))}
        self._left = cap - sum(price.of(before[party]) for party, price in self._prices.items())
        self._spent, self._sessions = dict.fromkeys(self._prices, 0.0), Counter[Party]()

    def add(self, party: Party, usage: Usage, succeeded: bool) -> Failure | None:
        """Returns why the run must stop, if its cost cannot be known."""
        if party not in self._prices:
            return None
        cost = self._prices[party].of(usage)
        self._left -= cost
        self._spent[party] += cost
        self._sessions[party] += cost > 0
        blind = succeeded and usage.calls and not (usage.tokens_in or usage.tokens_out)
        return CallError(Cause.MALFORMED, NO_TOKENS).blame(party) if blind else None

    def allows_more(self, of: Collection[Party], under_way: Mapping[Party, int]) -> bool:
        """Given how many sessions each party has yet to charge for. Until its cost is known, it has one at a time."""
        if set(of) == {"judge"} and "judge" not in self._prices:  # replies that were paid for are scored for nothing
            return True
        if any(under_way[party] and not self._sessions[party] for party in of if party in self._prices):
            return False
        return sum(self._spent[party] / n * under_way[party] for party, n in self._sessions.items() if n) < self._left


def spending_on(store: Store, task: Task, scoring: Scoring) -> Spending | None:
    """From what the task has cost so far. None where its run has no cap."""
    if scoring.max_cost is None:
        return None
    costs, players = costs_of(store, scoring), (task.bot, task.simulator) if scoring.plays else (None, None)
    before: dict[Party, Usage] = {"bot": costs.bot, "judge": costs.judge, "simulator": simulator_usage(store, task.id)}
    return Spending(scoring.max_cost, parties_of(*players, scoring.judge), before)
