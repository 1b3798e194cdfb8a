"""Grouping a scoring's low sessions into problems, in the background and within a budget."""

import random
from functools import partial

from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.work import Budget, Work
from turnscore.core.endpoints.keys import target_of
from turnscore.core.findings.asking import PROBLEMS, SKETCH_CHARS, sketch
from turnscore.core.grouping import Group, Grouper
from turnscore.core.store import findings
from turnscore.core.store.database import Store
from turnscore.core.store.findings import Findings
from turnscore.core.store.sessions import LOW, get_sessions, session_numbers
from turnscore.core.store.tasks import get_scoring
from turnscore.core.tasks.control import score_readers
from turnscore.core.values.i18n import Language, UserError
from turnscore.core.values.records import Problem, Scoring, Version

MOST_CALLS = 60  # of which a naming call and the batches take 26, and the rest is for retries
MOST_BATCHES = 25


def work_on(store: Store, scoring_id: int) -> Work | None:
    latest = findings.latest_findings(store, scoring_id)
    return KIND.work_on(store, latest.id) if latest else None


def start(store: Store, scoring: Scoring, model: Version, language: Language) -> Work:
    with store.write():
        if work := work_on(store, scoring.id):
            return work
        if get_scoring(store, scoring.id).completed_at is None:
            raise UserError("Problems can be grouped once the task has finished.")
        if not (low := session_numbers(store, scoring, LOW)):
            raise UserError("No session scored below 2.")
        drawn = random.Random(scoring.id).sample(low, min(len(low), most_sessions(model)))
        return KIND.start(store, findings.add_findings(store, scoring, model, language, drawn, len(drawn) < len(low)))


def stop(store: Store, scoring_id: int) -> None:
    if latest := findings.latest_findings(store, scoring_id):
        KIND.stop(store, latest.id)


def most_sessions(model: Version) -> int:
    """More low sessions than this are sampled."""
    fitting = max(1, model.endpoint.room // SKETCH_CHARS - 1)
    return MOST_BATCHES * min(PROBLEMS.largest_batch, fitting)


def _stored(store: Store, findings_id: int) -> Findings:
    if found := findings.findings_by_id(store, findings_id):
        return found
    raise UserError("It has been deleted meanwhile.")


class _Run:
    def __init__(self, store: Store, findings_id: int) -> None:
        self._store, self._found = store, _stored(store, findings_id)
        self._scoring, self._target = get_scoring(store, self._found.scoring_id), target_of(store, self._found.model)

    def __call__(self, work: Work) -> bool:
        store, found = self._store, self._found
        update = partial(findings.update_findings, store, found.id)
        budget = Budget(work, found.calls, MOST_CALLS, lambda calls: update(calls=calls))
        grouper = Grouper(budget.paying_for(self._target), work)
        unassigned = get_sessions(store, self._scoring, findings.unassigned(store, found.id))
        sketches = {session.number: sketch(session) for session in unassigned}
        work.begin(0, len(sketches))
        if not (groups := [Group(each.name, each.suggestion) for each in found.problems]) and sketches:
            groups = grouper.name(PROBLEMS, list(sketches.values()), found.language)
            update(problems=tuple(Problem(each.name, each.description) for each in groups))
        grouper.sort(PROBLEMS, groups, sketches, partial(findings.assign, store, found.id))
        return grouper.finish()


KIND = Kind("Findings", "findings", _Run, findings.record_status, lambda *own: score_readers(_stored(*own).task_id))
