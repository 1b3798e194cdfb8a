"""Grouping a scoring's low sessions into problems, in the background and within a budget."""

import random
from functools import partial

from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.window import Window
from turnscore.core.background.work import Budget, Work
from turnscore.core.endpoints.keys import target_of
from turnscore.core.findings import asking
from turnscore.core.store import findings
from turnscore.core.store.database import Store
from turnscore.core.store.findings import Findings
from turnscore.core.store.sessions import LOW, get_sessions, session_numbers
from turnscore.core.store.tasks import get_scoring
from turnscore.core.tasks.control import score_readers
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import Language, UserError
from turnscore.core.values.records import Problem, Scoring, Version

MOST_CALLS = 60  # of which a naming call and the batches take 26, and the rest is for retries
MOST_BATCHES, LARGEST_BATCH, MOST_NAMED = 25, 40, 120
AT_ONCE = 8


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
    return MOST_BATCHES * min(LARGEST_BATCH, _fitting(model))


def _fitting(model: Version) -> int:
    return max(1, model.endpoint.room // asking.SKETCH_CHARS - 1)


def _stored(store: Store, findings_id: int) -> Findings:
    if found := findings.findings_by_id(store, findings_id):
        return found
    raise UserError("It has been deleted meanwhile.")


class _Run:
    def __init__(self, store: Store, findings_id: int) -> None:
        self._store, self._found = store, _stored(store, findings_id)
        self._scoring, self._target = get_scoring(store, self._found.scoring_id), target_of(store, self._found.model)
        self._problems = self._found.problems
        self._failure: Failure | None = None
        self._update = partial(findings.update_findings, store, findings_id)

    def __call__(self, work: Work) -> bool:
        self._work, found, stop = work, self._found, work.stop
        target = Budget(work, found.calls, MOST_CALLS, lambda calls: self._update(calls=calls)).paying_for(self._target)
        numbers = findings.unassigned(self._store, found.id)
        sketches = [asking.sketch(each) for each in get_sessions(self._store, self._scoring, numbers)]
        work.begin(0, len(numbers))
        if not self._problems:
            shown = random.Random(0).sample(sketches, min(len(sketches), MOST_NAMED, _fitting(found.model)))
            with Window(1, stop) as window:
                window.submit(partial(asking.name_problems, target, shown, found.language, stop), self._named)
        size = most_sessions(found.model) // MOST_BATCHES
        with Window(AT_ONCE, stop) as window:
            for start in range(0, len(numbers), size):
                if self._problems and window.wait_for_room():
                    batch = slice(start, start + size)
                    job = partial(asking.assign_problems, target, self._problems, sketches[batch], stop)
                    window.submit(job, partial(self._assigned, numbers[batch]))
        if work.done < len(numbers):
            work.fail(self._failure or Failure("turnscore", Cause.BUDGET))
        return not stop.is_set()

    def _named(self, result: tuple[Problem, ...] | Failure) -> None:
        if isinstance(result, Failure):
            self._failure = result
        else:
            self._problems = result
            self._update(problems=result)

    def _assigned(self, numbers: list[int], result: list[int] | Failure) -> None:
        if isinstance(result, Failure):
            self._failure = result
            self._work.fail_if_fatal(result)
        else:
            findings.assign(self._store, self._found.id, dict(zip(numbers, result, strict=True)))
            self._work.done += len(numbers)


KIND = Kind("Findings", "findings", _Run, findings.record_status, lambda *own: score_readers(_stored(*own).task_id))
