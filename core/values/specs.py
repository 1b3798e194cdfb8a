"""What someone asks to run. The front door, `core.actions`, turns it into a plan, and a schedule stores it."""

from turnscore.core.values.base import Value
from turnscore.core.values.endpoints import Price
from turnscore.core.values.plans import DEFAULT_TURNS, Business
from turnscore.core.values.records import Revision, RuleVersion, TaskType, Version


class Reference(Value, frozen=True):
    """A saved bot, judge or rule. The key-content judge has the ID 0."""

    id: int
    name: str  # for the message when it has been deleted
    number: int | None = None  # of the version. None is the latest at each run
    price: Price | None = None  # in place of the saved one


def pinned(version: Version | RuleVersion) -> Reference:
    own_id = version.endpoint_id if isinstance(version, Version) else version.rule_id
    return Reference(own_id, version.name, version.number)


def latest(version: Version | RuleVersion) -> Reference:
    return Reference(pinned(version).id, version.name)


class Spec(Value, frozen=True, kw_only=True):
    """What is left out takes its default at each run. The cases come from one of `set_id`, `business` and `log_id`."""

    name: str = ""  # by default, the cases' and the bot version's
    type: TaskType = "replay"
    set_id: int | None = None
    business: Business | None = None
    log_id: int | None = None  # the ID of the bot whose log is scored
    sample: int | None = None  # of a log: conversations a day, or in all for a forecast
    tag: str | None = None  # only the cases that have it
    trial: bool = False  # only a few cases
    below_two_in: int | None = None  # only the cases that scored below 2 in the scoring with this ID
    bot: Reference | None = None
    judge: Reference | None = None
    rule: Reference | None = None
    checks: tuple[str, ...] = ()  # on every reply, beside the rule's
    simulator: Reference | None = None  # None is the judge
    simulator_model: str | None = None  # another model at the simulator's address
    max_turns: int = DEFAULT_TURNS
    repeats: int = 1
    revision: Revision | None = None
    off_trend: bool = False
    concurrency: int | None = None
    judge_concurrency: int | None = None
    max_cost: float | None = None
    # The rest is for a forecast, which is a log replayed on a bot.
    where: tuple[str, ...] = ()  # only the conversations with each of these FIELD=VALUE labels
    against: Reference | None = None  # side A is a replay of this bot, and not what the live one said
    test_system: bool = False  # the user has confirmed that the bots' own tools may act
    version: str = ""  # what the candidate will be called once it is released

    @property
    def is_forecast(self) -> bool:
        return self.log_id is not None and self.bot is not None
