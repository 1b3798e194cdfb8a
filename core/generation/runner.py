"""Running a generation in the background. One set's generations take turns, so that they repeat nothing."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice

from msgspec.structs import replace

from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.window import Window
from turnscore.core.background.work import Budget, Work
from turnscore.core.calls.model import Model
from turnscore.core.endpoints.keys import target_of
from turnscore.core.generation.asking import answer_from, rephrase, write_from
from turnscore.core.generation.checks import Drop, DuplicateFilter, NewWording, questions_of, resting_on
from turnscore.core.generation.plans import SPARE_CALLS, cases_of_kind, most_calls
from turnscore.core.generation.report import file_results, final_status
from turnscore.core.knowledge.searching import Index
from turnscore.core.store import generations
from turnscore.core.store.cases import add_cases, change_cases
from turnscore.core.store.database import Store
from turnscore.core.store.generations import Generation, Material, get_generation
from turnscore.core.store.knowledge import text_of
from turnscore.core.store.work import UNFINISHED
from turnscore.core.values.authors import Person, acting_as
from turnscore.core.values.cases import Case, DraftAnswer
from turnscore.core.values.failures import CallError, Cause, Failure
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Status

AT_ONCE = 6
MOST_A_CALL = 5
TEMPERATURE = 0.5

Offers = list[Case | Drop] | Failure


def group_of(set_id: int) -> object:
    return "generations of set", set_id


def _unfinished(store: Store, generation_id: int) -> Generation | None:
    """None too once it has been deleted with its set."""
    found = get_generation(store, generation_id)
    return found if found and found.status in UNFINISHED else None


def stored(store: Store, generation_id: int) -> Generation:
    if found := get_generation(store, generation_id):
        return found
    raise UserError("This test set has been deleted.")


def _record(store: Store, generation_id: int, status: Status, failure: Failure | None) -> None:
    """However it ended, its status says how many of the cases it gave."""
    if status != "running" and (found := _unfinished(store, generation_id)):
        changes = {"status": final_status(found, file_results(store, found)), "stopped": status == "stopped"}
        generations.update_generation(store, generation_id, failure=failure or found.failure, **changes)


def _drafted(case: Case, material: Material, answered: Case) -> Case:
    """A question that someone has meanwhile changed or answered is left alone."""
    (asked,) = answered.turns
    assert asked.expected
    assert answered.source
    draft = DraftAnswer(asked.expected, answered.source)
    turns = (
        replace(turn, draft=draft)
        if (index, turn.question) == (material.turn, asked.question) and turn.lacks_answer
        else turn
        for index, turn in enumerate(case.turns)
    )
    return replace(case, turns=tuple(turns))


class _Run:
    """Goes in rounds, each of which asks for what is still missing."""

    def __init__(self, store: Store, generation_id: int, key: str = "") -> None:
        self._store, self._generation = store, stored(store, generation_id)
        self._target = target_of(store, self._generation.model, key)
        self._update = partial(generations.update_generation, store, generation_id)

    def __call__(self, work: Work) -> bool:
        self._work, store, own = work, self._store, self._generation
        with store.write():
            if not _unfinished(store, own.id):
                return False
            self._update(status="running")
        known = cases_of_kind(store, own.set_id, own.kind == "scenarios")
        self._pool, self._quoting = generations.materials_of(store, own.id), [case for case in known if case.source]
        self._novelty = NewWording(known) if own.styles else DuplicateFilter(known)
        searched = own.files if own.kind in ("drafts", "unanswerable") else ()
        self._index = Index((file.name, text_of(store, file.document_id)) for file in searched)
        limit = most_calls(own.requested, len(own.files), own.kind)
        self._budget = Budget(work, own.calls, limit, lambda calls: self._update(calls=calls))
        work.begin(own.generated, own.requested)
        with acting_as(Person(own.author, admin=False)):
            self._ask(self._deal()[:1])  # alone, so that a wrong key costs one call
            while not work.stop.is_set() and (dealt := self._deal()):
                self._ask(dealt)
        if work.done < work.total and not self._budget.left:
            work.fail(self._generation.failure or Failure("turnscore", Cause.BUDGET))
        return not work.stop.is_set()

    def _deal(self) -> list[tuple[Material, int]]:
        """What to ask from, and for how many. A case falls to the file with the fewest, on its least used passage."""
        fresh, asked = list(filter(self._worth_asking(), self._pool)), Counter[int]()
        shares = Counter(each.file for each in self._pool for _ in each.written)
        for _ in range(self._generation.requested - self._generation.generated):
            if not fresh:
                break
            chosen = min(fresh, key=lambda each: (shares[each.file], len(each.written) + asked[each.number]))
            shares[chosen.file] += 1
            asked[chosen.number] += 1
            if asked[chosen.number] == MOST_A_CALL:
                fresh.remove(chosen)
        return [(self._pool[number], count) for number, count in asked.items()][: max(self._budget.left, 0)]

    def _worth_asking(self) -> Callable[[Material], bool]:
        """A file that keeps giving nothing must not use up the others' calls."""
        misses = Counter[int]()
        for each in self._pool:
            missed = each.spent if each.passage else each.failure is not None
            misses[each.file] += -len(each.written) if each.written else missed
        return lambda each: not each.spent and misses[each.file] < SPARE_CALLS

    def _ask(self, dealt: list[tuple[Material, int]]) -> None:
        with Window(AT_ONCE, self._work.stop) as window:
            for material, count in dealt:
                if window.wait_for_room() and self._worth_asking()(material):
                    window.submit(partial(self._offers, material, count), partial(self._keep, material, count))

    def _offers(self, material: Material, count: int) -> Offers:
        model, generation = Model(self._budget.paying_for(self._target), self._work.stop, TEMPERATURE), self._generation
        try:
            if material.original and material.turn is not None:
                return [answer_from(model, self._index, material.original.turns[: material.turn + 1])]
            if material.original:
                return rephrase(model, material.original, generation.styles)
            assert material.passage
            file = generation.files[material.file].name
            written = list(dict.fromkeys([*resting_on(material.passage.text, self._quoting), *material.written]))
            offers = write_from(model, generation.kind, file, material.passage, written, count)
            if generation.kind == "unanswerable":
                return [self._unless_answered(model, offer) for offer in offers[:count]]
            return offers
        except CallError as error:
            return error.blame("model")

    def _unless_answered(self, model: Model, offer: Case | Drop) -> Case | Drop:
        """The writer saw one passage, and the answer may be in another."""
        if isinstance(offer, Case) and answer_from(model, self._index, offer.turns) != "unanswered":
            return "answered"
        return offer

    def _keep(self, material: Material, count: int, offers: Offers) -> None:
        """The cases and the progress are one transaction, so a restart doubles nothing."""
        store, failure = self._store, offers if isinstance(offers, Failure) else None
        cases, dropped = self._sift([] if isinstance(offers, Failure) else offers, count)
        written = (*material.written, *(questions_of(case)[0] for case in cases))
        if not (failure and failure.fatal):  # a wrong key is no fault of the file
            material = replace(material, written=written, failure=failure, spent=not cases or bool(material.original))
        with store.write():
            if not (now := _unfinished(store, self._generation.id)):
                self._work.stop.set()
                return
            if cases and material.case_id:
                change_cases(store, now.set_id, [material.case_id], lambda old: _drafted(old.content, material, *cases))
            elif cases:
                add_cases(store, now.set_id, cases, "generated")
            generations.update_material(store, now.id, material)
            progress = {
                "generated": now.generated + len(cases),
                "dropped": dict(Counter(now.dropped) + dropped),
                "failure": failure or now.failure,
            }
            generations.update_generation(store, now.id, **progress)
        self._work.fail_if_fatal(failure)
        self._pool[material.number], self._generation = material, replace(now, **progress)
        self._work.done = self._generation.generated

    def _sift(self, offers: list[Case | Drop], count: int) -> tuple[list[Case], Counter[str]]:
        dropped = Counter[str](offer for offer in offers if isinstance(offer, str))

        def is_new(case: Case) -> bool:
            new = self._generation.kind == "drafts" or self._novelty.admit(case)
            dropped["repeat"] += not new
            return new

        return list(islice(filter(is_new, (offer for offer in offers if isinstance(offer, Case))), count)), dropped


KIND = Kind("Generation", "generations", _Run, _record, lambda *own: group_of(stored(*own).set_id))
work_on, start, stop = KIND.work_on, KIND.start, KIND.stop
