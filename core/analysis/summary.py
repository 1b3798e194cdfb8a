"""A task and its sessions as plain records, for JSON output and exports."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from turnscore.core.analysis.figures import Figures, Quality, figures_of
from turnscore.core.analysis.formats import percent_range, some_of
from turnscore.core.analysis.statistics.intervals import Interval
from turnscore.core.store.database import Store
from turnscore.core.store.planning import simulator_usage
from turnscore.core.store.sessions import Session
from turnscore.core.store.tallies import (
    Costs,
    cause_counts,
    check_counts,
    costs_of,
    count_by_checks_alone,
    failure_counts,
)
from turnscore.core.testsets.appending import unanswered
from turnscore.core.testsets.exporting import turn_record
from turnscore.core.values.base import Value, digest
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Fingerprint, Revision, Scoring, Task, Version
from turnscore.core.values.scores import Criteria, Grade, LowCause
from turnscore.core.values.sessions import Usage

KEY_CONTENT = Message("Key-content judge")
CAUSES: dict[LowCause, Message] = {
    "not_retrieved": Message("Not retrieved"),
    "answered_wrongly": Message("Retrieved, but answered wrongly"),
}
PASS_K = Message("pass^k is the chance that k tries of a case are all usable.")
WAITING = {"to_play": Message("Not played yet"), "to_score": Message("Not scored yet")}


def judge_name(judge: Version) -> str:
    return judge.endpoint.model or judge.name


def portable_method(criteria: Criteria, fingerprint: Fingerprint) -> str:
    """`Scoring.method` for a file: the rule and the model, a dot, then the rest but the address, which CI may vary."""
    return f"{digest(criteria.key, fingerprint.model)}.{digest(replace(fingerprint, url=''))}"


def problem_of(session: Session) -> Message | None:
    return session.failure.message if session.failure else WAITING.get(session.state)


def checks_only(count: int) -> Message:
    return Message(
        "Only the checks were tested in {n:,} {n:conversation|conversations}: no judge model read the replies.", n=count
    )


def must_pass_failures(session_ids: Sequence[str]) -> Message:
    return Message(
        "{n:,} must-pass {n:case is|cases are} not usable: {names}.", n=len(session_ids), names=some_of(session_ids)
    )


def how_counted(store: Store, scoring: Scoring, figures: Figures) -> list[Message]:
    """Of the sessions that do not simply count by the judge's score."""
    unread = 0 if scoring.judge.is_model else count_by_checks_alone(store, scoring)
    notes = (
        (unread, checks_only(unread)),
        (figures.verified, Message("Sessions that count with their verified score: {n:,}.", n=figures.verified)),
        (figures.excluded, Message("Excluded sessions, which are in no figure: {n:,}.", n=figures.excluded)),
        (figures.flaky, Message("Flaky cases, which are left out of the two rates: {n:,}.", n=figures.flaky)),
    )
    return [note for count, note in notes if count]


def topic_of(case: Case) -> str:
    """A line to know the case by."""
    text = case.scenario.situation if case.scenario else next((t.question for t in case.turns if t.question), "")
    return " ".join(text.split())[:80]


class Spent(Value, frozen=True):
    usage: Usage
    cost: float | None  # None without a price, or where the endpoint does not count tokens


def spending(store: Store, task: Task, scoring: Scoring, costs: Costs) -> dict[str, Spent]:
    def spent(version: Version | None, usage: Usage) -> Spent:
        price, counted = version and version.endpoint.price, usage.tokens_in or usage.tokens_out or not usage.calls
        return Spent(usage, price.of(usage) if price and counted else None)

    return {
        "bot": spent(task.bot, costs.bot),
        "judge": spent(scoring.judge, costs.judge),
        "simulator": spent(task.simulator, simulator_usage(store, task.id)),
    }


def gap_range(quality: Quality) -> Message | None:
    """What the rates could be, had every session a score."""
    usable, high = quality.usable.bounds, quality.high_usable.bounds
    return gaps_allow(quality.usable.missing, usable, high) if usable and quality.scored else None


def gaps_allow(missing: int, usable: Interval | None, high_usable: Interval | None) -> Message:
    return Message(
        "With the {n:,} missing {n:score|scores}, usable could be {usable} and high-usable {high}.",
        n=missing,
        usable=percent_range(usable),
        high=percent_range(high_usable),
    )


def task_summary(store: Store, task: Task, scoring: Scoring) -> dict[str, Any]:
    figures, costs, failure = figures_of(store, scoring), costs_of(store, scoring), scoring.failure
    return {
        "task": str(task.id),
        "name": task.name,
        "type": task.type,
        "status": task.status if scoring.id == task.scoring_id else scoring.status,
        "error": failure and str(failure.message),
        "bot": task.bot and task.bot.label,
        **revision_record(task),
        "set": task.set_name,
        "rule": scoring.rule.label,
        "judge": judge_name(scoring.judge),
        "test_success_rate": figures.test_success_rate,
        "scoring_success_rate": figures.scoring_success_rate,
        "sessions": _quality(figures.sessions),
        "replies": _quality(figures.replies),
        **{name: getattr(figures, name) for name in ("total", "failed", "unscored", "waiting", "excluded", "flaky")},
        "verified": figures.verified,
        "checks": check_counts(store, scoring),
        "causes": cause_counts(store, scoring),
        "pass_k": figures.sessions.usable.pass_k(task.repeats),
        **cost_record(store, task, scoring, costs),
        "reused": costs.reused,
        "failures": [
            {"party": example.party, "cause": example.cause, "sessions": count, "example": str(example.message)}
            for example, count in failure_counts(store, scoring)
        ],
        "first_token_seconds": costs.first_token,
    }


def cost_record(store: Store, task: Task, scoring: Scoring, costs: Costs) -> dict[str, Any]:
    spent = spending(store, task, scoring, costs)
    return {
        "cost": {party: each.cost for party, each in spent.items() if party != "simulator" or task.simulator},
        "usage": {party: each.usage for party, each in spent.items()},
        "response_seconds": costs.response,
    }


def revision_words(task: Task) -> list[str]:
    """Its commit, as `git describe --dirty` writes it, and its labels."""
    revision = task.revision or Revision()
    return [revision.commit[:7] + "-dirty" * revision.dirty] * bool(revision.commit) + list(revision.labels)


def with_revision(task: Task) -> str:
    return " · ".join([task.name, *revision_words(task)])


def revision_record(task: Task) -> dict[str, Any]:
    revision = task.revision or Revision()
    git = {"commit": revision.commit, "dirty": revision.dirty} if revision.commit else {"commit": None, "dirty": None}
    return git | {"labels": revision.labels}


def session_record(scoring: Scoring, session: Session) -> dict[str, Any]:
    problem = problem_of(session)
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
        "scenario": session.case.scenario,
        "outcome": session.case.outcome,
        "ending": session.transcript.ending if session.transcript and not session.transcript.failure else None,
        "checks": session.verdict.session.checks if session.verdict else (),
        "must_pass": session.must_pass,
        "attempt": session.attempt,
        "case": session.case_key,
        "method": portable_method(scoring.rule.criteria, scoring.fingerprint),
        "fields": session.case.fields,
        "case_checks": session.case.checks,
        "opening": session.transcript and session.transcript.opening,
        "turns": list(_turn_records(session)),
        "unanswered": [turn_record(turn) for turn in unanswered(session)],
    }


def _turn_records(session: Session) -> Iterator[dict[str, Any]]:
    turns = session.transcript.turns if session.transcript else ()
    grades = session.verdict.replies if session.verdict else ()
    for turn, score, grade in zip_longest(turns, session.replies or (), grades):
        judged = grade or Grade(None)
        yield turn_record(ScriptTurn(turn.question, turn.expected, turn.reply, turn.evidence)) | {
            "score": score,
            "reason": judged.reason or None,
            "judge_score": judged.score,
            "seconds": turn.seconds,
            "case_checks": turn.checks,
            "checks": judged.checks,
            "cause": judged.cause,
        }


def _quality(quality: Quality) -> dict[str, Any]:
    return {
        "scored": quality.scored,
        "usable_rate": quality.usable.value,
        "high_usable_rate": quality.high_usable.value,
        "usable_interval": quality.usable.interval,
        "high_usable_interval": quality.high_usable.interval,
        "usable_bounds": quality.usable.bounds,
        "high_usable_bounds": quality.high_usable.bounds,
        "mean": quality.mean,
        "distribution": dict(enumerate(quality.distribution)),
    }
