"""When a new scoring takes an old one's place."""

from collections.abc import Iterable

from msgspec.structs import replace

from turnscore.core.analysis.summary import KEY_CONTENT, judge_name
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.store import tasks
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import Filter, get_sessions, session_numbers
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.records import Scoring, Task, method_of

SCORED = Filter(states=("scored",), excluded=False)


def conclude(store: Store, scoring: Scoring) -> Failure | None:
    """For a scoring that has been through every session. Returns why it does not stand, if it is a re-score."""
    with store.write():
        task = tasks.get_task(store, scoring.task_id)
        if task.scoring_id != scoring.id:
            unscored = session_numbers(store, scoring, Filter(states=("unscored",)))
            gaps = _scores_it_lacks(store, task, scoring) if session_numbers(store, scoring, SCORED) else unscored
            if gaps:
                return get_sessions(store, scoring, gaps[:1])[0].failure
        tasks.complete_scoring(store, scoring)
        return None


def why_unfinished(store: Store, task: Task, rescore: Scoring) -> Message:
    """Of a re-score that ended and does not stand."""
    judge, rule = judge_name(rescore.judge) if rescore.judge.is_model else KEY_CONTENT, rescore.rule.label
    if rescore.failure:
        ending = Message(
            "The re-score by {judge} with {rule} failed ({cause}).",
            judge=judge,
            rule=rule,
            cause=rescore.failure.message,
        )
    else:
        ending = Message("The re-score by {judge} with {rule} was stopped.", judge=judge, rule=rule)
    if not (lost := _scores_it_lacks(store, task, rescore)):
        return ending
    return Message(
        "{ending} It lacks {n:,} of the task's {total:,} {total:score|scores}, so the earlier figures stand.",
        ending=ending,
        n=len(lost),
        total=len(session_numbers(store, tasks.get_scoring(store, task.scoring_id), SCORED)),
    )


def live_history_warning(rescored: Iterable[Task]) -> Message | None:
    """What to say before other figures take the place of these tasks', if any of them scored live traffic."""
    logs = sorted({task.set_name for task in rescored if task.log_bot_id is not None})
    if not logs:
        return None
    return Message(
        "Replacing these figures rewrites the live history of “{logs}”: its trend will show other scores for past "
        "days. The earlier scoring is kept, and can be made current again on the task's page.",
        logs=", ".join(logs),
    )


def _scores_it_lacks(store: Store, task: Task, rescore: Scoring) -> list[int]:
    """The sessions whose scores would go if it took the current scoring's place."""
    if rescore.for_comparison:
        return []
    kept = set(session_numbers(store, rescore, SCORED))
    return [n for n in session_numbers(store, tasks.get_scoring(store, task.scoring_id), SCORED) if n not in kept]


def check_history_stays(store: Store, scoring: Scoring) -> None:
    """Going on after an upgrade has changed the judge scores every session anew, which must not happen unannounced."""
    is_live = tasks.get_task(store, scoring.task_id).log_bot_id is not None
    if is_live and scoring.completed_at and _is_outdated(store, scoring):
        raise UserError(
            "An upgrade has changed the judge, so this would score every session anew and rewrite the live "
            "history. To do that, re-score the task."
        )


def _is_outdated(store: Store, scoring: Scoring) -> bool:
    """It has sessions left, which today's judge would score in another way."""
    changed = fingerprint_of(scoring.judge) != scoring.fingerprint
    return changed and bool(session_numbers(store, scoring, Filter(states=("to_play", "to_score"))))


def up_to_date(store: Store, scoring: Scoring) -> Scoring:
    """The scoring to go on with. After an upgrade changes the judge's prompt, new verdicts must not join the old."""
    if not _is_outdated(store, scoring):
        return scoring
    present = fingerprint_of(scoring.judge)
    with store.write():
        if not session_numbers(store, scoring, Filter(states=("scored",))):
            tasks.update_scoring(store, scoring.id, fingerprint=present)
            return replace(scoring, fingerprint=present)
        task = tasks.get_task(store, scoring.task_id)
        begun = tasks.pending_rescore(store, task)
        if not (begun and begun.method == method_of(scoring.rule.criteria, present)):
            tasks.add_scoring(store, task.id, scoring.rule, scoring.judge, present)
        successor = tasks.scorings_of(store, task.id)[0]
        _hand_over(store, tasks.get_scoring(store, scoring.id), successor)
        if task.scoring_id == scoring.id and scoring.completed_at is None:
            tasks.update_task(store, task.id, scoring_id=successor.id)
        return tasks.get_scoring(store, successor.id)


def _hand_over(store: Store, running: Scoring, successor: Scoring) -> None:
    run = {name: getattr(running, name) for name in ("status", "max_cost", "plays", "for_comparison")}
    tasks.update_scoring(store, successor.id, failure=None, **run)
    tasks.update_task(store, running.task_id, last_run_scoring_id=successor.id)
    tasks.mark_idle(store, running)
