"""The shape of a task's figures, which `summary.task_summary` fills."""

from pydantic import Field

from turnscore.core.api.common import Model
from turnscore.core.values.failures import Cause, Party
from turnscore.core.values.records import Status, TaskType
from turnscore.core.values.scores import LowCause


class Range(Model):
    low: float
    high: float


BOUNDS = "From every missing score a miss to every one a hit. Null without gaps, and for replies"


class Quality(Model):
    """A rate over nothing is null."""

    scored: int
    usable_rate: float | None
    high_usable_rate: float | None
    usable_interval: Range | None = Field(description="95%")
    high_usable_interval: Range | None = Field(description="95%")
    usable_bounds: Range | None = Field(description=BOUNDS)
    high_usable_bounds: Range | None = Field(description=BOUNDS)
    mean: float | None
    distribution: dict[int, int]


class Failures(Model):
    party: Party
    cause: Cause
    sessions: int
    example: str


class Timing(Model):
    median: float
    p95: float
    longest: float


class Usage(Model):
    calls: int
    tokens_in: int
    tokens_out: int
    tokens_cached: int
    calls_uncounted: int


class CheckCount(Model):
    check: str
    passed: int
    failed: int


class Revision(Model):
    commit: str | None = Field(description="Of the folder in which a command started the task")
    dirty: bool | None = Field(description="Whether tracked files differed from it")
    labels: list[str]


class Figures(Revision):
    task: str
    name: str
    type: TaskType
    status: Status
    error: str | None
    bot: str | None
    set: str
    rule: str
    judge: str
    test_success_rate: float | None
    scoring_success_rate: float | None
    sessions: Quality
    replies: Quality
    total: int
    failed: int
    unscored: int
    waiting: int
    excluded: int
    flaky: int
    verified: int
    checks: list[CheckCount]
    causes: dict[LowCause, int]
    pass_k: list[float | None]
    cost: dict[str, float | None] = Field(description="Null where it is not known")
    reused: int
    failures: list[Failures]
    response_seconds: Timing | None
    first_token_seconds: Timing | None
    usage: dict[str, Usage]
