"""Trying a draft of a rule or of a judge model with real verdicts. Nothing is stored."""

import threading
from functools import partial
from itertools import chain, zip_longest

from turnscore.core.background.window import POOL
from turnscore.core.endpoints.keys import target_of
from turnscore.core.endpoints.trials import impatient
from turnscore.core.judging.judges import judge_at, score
from turnscore.core.store.database import Store
from turnscore.core.store.rules import tidy_criteria
from turnscore.core.store.sessions import Filter, Session, get_sessions, session_numbers
from turnscore.core.values.authors import require_admin
from turnscore.core.values.endpoints import Target
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring, Version
from turnscore.core.values.scores import SCORES, Criteria, Verdict
from turnscore.core.values.sessions import Transcript, Turn

FEW = 6


def try_draft(store: Store, draft: Criteria, judge: Version, scoring: Scoring) -> list[tuple[Session, Verdict]]:
    job = partial(score, judge_at(target_of(store, judge)), tidy_criteria(draft), stop=threading.Event())
    sessions = get_sessions(store, scoring, _few(store, scoring))
    if not sessions:
        raise UserError("This task has no played sessions to score.")
    return list(zip(sessions, POOL.map(job, [session.transcript for session in sessions]), strict=True))


def _few(store: Store, scoring: Scoring) -> list[int]:
    """Some of each score, verified ones first, and the same each time so that two drafts can be compared."""

    def first(wanted: Filter) -> list[int]:
        return session_numbers(store, scoring, wanted)[:FEW]

    by_score = [
        first(Filter(verified_score=score, excluded=False)) + first(Filter(scores=(score,), verified=False))
        for score in SCORES
    ]
    mixed = [number for number in chain(*zip_longest(*by_score)) if number is not None]
    return mixed[:FEW] or first(Filter(states=("to_score", "unscored"), excluded=False))


SAMPLE = Transcript((Turn("What is the capital of France?", "The capital of France is Paris.", "Paris"),))
SAMPLE_RULE = Criteria("The reply is right and complete.", "The reply is partly right.", "The reply is wrong.")


def try_judge(judge: Target) -> Verdict:
    """A real verdict, since a model that answers may still be unable to give one."""
    require_admin()
    return score(judge_at(impatient(judge)), SAMPLE_RULE, SAMPLE, threading.Event())
