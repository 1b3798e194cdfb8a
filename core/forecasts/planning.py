"""Drawing a forecast's sample, saying what it will cost, and storing it as two tasks."""

from functools import cached_property
from math import sqrt
from typing import Any

from msgspec.structs import asdict, replace

from turnscore.core.analysis.formats import money
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.logs.scoring import NEEDS_A_MODEL, can_score, conversations_of, today
from turnscore.core.logs.trend import days_name
from turnscore.core.store import forecasts
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import traffic
from turnscore.core.store.names import LONGEST_NAME, tidy_name
from turnscore.core.store.planning import add_sessions
from turnscore.core.store.tasks import hash_cases
from turnscore.core.store.usage import usual_usage
from turnscore.core.tasks.jobs import recorded
from turnscore.core.tasks.planning import create_forecast_side, task_name
from turnscore.core.tasks.reusing import logged_verdicts, verdict_among
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.failures import Party
from turnscore.core.values.forecasts import MOST_SAMPLE, Forecast
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.plans import Plan, shortened
from turnscore.core.values.recorded import stands_in_for_tools
from turnscore.core.values.records import Version

USUAL_DAYS = 7
USUAL_CHANGE = 0.2  # the share of conversations that a release fixes or breaks


class Outlay(Value, frozen=True):
    """What a forecast will take, at the most, and how narrow its answer will be."""

    sample: int
    conversations: int  # that the sample stands for
    bot_calls: int
    judge_calls: int  # were every conversation to change
    reused: int  # verdicts that side A has already
    cost: dict[Party, float | None]  # None without a price, or an earlier task to go by
    margin: float

    @property
    def sentences(self) -> list[Message]:
        found = [
            Message(
                "It replays {n:,} of {total:,} {total:conversation|conversations}. Questions to the bot: {bot:,}. "
                "Calls to the judge: at most {judge:,}. Verdicts that serve again: {reused:,}.",
                n=self.sample,
                total=self.conversations,
                bot=self.bot_calls,
                judge=self.judge_calls,
                reused=self.reused,
            ),
            Message(
                "If one conversation in five changes, the answer will be within about {points:.0f} points either way.",
                points=100 * self.margin,
            ),
        ]
        if any(cost is not None for cost in self.cost.values()):
            bot, judge = (money(self.cost.get(party)) for party in ("bot", "judge"))
            found.append(Message("Estimated cost: bot {bot}, judge at most {judge}.", bot=bot, judge=judge))
        return found


class Draft:
    """A forecast that is not stored yet, or the part that an extension adds to `extending`."""

    def __init__(
        self,
        store: Store,
        log: Log,
        selection: Selection,
        size: int,
        plan: Plan,
        against: Version | None,
        extending: Forecast | None = None,
    ) -> None:
        if not 1 <= size <= MOST_SAMPLE:
            raise UserError("A forecast's sample must be from 1 to {most:,} conversations.", most=MOST_SAMPLE)
        self._store, self._log, self.plan, self._against, self._extending = store, log, plan, against, extending
        self.selection, self._days = period_for(store, log, selection)
        self._held = forecasts.keys_in(store, extending.task_id) if extending else {}
        taken = set(self._held.values())
        drawn = [key for key in forecasts.draw_sample(store, log, self.selection, size) if key not in taken]
        self._cases = {key: each.case for key, each in conversations_of(store, drawn[: max(0, size - len(taken))])}
        if not self._cases and extending:
            raise UserError("That adds no conversation to the {n:,} in its sample.", n=len(taken))
        if not self._cases:
            raise UserError("The log has no answered conversations on those days.")
        if not can_score(store, plan, list(self._cases)):
            raise UserError("{cause}", cause=NEEDS_A_MODEL)

    @cached_property
    def conversations(self) -> int:
        rows = traffic(self._store, self._log, self.selection)
        return round(sum(row.conversations * row.weight for row in rows if row.answered))

    @property
    def risk(self) -> Message | None:
        """Why someone has to confirm that the bot is a test system."""
        acting = [bot for bot in (self.plan.bot, self._against) if bot and not stands_in_for_tools(bot.endpoint)]
        with_tools = sum(any(turn.evidence.tools for turn in case.turns) for case in self._cases.values())
        if not (acting and with_tools):
            return None
        return Message(
            "The live bot called tools in {n:,} of these conversations. Replaying them on {bots} may do the same "
            "things again, such as refunding an order twice.",
            n=with_tools,
            bots=", ".join(bot.label for bot in acting),
        )

    @cached_property
    def outlay(self) -> Outlay:
        plan, count = self.plan, len(self._cases)
        bots = [bot for bot in (plan.bot, self._against) if bot]
        questions = sum(turn.question is not None for case in self._cases.values() for turn in recorded(case).turns)
        reused = self._reused() if plan.judge.is_model and not self._against else 0
        judge_calls = 2 * count - reused if plan.judge.is_model else 0
        at_bots = [self._cost(replace(plan, bot=bot), "bot", count) for bot in bots]
        cost: dict[Party, float | None] = {"bot": None if None in at_bots else sum(filter(None, at_bots))}
        if plan.judge.is_model:
            cost["judge"] = self._cost(plan, "judge", judge_calls)
        margin = min(1, 2 * sqrt(USUAL_CHANGE / (count + len(self._held))))
        return Outlay(count, self.conversations, questions * len(bots), judge_calls, reused, cost, margin)

    @property
    def record(self) -> dict[str, Any]:
        return asdict(self.outlay) | {"needs_test_system": self.risk is not None}

    def _reused(self) -> int:
        known = logged_verdicts(self._store, self.plan.rule, fingerprint_of(self.plan.judge), list(self._cases))
        return sum(bool(verdict_among(known[key], recorded(case))) for key, case in self._cases.items())

    def _cost(self, plan: Plan, party: Party, sessions: int) -> float | None:
        """The log's own scoring tells best what the judge takes for one of its conversations."""
        usual = party == "judge" and usual_usage(self._store, replace(plan, type="recorded"), party)
        usual, price = usual or usual_usage(self._store, plan, party), plan.parties[party].endpoint.price
        return price.of(usual[0]) / usual[1] * sessions if price and usual else None

    def check_confirmed(self, test_system: bool) -> None:
        if self.risk and not test_system:
            raise UserError("{risk} If it is a test system, confirm that with --test-system.", risk=self.risk)

    def save(self, version: str = "", test_system: bool = False) -> int:
        """Returns the forecast's ID. It has yet to be started."""
        self.check_confirmed(test_system)
        store, counts = self._store, {"conversations": self.conversations, "days": self._days}
        with store.write():
            if self._extending:
                sides = self._extending.task_ids
                forecasts.update_forecast(store, sides[1], extended=True, **counts)
            else:
                sides = self._create_sides()
                own = {"bot_id": self._log.bot_id, "selection": self.selection, "version": self._version(version)}
                forecasts.insert_forecast(store, baseline_task_id=sides[0], task_id=sides[1], **own, **counts)
            for task_id in sides:
                _add(store, task_id, self._cases, first=max(self._held, default=0) + 1)
        return sides[1]

    def _create_sides(self) -> tuple[int, int]:
        log, plan, first, last = self._log, self.plan, self.selection.first, self.selection.last
        assert first and last
        source = f"{shortened(log.name, LONGEST_NAME // 4)} · {days_name(first, last)}"
        name_a = task_name(source, self._against) if self._against else f"{source} · live"
        side_a = replace(plan, bot=self._against, name=name_a, max_cost=None, revision=None)
        side_b = replace(plan, name=plan.name or task_name(source, plan.bot))
        a, b = (create_forecast_side(self._store, side, log.name, log.demo) for side in (side_a, side_b))
        return a, b

    def _version(self, given: str) -> str:
        bot = self.plan.bot
        assert bot
        return tidy_name(given or (f"v{bot.number}" if bot.endpoint_id == self._log.bot_id else bot.label))


def period_for(store: Store, log: Log, selection: Selection) -> tuple[Selection, int]:
    """With both of its days, and how many of them had traffic. By default, the last seven that had."""
    days = forecasts.days_with_traffic(store, log, Selection(selection.first, selection.last))
    if not selection.first:  # one conversation from a wrong clock must not take a day's place
        days = ([day for day in days if day <= (selection.last or today(log))] or days)[-USUAL_DAYS:]
    if not days:
        raise UserError("The log has no answered conversations on those days.")
    return replace(selection, first=days[0], last=days[-1]), len(days)


def _add(store: Store, task_id: int, cases: dict[int, Case], first: int) -> None:
    add_sessions(store, task_id, cases.values(), first)
    forecasts.record_copies(store, task_id, list(cases), first)
    hash_cases(store, task_id)
