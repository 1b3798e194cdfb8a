"""A task and its sessions as plain records, for JSON output and exports."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from core.analysis.figures import Quality, figures_of
from core.i18n import Message
from core.store.database import Store
from core.store.records import Scoring, Task, Version
from core.store.sessions import Session
from core.store.tallies import costs_of, failure_counts
from core.values import Grade

KEY_CONTENT = Message("Key-content judge")
WAITING = {"to_play": Message("Not played yet"), "to_score": Message("Not scored yet")}


def judge_name(judge: Version | None) -> str:
    return judge.endpoint.model or judge.name if judge else "key-content"


def task_summary(store: Store, task: Task, scoring: Scoring) -> dict[str, Any]:
    figures, costs = figures_of(store, scoring), costs_of(store, scoring)
    return {
        "task": str(task.id),
        "name": task.name,
        "type": task.type,
        "status": task.status,
        "error": task.failure and str(task.failure.message),
        "bot": task.bot and task.bot.label,
        "set": task.set_name,
        "rule": scoring.rule.label,
        "judge": judge_name(scoring.judge),
        "test_success_rate": figures.test_success_rate,
        "scoring_success_rate": figures.scoring_success_rate,
        "sessions": _quality(figures.sessions),
        "replies": _quality(figures.replies),
        **{name: getattr(figures, name) for name in ("total", "failed", "unscored", "waiting", "excluded", "flaky")},
        "verified": figures.verified,
        "reused": costs.reused,
        "failures": [
            {"party": failure.party, "cause": failure.cause, "sessions": count, "example": str(failure.message)}
            for failure, count in failure_counts(store, scoring)
        ],
        "response_seconds": costs.response,
        "first_token_seconds": costs.first_token,
        "usage": {"bot": costs.bot, "judge": costs.judge},
    }


def session_record(scoring: Scoring, session: Session) -> dict[str, Any]:
    problem = session.failure.message if session.failure else WAITING.get(session.state)
    return {
        "session_id": session.session_id,
        "score": session.score,
        "judge_score": session.judge_score,
        "verified_score": session.verified_score,
        "excluded": session.excluded,
        "flaky": session.flaky,
        "rule": scoring.rule.label,
        "judge": judge_name(scoring.judge),
        "reason": None if session.verdict is None or session.failure else session.verdict.session.reason,
        "error": problem and str(problem),
        "verified_reason": session.verified_reason or None,
        "verified_by": session.verified_by,
        "tags": session.tags,
        "case": session.case_key,
        "method": scoring.method,
        "turns": list(_turn_records(session)),
    }


def _turn_records(session: Session) -> Iterator[dict[str, Any]]:
    turns = session.transcript.turns if session.transcript else ()
    grades = session.verdict.replies if session.verdict else ()
    for turn, score, grade in zip_longest(turns, session.replies or (), grades):
        judged = grade or Grade(None)
        yield {
            "question": turn.question,
            "reply": turn.reply,
            "score": score,
            "reason": judged.reason or None,
            "judge_score": judged.score,
            "expected": turn.expected,
            "seconds": turn.seconds,
        }


def _quality(quality: Quality) -> dict[str, Any]:
    return {
        "scored": quality.scored,
        "usable_rate": quality.usable.value,
        "high_usable_rate": quality.high_usable.value,
        "mean": quality.mean,
        "distribution": dict(enumerate(quality.distribution)),
    }
