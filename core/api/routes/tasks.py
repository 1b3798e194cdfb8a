"""Tasks: creating, running and their figures."""

import math
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, cast

from fastapi import APIRouter
from msgspec.structs import asdict
from pydantic import Field

from turnscore.core.actions import rescoring, running
from turnscore.core.actions.specs import plan_of
from turnscore.core.analysis.summary import judge_name, revision_record, task_summary
from turnscore.core.api.common import Body, Id, Model, Page, Paging, TheStore
from turnscore.core.api.errors import TheScoring, TheTask, find_set, find_task, refusing
from turnscore.core.api.routes.endpoints import Version
from turnscore.core.api.routes.figures import Figures, Revision
from turnscore.core.store import tasks
from turnscore.core.store.database import Store
from turnscore.core.store.planning import size_of
from turnscore.core.tasks import control
from turnscore.core.tasks.choosing import bot_named, judge_named, rule_named
from turnscore.core.tasks.costs import estimate
from turnscore.core.tasks.planning import check_plan
from turnscore.core.tasks.rescoring import live_history_warning
from turnscore.core.values import records
from turnscore.core.values.failures import Party
from turnscore.core.values.plans import DEFAULT_CONCURRENCY, DEFAULT_TURNS, Limits
from turnscore.core.values.specs import Spec, pinned

router = APIRouter(prefix="/tasks", tags=["Tasks"])


class Running(Body):
    concurrency: int | None = Field(
        default=None, description="Sessions at the bot at once. Alone, it limits the judge too"
    )
    judge_concurrency: int | None = None
    max_cost: float | None = Field(default=None, description="The spending cap. Null lifts one that was set")

    @property
    def limits(self) -> Limits:
        given = self.model_dump(include=set(Running.model_fields), exclude_none=True)
        lifted = {"max_cost": math.inf} if "max_cost" in self.model_fields_set else {}
        return cast(Limits, lifted | given)


class Method(Running):
    rule: str | None = Field(default=None, description="NAME, or NAME@2 for its second version")
    judge: str | None = Field(default=None, description="NAME, NAME@2 or key-content")
    checks: list[str] | None = Field(default=None, description="On every reply, beside the rule's: `latency: 3000`")

    def method(self, store: Store) -> rescoring.Method:
        rule = None if self.rule is None else pinned(rule_named(store, self.rule))
        judge = None if self.judge is None else pinned(judge_named(store, self.judge))
        return rescoring.Method(rule, judge, self.checks)


class NewTask(Method):
    name: str = Field("", description="By default, the set's and the bot version's")
    set_id: Id
    type: records.TaskType = "replay"
    bot: str | None = Field(default=None, description="NAME, or NAME@2 for its second version")
    tag: str | None = Field(default=None, description="Only the cases that have it")
    repeats: int = Field(1, description="How often each case is played")
    max_turns: int = Field(DEFAULT_TURNS, description="Of a simulated session")
    start: bool = True


class Estimate(Model):
    sessions: int
    cost: dict[Party, float | None] = Field(description="Null with no price, or no earlier task to go by")


class Rescore(Model):
    rule: str
    judge: str
    status: records.Status
    error: str | None


class Progress(Model):
    done: int
    total: int
    seconds_left: float | None


class Task(Revision):
    id: int
    name: str
    type: records.TaskType
    status: records.Status
    set_id: int | None
    set_name: str
    bot: Version | None
    tag: str | None
    repeats: int
    off_trend: bool
    concurrency: int | None
    judge_concurrency: int | None
    max_cost: float | None
    author: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: str | None = Field(default=None, description="What stopped a failed task")
    progress: Progress | None = Field(default=None, description="While it runs")
    rescore: Rescore | None = Field(default=None, description="One that does not stand: running, stopped or failed")
    rescore_warning: str | None = Field(default=None, description="What a re-score of it changes beyond the task")


@router.get("", response_model=Page[Task])
def list_tasks(store: TheStore, paging: Paging, search: str = "") -> Any:
    """Latest first."""
    return paging.of(tasks.list_tasks(store, search), lambda part: [_shown(store, task) for task in part])


@router.post("", status_code=201)
def create_task(store: TheStore, body: NewTask) -> Task:
    """With no rule or judge named, the defaults score. It runs in the background: ask for it until it has ended."""
    return _now(store, *running.run(store, [_spec(store, body)], start=body.start))


@router.post("/estimate")
def estimate_task(store: TheStore, body: NewTask) -> Estimate:
    """What that task would cost, by the tokens of earlier ones. Nothing is created."""
    plan = plan_of(store, _spec(store, body))
    check_plan(store, plan)
    return Estimate(sessions=size_of(store, plan).sessions, cost=estimate(store, plan))


@router.get("/{task_id}")
def get_task(store: TheStore, task: TheTask) -> Task:
    return _shown(store, task)


@router.delete("/{task_id}", status_code=204)
def delete_task(store: TheStore, task: TheTask) -> None:
    """Its sessions, scores and verifications go with it."""
    control.delete(store, task.id)


@router.post("/{task_id}/start", status_code=202)
def start_task(store: TheStore, task: TheTask, body: Running = Running()) -> Task:
    """Starts or resumes it or its unfinished re-score, and retries what failed. 409 while it runs."""
    with _unless_running(store, task):
        rescoring.resume(store, task.id, limits=body.limits)
    return _now(store, task.id)


@router.post("/{task_id}/stop")
def stop_task(store: TheStore, task: TheTask) -> Task:
    """Answers once it has stopped. What it has done is kept."""
    control.stop(store, task.id, wait=True)
    return _now(store, task.id)


@router.post("/{task_id}/rescore", status_code=202)
def rescore_task(store: TheStore, task: TheTask, body: Method = Method()) -> Task:
    """It keeps its rule, checks and judge unless given others. The old figures stand until it has all their scores.

    For a task that scored live traffic this rewrites the live history, as the task's `rescore_warning` says.
    """
    method = body.method(store)
    with _unless_running(store, task):
        rescoring.rescore(store, task.id, method, limits=body.limits)
    return _now(store, task.id)


@router.post("/{task_id}/rescore/accept")
def accept_rescore(store: TheStore, task: TheTask) -> Task:
    """Lets the figures of a re-score that failed or was stopped stand, with their gaps."""
    with _unless_running(store, task):
        control.accept_rescore(store, task.id)
    return _now(store, task.id)


@router.delete("/{task_id}/rescore")
def discard_rescore(store: TheStore, task: TheTask) -> Task:
    """Deletes a re-score that failed or was stopped."""
    with _unless_running(store, task):
        control.discard_rescore(store, task.id)
    return _now(store, task.id)


@router.get("/{task_id}/figures", response_model=Figures)
def get_figures(store: TheStore, task: TheTask, scoring: TheScoring) -> Any:
    """As `turnscore run --json` prints them. They are partial until `status` is done."""
    return task_summary(store, task, scoring)


def _spec(store: Store, body: NewTask) -> Spec:
    method = body.method(store)
    return Spec(
        **body.model_dump(include={"name", "type", "tag", "repeats", "max_turns", *Running.model_fields}),
        set_id=find_set(store, body.set_id).id,
        bot=None if body.bot is None else pinned(bot_named(store, body.bot)),
        rule=method.rule,
        judge=method.judge,
        checks=tuple(method.checks or ()),
    )


def _unless_running(store: Store, task: records.Task) -> AbstractContextManager[None]:
    return refusing(409 if control.work_on(store, task.id) else 400)


def _now(store: Store, task_id: int) -> Task:
    return _shown(store, find_task(store, task_id))


def _shown(store: Store, task: records.Task) -> Task:
    shown, work = Task.model_validate(asdict(task) | revision_record(task)), control.work_on(store, task.id)
    shown.error = str(task.failure.message) if task.failure else None
    shown.progress = Progress.model_validate(work) if work and task.status == "running" else None
    shown.concurrency = task.concurrency or DEFAULT_CONCURRENCY
    if warning := live_history_warning([task]):
        shown.rescore_warning = str(warning)
    if pending := tasks.pending_rescore(store, task):
        shown.rescore = Rescore(
            rule=pending.rule.label,
            judge=judge_name(pending.judge),
            status=pending.status,
            error=str(pending.failure.message) if pending.failure else None,
        )
    return shown
