"""Trying a draft of a rule on a few stored sessions. Nothing is stored."""

import threading
from functools import partial
from itertools import chain, zip_longest

from core.i18n import UserError
from core.running import jobs
from core.running.access import target_of
from core.running.window import POOL
from core.store.database import Store
from core.store.judging.rules import tidy_criteria
from core.store.running.records import Scoring, Version
from core.store.scores.sessions import Filter, Session, get_sessions, session_numbers
from core.values import SCORES, Criteria, Verdict

FEW = 6


def try_draft(store: Store, draft: Criteria, judge: Version | None, scoring: Scoring) -> list[tuple[Session, Verdict]]:
    target = target_of(store, judge) if judge else None
    score = partial(jobs.score, target, tidy_criteria(draft), stop=threading.Event())
    sessions = get_sessions(store, scoring, _few(store, scoring))
    if not sessions:
        raise UserError("This task has no played sessions to score.")
    return list(zip(sessions, POOL.map(score, [session.transcript for session in sessions]), strict=True))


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
