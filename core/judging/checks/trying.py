"""Trying checks on a past task's replies. Nothing is stored."""

import threading
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from turnscore.core.background.window import POOL
from turnscore.core.endpoints.keys import target_of
from turnscore.core.judging.checks import parse
from turnscore.core.judging.checks.deciding import holds
from turnscore.core.judging.checks.enforcing import lacking_evidence
from turnscore.core.judging.drafts import FEW
from turnscore.core.judging.judges import judge_at, score
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import Filter, get_sessions, session_numbers
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import KEY_CONTENT_JUDGE, Scoring
from turnscore.core.values.sessions import Transcript, Turn

MOST_SESSIONS = 500


class TriedCheck(NamedTuple):
    """Of one check on one reply."""

    number: int  # of the turn in its session
    turn: Turn
    passed: bool | Failure
    reason: str = ""


def try_checks(store: Store, checks: Sequence[str], scoring: Scoring) -> dict[str, list[TriedCheck]]:
    """On the first `MOST_SESSIONS`. Checks that cost a call to the task's model are tried on only a `FEW`."""
    numbers = session_numbers(store, scoring, Filter(states=("to_score", "unscored", "scored"), excluded=False))
    sessions = get_sessions(store, scoring, numbers[:MOST_SESSIONS])
    transcripts = [_without_checks(session.transcript) for session in sessions if session.transcript]
    if not transcripts:
        raise UserError("This task has no played sessions to score.")
    turns = [each for transcript in transcripts for each in enumerate(transcript.turns, 1)]

    def tried(line: str) -> Iterator[TriedCheck]:
        if parse(line).type == "grounded-numbers":  # it reads the whole session, and needs no model
            return _judged(store, line, replace(scoring, judge=KEY_CONTENT_JUDGE), transcripts)
        return _judged(store, line, scoring, transcripts) if parse(line).by_judge else _decided(line, turns)

    return {line: list(tried(line)) for line in checks}


def _without_checks(transcript: Transcript) -> Transcript:
    return replace(transcript, checks=(), turns=tuple(replace(turn, checks=()) for turn in transcript.turns))


def _decided(line: str, turns: list[tuple[int, Turn]]) -> Iterator[TriedCheck]:
    check = parse(line)
    for number, turn in turns:
        found = holds(check, turn)
        yield TriedCheck(number, turn, lacking_evidence(line) if found is None else found != check.negated)


def _judged(store: Store, line: str, scoring: Scoring, transcripts: list[Transcript]) -> Iterator[TriedCheck]:
    judge, criteria = judge_at(target_of(store, scoring.judge)), replace(scoring.rule.criteria, checks=(line,))
    chosen = transcripts[:FEW] if scoring.judge.is_model else transcripts
    verdicts = POOL.map(partial(score, judge, criteria, stop=threading.Event()), chosen)
    for transcript, verdict in zip(chosen, verdicts, strict=True):
        for n, turn in enumerate(transcript.turns):
            if verdict.failure:
                yield TriedCheck(n + 1, turn, verdict.failure)
            else:
                reason = (verdict.rulings or verdict.replies)[n].reason
                yield TriedCheck(n + 1, turn, verdict.replies[n].checks[0].passed, reason)
