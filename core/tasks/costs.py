"""What a task is likely to cost, and keeping a run under its spending cap."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from turnscore.core.store.database import Store
from turnscore.core.store.planning import simulator_usage, size_of
from turnscore.core.store.tallies import costs_of
from turnscore.core.store.usage import usual_usage
from turnscore.core.values.endpoints import Price
from turnscore.core.values.failures import CallError, Cause, Failure, Party
from turnscore.core.values.i18n import Message
from turnscore.core.values.plans import Plan, parties_of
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

    def __init__(self, left: float, prices: Mapping[tuple[int, Party], Price]) -> None:
        """The prices are by task ID and party: the sides of a forecast have a bot each."""
        self._left, self._prices = left, prices
        self._spent, self._sessions = {party: 0.0 for _, party in prices}, Counter[Party]()

    def add(self, party: Party, usage: Usage, succeeded: bool, task: Task) -> Failure | None:
        """Returns why the run must stop, if its cost cannot be known."""
        if (price := self._prices.get((task.id, party))) is None:
            return None
        cost = price.of(usage)
        self._left -= cost
        self._spent[party] += cost
        self._sessions[party] += cost > 0
        blind = succeeded and usage.calls and not (usage.tokens_in or usage.tokens_out)
        return CallError(Cause.MALFORMED, NO_TOKENS).blame(party) if blind else None

    def allows_more(self, of: Collection[Party], under_way: Mapping[Party, int]) -> bool:
        """Given how many sessions each party has yet to charge for. Until its cost is known, it has one at a time."""
        if set(of) == {"judge"} and "judge" not in self._spent:  # replies that were paid for are scored for nothing
            return True
        if any(under_way[party] and not self._sessions[party] for party in of if party in self._spent):
            return False
        return sum(self._spent[party] / n * under_way[party] for party, n in self._sessions.items() if n) < self._left


def spending_on(store: Store, runs: Sequence[tuple[Task, Scoring]]) -> Spending | None:
    """From what the tasks have cost so far. The cap is the last one's, and None where it has none."""
    if (left := runs[-1][1].max_cost) is None:
        return None
    prices = {}
    for task, scoring in runs:
        costs, players = costs_of(store, scoring), (task.bot, task.simulator) if scoring.plays else (None, None)
        before = {"bot": costs.bot, "judge": costs.judge, "simulator": simulator_usage(store, task.id)}
        for party, version in parties_of(*players, scoring.judge).items():
            if (price := version.endpoint.price) and price.of(Usage(1, 1, 1)):
                prices[task.id, party] = price
                left -= price.of(before[party])
    return Spending(left, prices)
