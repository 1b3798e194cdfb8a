"""What a new task is to do, and the limits on it."""

from typing import TypedDict

from turnscore.core.values.base import Value
from turnscore.core.values.failures import Party
from turnscore.core.values.records import KEY_CONTENT_JUDGE, Revision, RuleVersion, Scope, TaskType, Version

DEFAULT_CONCURRENCY, JUDGE_CONCURRENCY, MOST_CONCURRENCY = 16, 64, 256
MOST_REPEATS = 20
DEFAULT_TURNS, MOST_TURNS = 8, 50
DEFAULT_DRAWN, MOST_DRAWN, DRAWN_A_CALL = 20, 200, 8
TRIAL_CASES = 10
NAME_CHARS = 40

Parties = dict[Party, Version]  # those whom a run calls


def shortened(name: str, chars: int) -> str:
    return name if len(name) <= chars else f"{name[:chars].rstrip()}…"


def parties_of(bot: Version | None, simulator: Version | None, judge: Version) -> Parties:
    called: dict[Party, Version | None] = {
        "bot": bot,
        "simulator": simulator,
        "judge": judge if judge.is_model else None,
    }
    return {party: version for party, version in called.items() if version}


class Business(Value, frozen=True):
    """What a simulation with no test set draws up its scenarios from. They fill a new set."""

    description: str
    sessions: int = DEFAULT_DRAWN

    @property
    def name(self) -> str:
        return shortened(" ".join(self.description.split()), NAME_CHARS)


class Limits(TypedDict, total=False):
    """Those of a plan's limits that someone gave."""

    concurrency: int
    judge_concurrency: int
    max_cost: float


class Plan(Value, frozen=True, kw_only=True):
    name: str
    type: TaskType
    set_id: int | None = None
    business: Business | None = None  # in place of a test set
    rule: RuleVersion
    bot: Version | None = None
    judge: Version = KEY_CONTENT_JUDGE
    simulator: Version | None = None  # None is the judge's model
    max_turns: int = DEFAULT_TURNS
    concurrency: int | None = None
    judge_concurrency: int | None = None
    max_cost: float | None = None
    repeats: int = 1
    revision: Revision | None = None
    off_trend: bool = False
    tag: str | None = None  # only the cases that have it
    scope: Scope = "all"
    earlier_scoring_id: int | None = None  # where the scope is the cases that scored below 2 there

    @property
    def parties(self) -> Parties:
        simulator = (self.simulator or self.judge) if self.type == "simulation" else None
        return parties_of(None if self.type == "recorded" else self.bot, simulator, self.judge)


class Size(Value, frozen=True):
    sessions: int
    questions: int
    with_expected: int  # sessions with an expected answer or a check
    with_history: int


def calls_at_once(judge: Version, concurrency: int | None, judge_concurrency: int | None = None) -> int:
    """The judge's limit. The bot's limit holds for it too, unless it was given one, and so does its saved limit."""
    usual = JUDGE_CONCURRENCY if judge.is_model else DEFAULT_CONCURRENCY
    return judge_concurrency or min(filter(None, (concurrency, judge.endpoint.concurrency)), default=usual)
