"""One run of an optimisation: score by the old rule, propose, then test each case by a proposal that never saw it.

It starts over each time, and stored answers cost nothing.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.window import Window
from turnscore.core.background.work import Budget, Work
from turnscore.core.calls.model import Model
from turnscore.core.calls.stopping import StoppedError
from turnscore.core.endpoints.keys import target_of
from turnscore.core.judging.judges import judge_at, score
from turnscore.core.learning.proof import pairs_of, prove
from turnscore.core.learning.proposing import Lesson, Proposer, tune
from turnscore.core.learning.split import folds_of
from turnscore.core.store import optimisations
from turnscore.core.store.database import Store
from turnscore.core.store.optimisations import Side, trial_key
from turnscore.core.store.rules import tidy_example
from turnscore.core.values.base import digest
from turnscore.core.values.failures import CallError, Cause, Failure
from turnscore.core.values.optimisations import Example, Proposal
from turnscore.core.values.plans import calls_at_once
from turnscore.core.values.scores import Criteria, Verdict, VerifiedExample


class OptimiserRun:
    def __init__(self, store: Store, optimisation_id: int, key: str = "") -> None:
        own = optimisations.get_optimisation(store, optimisation_id)
        self._store, self._own, self._target = store, own, target_of(store, own.judge, key)
        self._examples = optimisations.examples_of(store, own.id)
        # The rule's examples that are among the sessions are chosen anew, so that no fold inherits its own.
        self._start = without_examples(own.rule.criteria, self._examples) if own.judge.is_model else own.rule.criteria
        self._proposer = Proposer(self._start, self._target.endpoint.room)
        self._update = partial(optimisations.update_optimisation, store, own.id)
        self._trials = optimisations.trials_of(store, own.id)
        self._unsaved: list[tuple[int, str, Verdict]] = []
        self._failures: Counter[Failure] = Counter()  # not stored, so a resumed run tries those sessions again

    def __call__(self, work: Work) -> bool:
        own, self._work = self._own, work
        self._budget = Budget(work, own.calls, own.budget, lambda calls: self._update(calls=calls))
        self._target = self._budget.paying_for(self._target)
        folds = folds_of(self._examples)
        tested = [example for fold in folds for example in fold]
        work.begin(0, len(self._examples) + len(tested) + len(folds) + 1)

        # Stored verdicts will not do: people verify the wrong ones, and any second try would seem to fix some.
        self._score("old", ((own.rule.criteria, example) for example in self._examples))
        found = ((each, self._trials.get(trial_key("old", each))) for each in self._examples)
        lessons = [Lesson(each, verdict) for each, verdict in found if verdict]
        if not self._mostly(len(lessons), len(self._examples)):
            return False

        proposal = self._propose([[]], lessons).get(0) if any(e.judge != e.people for e in lessons) else None
        if proposal and proposal.criteria != own.rule.criteria:
            rivals = self._propose(folds, lessons)
            self._score("new", ((rivals[n].criteria, each) for n in sorted(rivals) for each in folds[n]))
            pairs = pairs_of(tested, self._trials)
        else:
            proposal, pairs = proposal or Proposal(own.rule.criteria), pairs_of(tested, self._trials, new="old")
        if not self._mostly(len(pairs), len(tested)):
            return False
        optimisations.conclude(self._store, own.id, proposal, prove(pairs, len(tested)))
        return True

    def _mostly(self, scored: int, wanted: int) -> bool:
        """Whether to go on. Where most calls failed, the work fails with their commonest cause."""
        if scored <= (wanted / 2 if self._own.judge.is_model else 0):
            self._work.fail(next((each for each, _ in self._failures.most_common()), Failure("judge", Cause.BUDGET)))
        return not self._work.stop.is_set()

    def _propose(self, folds: Sequence[Sequence[Example]], lessons: Sequence[Lesson]) -> dict[int, Proposal]:
        """By the place of each fold, a proposal from the other cases. Without them all, the work fails."""
        found: dict[int, Proposal] = {}

        def keep(place: int, key: str, answer: Proposal | Failure) -> None:
            if isinstance(answer, Failure):
                self._work.fail(answer)
            else:
                optimisations.add_proposal(self._store, self._own.id, key, answer)
                found[place] = answer
                self._work.done += 1

        with self._window() as window:
            for place, fold in enumerate(folds):
                unseen = {each.case_key for each in fold}
                if stored := optimisations.stored_proposal(self._store, self._own.id, key := digest(sorted(unseen))):
                    found[place] = stored
                    self._work.done += 1
                elif window.wait_for_room():
                    others = [each for each in lessons if each.example.case_key not in unseen]
                    window.submit(partial(self._ask, others), partial(keep, place, key))
        return found

    def _ask(self, lessons: Sequence[Lesson]) -> Proposal | Failure:
        if not self._own.judge.is_model:
            return tune(self._start, lessons)
        try:
            return self._proposer.propose(Model(self._target, self._work.stop), lessons)
        except CallError as error:
            return error.blame("model")
        except StoppedError:  # by a person, in which case the work does not fail, or else by the budget
            return Failure("model", Cause.BUDGET)

    def _score(self, side: Side, wanted: Iterable[tuple[Criteria, Example]]) -> None:
        judge = judge_at(self._target)
        with self._window() as window:
            for criteria, example in wanted:
                if (key := trial_key(side, example)) in self._trials:
                    self._work.done += 1
                elif window.wait_for_room():
                    job = partial(score, judge, without_examples(criteria, [example]), example.transcript)
                    window.submit(partial(job, self._work.stop), partial(self._scored, key, example))
        self._save_trials()

    def _scored(self, key: str, example: Example, verdict: Verdict) -> None:
        self._work.done += 1
        if verdict.own.session.score is None:  # with no failure, checks alone have scored it
            self._failures[verdict.failure or Failure("judge", Cause.NO_EXPECTED)] += 1
            self._work.fail_if_fatal(verdict.failure)
        else:
            self._trials[key] = verdict
            self._unsaved.append((example.task_id, key, verdict))
            if verdict.usage.calls:  # a free verdict can wait for the others
                self._save_trials()

    def _save_trials(self) -> None:
        optimisations.add_trials(self._store, self._own.id, self._unsaved)
        self._unsaved.clear()

    def _window(self) -> Window:
        return Window(calls_at_once(self._own.judge, None, None), self._work.stop)


def without_examples(criteria: Criteria, sessions: Sequence[Example]) -> Criteria:
    """A judge that is shown a session's score among its examples is not being tested."""
    said = {tidy_example(VerifiedExample(each.transcript.turns, each.score)).turns for each in sessions}
    return replace(criteria, examples=tuple(each for each in criteria.examples if each.turns not in said))


KIND = Kind("Optimisation", "optimisations", OptimiserRun)
