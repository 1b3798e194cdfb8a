"""What the store gives back about tasks, and the copies that a task keeps of what it ran on."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import field
from msgspec.structs import replace

from turnscore.core.values.base import Value, digest
from turnscore.core.values.endpoints import PYTHON, Endpoint
from turnscore.core.values.failures import Failure
from turnscore.core.values.scores import Criteria

TaskType = Literal["replay", "simulation", "recorded"]
Status = Literal["ready", "running", "stopped", "failed", "done"]
Scope = Literal["all", "trial", "below_two", "tag", "log", "forecast"]
RuleOrigin = Literal["starter", "typed", "copied", "optimised", "file"]


class Version(Value, frozen=True):
    """A published version of a bot or a judge model."""

    endpoint_id: int
    name: str
    number: int
    endpoint: Endpoint
    note: str
    author: str
    created_at: datetime
    demo: bool

    @property
    def label(self) -> str:
        return f"{self.name} v{self.number}"

    @property
    def is_function(self) -> bool:
        """Of a bot."""
        return self.endpoint.kind == PYTHON

    @property
    def is_model(self) -> bool:
        """Whether this judge is a model, and not the key-content judge."""
        return self.endpoint.kind != KEY_CONTENT


KEY_CONTENT = "key-content"
KEY_CONTENT_JUDGE = Version(0, KEY_CONTENT, 1, Endpoint(KEY_CONTENT), "", "", datetime.fromtimestamp(0, UTC), False)


class Fingerprint(Value, frozen=True):
    """All that decides a judge's verdicts, beside the rule."""

    model: str
    revision: int  # of our prompt or algorithm
    url: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    context_chars: int | None = None


class RuleVersion(Value, frozen=True):
    id: int
    rule_id: int
    name: str
    number: int
    criteria: Criteria
    origin: RuleOrigin
    author: str
    created_at: datetime
    language: str | None
    demo: bool
    added_checks: tuple[str, ...] = ()  # those in `criteria` that one scoring added to the stored version's

    @property
    def label(self) -> str:
        return f"{self.name} v{self.number}"

    def with_checks(self, checks: Sequence[str]) -> "RuleVersion":
        """A copy for one scoring, with these in place of any that were added before."""
        own = tuple(check for check in self.criteria.checks if check not in self.added_checks)
        added = tuple(check for check in dict.fromkeys(checks) if check not in own)
        return replace(self, criteria=replace(self.criteria, checks=own + added), added_checks=added)


class Scoring(Value, frozen=True):
    """One pass of a judge and a rule version over a task, with the state of its run."""

    id: int
    task_id: int
    rule: RuleVersion
    judge: Version
    fingerprint: Fingerprint
    author: str
    created_at: datetime
    completed_at: datetime | None  # set once it has been through every played session, and its figures can be used
    status: Status
    failure: Failure | None  # what stopped it
    max_cost: float | None
    plays: bool  # its runs also play the sessions that have no transcript. A re-score calls no bot
    for_comparison: bool  # it does not become the task's current scoring by itself
    priced_at: datetime | None  # when a resume last corrected its prices

    @property
    def method(self) -> str:
        return method_of(self.rule.criteria, self.fingerprint)

    def is_by(self, version: RuleVersion) -> bool:
        """Whether it has that version's criteria, apart from the checks that its run added."""
        return self.rule.criteria == version.with_checks(self.rule.added_checks).criteria


class Revision(Value, frozen=True):
    """What a command said of the code that it tested."""

    commit: str = ""
    dirty: bool = False  # tracked files differed from the commit
    labels: tuple[str, ...] = ()


class Task(Value, frozen=True):
    """Its status, failure and spending cap are read from its scorings."""

    id: int
    name: str
    type: TaskType
    status: Status  # of the current scoring, or "running" while any runs
    failure: Failure | None  # what stopped the current scoring
    set_id: int | None
    set_name: str
    scope: Scope
    cases_hash: str
    bot: Version | None
    simulator: Version | None
    max_turns: int  # of a simulated session
    business: str  # the description that its scenarios are drawn up from, if it began with no test set
    concurrency: int | None  # None unless someone gave one, as is judge_concurrency
    scoring_id: int  # the current one, whose figures stand
    last_run_scoring_id: int  # the one that is running, or ran last
    rescoring: bool  # that one calls no bot
    demo: bool
    author: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    repeats: int  # how often it plays each case
    log_bot_id: int | None  # whose log it scores, in place of a test set
    judge_concurrency: int | None = None
    max_cost: float | None = None  # of the scoring that plays
    tag: str | None = None  # it plays only the cases that have it
    revision: Revision | None = None
    off_trend: bool = False  # as someone's own test is


def method_of(criteria: Criteria, fingerprint: Fingerprint) -> str:
    """Equal for scorings whose verdicts can be reused and compared."""
    return digest(criteria.key, fingerprint)


class Problem(Value, frozen=True):
    """One thing that is wrong with a bot."""

    name: str
    suggestion: str
