"""Two tasks, case by case."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends

from turnscore.core.actions.comparing import TaskComparison
from turnscore.core.analysis.statistics.intervals import Conclusion
from turnscore.core.api.common import Model, PathId, TheLanguage, TheStore
from turnscore.core.api.errors import find_task
from turnscore.core.api.routes.figures import CheckCount, Range, Revision, Timing, Usage

router = APIRouter(prefix="/comparisons", tags=["Comparisons"])


class RateDifference(Model):
    """B minus A, with its 95% interval. All null where no case was paired."""

    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    a: float | None
    b: float | None


class TagDifference(RateDifference):
    paired: int


class ComparedTask(Revision):
    task: str
    name: str
    rule: str
    judge: str
    usable_rate: float | None
    missing: int
    usable_bounds: Range | None
    checks: list[CheckCount]
    cost: dict[str, float | None]
    usage: dict[str, Usage]
    response_seconds: Timing | None
    verified: int
    verified_usable_rate: float | None


class ChangedCheck(Model):
    check: str
    sessions: list[str]


class ShownReply(Model):
    score: int | None
    reply: str | None
    reason: str


class ChangedCase(Model):
    """At the turn that changed most."""

    session_id: str
    turn: int
    question: str
    a: ShownReply
    b: ShownReply


class Comparison(Model):
    verdict: Conclusion
    headline: str
    comparable: bool
    warnings: list[str]
    paired: int
    better: int
    worse: int
    usable_rate: RateDifference
    high_usable_rate: RateDifference
    newly_failing_checks: list[ChangedCheck]
    newly_failing_must_pass: list[str]
    newly_passing_checks: list[ChangedCheck]
    newly_passing_must_pass: list[str]
    fallen_cases: list[str]
    missing_in_a: list[str]
    missing_in_b: list[str]
    missing_in_both: int
    dropped: int
    only_in_a: int
    only_in_b: int
    tags: dict[str, TagDifference]
    changed_cases: list[ChangedCase]
    a: ComparedTask
    b: ComparedTask


def _compared(store: TheStore, task_a: PathId, task_b: PathId) -> TaskComparison:
    return TaskComparison(store, [find_task(store, task_a), find_task(store, task_b)])


TheComparison = Annotated[TaskComparison, Depends(_compared)]


@router.get("/{task_a}/{task_b}", response_model=Comparison)
def compare_tasks(compared: TheComparison, language: TheLanguage) -> Any:
    """As `turnscore compare --json` prints it: B minus A, by the judge's own scores."""
    return compared.record(language)
