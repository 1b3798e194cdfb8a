"""The one interface of a judge, and the job that scores a session with it."""

from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from turnscore.core.background.window import catching_faults
from turnscore.core.calls.stopping import Signal
from turnscore.core.judging.checks import parse
from turnscore.core.judging.checks.enforcing import enforce, undecidable, with_no_model
from turnscore.core.values.endpoints import Target
from turnscore.core.values.records import KEY_CONTENT, Fingerprint, Version
from turnscore.core.values.scores import Criteria, Grade, LowCause, Verdict
from turnscore.core.values.sessions import Transcript, Turn, Usage


class Judge(Protocol):
    """A plain value, so that it can travel to a cluster's worker."""

    @property
    def fingerprint(self) -> Fingerprint: ...

    def score(self, criteria: Criteria, transcript: Transcript, stop: Signal) -> Verdict:
        """Its own grades, and its rulings on the checks that are a judge's to decide. A failure is returned too."""


def judge_at(target: Target) -> Judge:
    """Each is imported on use, to keep start-up short."""
    if target.endpoint.kind == KEY_CONTENT:
        from turnscore.core.judging.key_content import KeyContentJudge

        return KeyContentJudge()
    from turnscore.core.judging.model_judge import ModelJudge

    return ModelJudge(target)


def fingerprint_of(judge: Version) -> Fingerprint:
    return judge_at(Target(judge.endpoint)).fingerprint


def score(judge: Judge, criteria: Criteria, transcript: Transcript, stop: Signal) -> Verdict:
    if judge.fingerprint.model == KEY_CONTENT:
        criteria, transcript = with_no_model(criteria, transcript)
    return _checked(criteria, transcript, lambda: judge.score(criteria, transcript, stop))


def reuse(criteria: Criteria, transcript: Transcript, earlier: Verdict) -> Verdict:
    """The verdict on a transcript with an equal key, checked again: the key leaves out response times."""
    return _checked(criteria, transcript, lambda: replace(earlier.own, reused=True, usage=Usage()))


def _checked(criteria: Criteria, transcript: Transcript, own_verdict: Callable[[], Verdict]) -> Verdict:
    def job() -> Verdict:
        if failure := undecidable(criteria, transcript):
            return Verdict(failure=failure)
        verdict = own_verdict()
        return verdict if verdict.failure else _with_causes(transcript, enforce(criteria, transcript, verdict))

    return catching_faults(Verdict, job)


def _with_causes(transcript: Transcript, verdict: Verdict) -> Verdict:
    if not any(turn.shows_passages for turn in transcript.turns):
        return verdict
    replies = (
        replace(grade, cause=_cause(turn, grade.own or grade)) if _wants_cause(grade) else grade
        for turn, grade in zip(transcript.turns, verdict.replies, strict=True)
    )
    return replace(verdict, replies=tuple(replies))


def _cause(turn: Turn, grade: Grade) -> LowCause | None:
    """With no expected answer to look for in the passages, the judge's word decides."""
    from turnscore.core.judging.key_content.passages import low_cause

    if turn.expected or not turn.shows_passages:
        return low_cause(turn)
    if not turn.evidence.passages:  # a reply that went to a tool needed none
        return None if turn.evidence.tools else "not_retrieved"
    return None if grade.in_passages is None else "answered_wrongly" if grade.in_passages else "not_retrieved"


def _wants_cause(grade: Grade) -> bool:
    """The passages are not to blame for a right answer that failed a check, nor for a tool that was not called."""
    skipped_tool = any(not result.passed and parse(result.check).kind == "tool" for result in grade.checks)
    return (grade.own or grade).score in (0, 1) and not skipped_tool
