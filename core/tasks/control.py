"""What people do with tasks: start, stop, resume, re-score and delete."""

import math

from turnscore.core.background.lifecycle import all_running, stop_group
from turnscore.core.background.work import Work
from turnscore.core.endpoints.keys import Keys
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.store import tasks
from turnscore.core.store.database import Store
from turnscore.core.store.findings import drop_unfinished_findings
from turnscore.core.store.forecasts import forecast_of
from turnscore.core.store.planning import drop_unfilled_set
from turnscore.core.store.queue import requeue_failed, requeue_unscored
from turnscore.core.store.sessions import Filter, session_numbers
from turnscore.core.tasks.costs import correct_prices, spending_on, take_saved_prices
from turnscore.core.tasks.planning import check_limits, check_method, judge_limit_of, with_saved_limit
from turnscore.core.tasks.rescoring import check_history_stays
from turnscore.core.tasks.runner import KIND, run_with, taking_in_task
from turnscore.core.values.endpoints import Price
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import Limits, calls_at_once, parties_of
from turnscore.core.values.records import RuleVersion, Scoring, Version


def work_on(store: Store, task_id: int) -> Work | None:
    taking_in = (work for work in all_running(store) if work.group == taking_in_task(task_id))
    return KIND.work_on(store, task_id) or next(taking_in, None)


def stop(store: Store, task_id: int, wait: bool = False) -> None:
    work = work_on(store, task_id)
    KIND.stop(store, task_id)
    stop_group(store, taking_in_task(task_id))
    if work and wait:
        work.finished.wait()


def start(
    store: Store, task_id: int, keys: Keys = Keys(), limits: Limits | None = None, cluster: str | None = None
) -> Work:
    """Starts or resumes a task, and tries its failed and unscored sessions again. `cluster` overrides the setting."""
    with store.write():
        sides = [tasks.get_task(store, each) for each in _with_other_side(store, task_id)]
        *others, own = [tasks.get_scoring(store, task.scoring_id) for task in sides]
        if any(each.method != own.method for each in others):
            raise UserError("The sides of this forecast stand on different rules or judges. Re-score them alike first.")
        for task in sides:
            _check_idle(store, task.id)
            tasks.let_current_play(store, task)
        for other in others:
            take_saved_prices(store, other)
            _requeue(store, tasks.get_scoring(store, other.id))
        return _run(store, tasks.get_scoring(store, own.id), keys, limits, cluster)


def resume(
    store: Store, task_id: int, keys: Keys = Keys(), limits: Limits | None = None, cluster: str | None = None
) -> Work:
    """Goes on with whatever ran last: the task itself, or a re-score of it that was left unfinished."""
    with store.write():
        task = tasks.get_task(store, task_id)
        go_on = start if tasks.scoring_to_resume(store, task).id == task.scoring_id else retry_rescore
        return go_on(store, task_id, keys, limits, cluster)


def rescore(
    store: Store,
    task_id: int,
    rule: RuleVersion,
    judge: Version,
    keys: Keys = Keys(),
    limits: Limits | None = None,
    cluster: str | None = None,
    for_comparison: bool = False,
) -> Work:
    """Adds a scoring of the sessions already played. It replaces the old figures once it has all their scores.

    One that is made for a comparison leaves them standing.
    """
    with store.write():
        task = tasks.get_task(store, task_id)
        if task.type == "simulation" and not judge.is_model:
            raise UserError(
                "A simulation has no expected answers, so the key-content judge cannot score it. Choose a judge model."
            )
        check_method(rule, judge)
        tasks.update_task(store, task_id, judge_concurrency=judge_limit_of(store, task, with_saved_limit(store, judge)))
        scoring_id = tasks.add_scoring(
            store, task_id, rule, judge, fingerprint_of(judge), for_comparison=for_comparison
        )
        if not session_numbers(store, tasks.get_scoring(store, scoring_id), Filter(states=("to_score",))):
            raise UserError("This task has no played sessions to score.")
        work = retry_rescore(store, task_id, keys, limits, cluster)
        if not for_comparison:
            drop_unfinished_findings(store, task_id)
            stop_group(store, score_readers(task_id))
        return work


def retry_rescore(
    store: Store, task_id: int, keys: Keys = Keys(), limits: Limits | None = None, cluster: str | None = None
) -> Work:
    """Asks only for the verdicts that it lacks."""
    with store.write():
        return _run(store, _ended_rescore(store, task_id), keys, limits, cluster)


def accept_rescore(store: Store, task_id: int) -> None:
    with store.write():
        make_current(store, _ended_rescore(store, task_id))


def make_current(store: Store, scoring: Scoring) -> None:
    """Its figures stand, with their gaps."""
    with store.write():
        _check_idle(store, scoring.task_id)
        if not session_numbers(store, scoring, Filter(states=("scored",))):
            raise UserError("It scored no session, so it has no figures to use.")
        tasks.pick_scoring(store, scoring)


def discard_rescore(store: Store, task_id: int) -> None:
    with store.write():
        tasks.delete_scoring(store, _ended_rescore(store, task_id).id)


def delete(store: Store, task_id: int) -> None:
    """A side of a forecast takes the other with it."""
    task_ids = _with_other_side(store, task_id)
    for each in task_ids:
        stop(store, each, wait=True)
    with store.write():
        for each in task_ids:
            _check_idle(store, each)
            stop_group(store, score_readers(each))
            drop_unfilled_set(store, each)
            tasks.delete_task(store, each)


def score_readers(task_id: int) -> object:
    """The group of the work that reads a task's scores, and is of no use once they are replaced or deleted."""
    return "readers of task", task_id


def set_prices(store: Store, task_id: int, bot: Price | None, judge: Price | None) -> None:
    """Of the scoring that a resume goes on with. What it has already spent is counted again at them."""
    with store.write():
        _check_idle(store, task_id)
        for each in _with_other_side(store, task_id):
            scoring = tasks.scoring_to_resume(store, tasks.get_task(store, each))
            correct_prices(store, scoring, bot if each == task_id else None, judge)


def spent_of_cap(store: Store, scoring: Scoring) -> float | None:
    """What its cap has been charged so far. None where it has no cap."""
    *others, task = run_with(store, tasks.get_task(store, scoring.task_id))
    runs = [(other, tasks.get_scoring(store, other.scoring_id)) for other in others if scoring.plays]
    spending = spending_on(store, [*runs, (task, scoring)])
    return spending.spent if spending else None


def _run(store: Store, scoring: Scoring, keys: Keys, limits: Limits | None, cluster: str | None) -> Work:
    take_saved_prices(store, scoring)
    _set_limits(store, tasks.get_scoring(store, scoring.id), limits)
    _requeue(store, scoring)
    check_history_stays(store, scoring)
    return KIND.start(store, scoring.task_id, keys=keys, cluster=cluster)


def _with_other_side(store: Store, task_id: int) -> tuple[int, ...]:
    forecast = forecast_of(store, task_id)
    return forecast.task_ids if forecast else (task_id,)


def _requeue(store: Store, scoring: Scoring) -> None:
    if scoring.plays:
        requeue_failed(store, scoring)
    requeue_unscored(store, scoring)
    tasks.update_task(store, scoring.task_id, last_run_scoring_id=scoring.id)


def _set_limits(store: Store, scoring: Scoring, limits: Limits | None) -> None:
    """Limits that are not given stay as they were, and an infinite cap is none."""
    task, given = tasks.get_task(store, scoring.task_id), limits or {}
    concurrency = given.get("concurrency", task.concurrency)
    judge = with_saved_limit(store, scoring.judge)
    judge_concurrency = given.get(
        "judge_concurrency", None if "concurrency" in given else judge_limit_of(store, task, judge)
    )
    cap = given.get("max_cost", scoring.max_cost)
    cap = None if cap == math.inf else cap
    players = (task.bot, task.simulator) if scoring.plays else (None, None)
    check_limits(parties_of(*players, judge), concurrency, judge_concurrency, cap)
    if not scoring.plays and "concurrency" in given:  # the bot's limit stays for a resume or the next run
        concurrency, judge_concurrency = task.concurrency, calls_at_once(judge, concurrency, judge_concurrency)
    tasks.update_task(store, task.id, concurrency=concurrency, judge_concurrency=judge_concurrency)
    tasks.update_scoring(store, scoring.id, judge=judge, max_cost=cap)


def _ended_rescore(store: Store, task_id: int) -> Scoring:
    _check_idle(store, task_id)
    scoring = tasks.pending_rescore(store, tasks.get_task(store, task_id))
    if scoring is None:
        raise UserError("This task has no unfinished re-score.")
    return scoring


def _check_idle(store: Store, task_id: int) -> None:
    if work_on(store, task_id):
        raise UserError("This task is still running.")
