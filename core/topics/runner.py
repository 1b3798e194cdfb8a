"""Naming a bot's topics and sorting its conversations and cases, in the background and within a budget."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import TypeVar

from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.work import Budget, Work
from turnscore.core.endpoints.keys import target_of
from turnscore.core.grouping import Group, Grouper, Subject
from turnscore.core.logs.changes import USUAL_DAYS
from turnscore.core.logs.intake import log_of
from turnscore.core.logs.scoring import conversations_of
from turnscore.core.store import sortings
from turnscore.core.store.database import Store
from turnscore.core.store.logs import saved_topics
from turnscore.core.store.topics import list_topics, unsorted_cases
from turnscore.core.topics.asking import NEW_TOPICS, TOPICS, sketch
from turnscore.core.topics.editing import add_named
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.language import language_of
from turnscore.core.values.logs import Selection
from turnscore.core.values.topics import Sorting, SortingPlan, Topic, present_names

K = TypeVar("K")

EARLIER_SAMPLE = 20  # a day, of the four weeks before, against which a topic is new
FEWEST_MISFITS, MOST_TOPICS, MOST_CASES = 5, 60, 5_000
NAMING, SORTING = Message("Naming topics"), Message("Sorting")


def samples_of(plan: SortingPlan) -> list[tuple[Selection, int]]:
    """Its own days and the four weeks before, each with the conversations to sort a day."""
    earlier = Selection(plan.first - timedelta(USUAL_DAYS), plan.first - timedelta(1))
    return [(Selection(plan.first, plan.last), plan.sample), (earlier, min(plan.sample, EARLIER_SAMPLE))]


def _stored(store: Store, sorting_id: int) -> Sorting:
    if found := sortings.get_sorting(store, sorting_id):
        return found
    raise UserError("It has been deleted meanwhile.")


class _Run:
    def __init__(self, store: Store, sorting_id: int, key: str = "") -> None:
        self._store, self._sorting = store, _stored(store, sorting_id)
        self._log, self._target = log_of(store, self._sorting.bot_id), target_of(store, self._sorting.model, key)

    def __call__(self, work: Work) -> bool:
        store, log, sorting, plan = self._store, self._log, self._sorting, self._sorting.plan
        budget = Budget(work, sorting.calls, sorting.most_calls, partial(sortings.record_calls, store, sorting.id))
        self._work, self._grouper = work, Grouper(budget.paying_for(self._target), work)
        for days, sample in samples_of(plan):
            sortings.draw(store, log, days, sample)
        if not self._topics():
            self._name(TOPICS, self._waiting()[: TOPICS.most_shown])
        self._sort_conversations()
        week = Selection(min(plan.first, plan.last - timedelta(6)), plan.last)
        misfits = sortings.misfits(store, log, week, NEW_TOPICS.most_shown)
        if len(misfits) >= FEWEST_MISFITS and len(self._topics()) < MOST_TOPICS and self._name(NEW_TOPICS, misfits):
            self._sort_conversations()
        cases = unsorted_cases(store, log, plan.set_ids, MOST_CASES)
        self._sort({key: sketch(case) for key, case in cases.items()}, partial(sortings.record_case_topics, store, log))
        return self._grouper.finish()

    def _topics(self) -> list[Topic]:
        return list_topics(self._store, self._log, MOST_TOPICS)

    def _sketches(self, keys: Sequence[int]) -> dict[int, str]:
        return {key: sketch(conversation.case) for key, conversation in conversations_of(self._store, keys)}

    def _name(self, subject: Subject, keys: Sequence[int]) -> bool:
        """Whether it found any. They are named in the users' language, since the whole team shares the list."""
        if not (sketches := list(self._sketches(keys).values())):
            return False
        self._work.begin(0, 0, NAMING)
        deleted = [each for each in saved_topics(self._store, self._log.bot_id) if each.deleted]
        known = [Group(each.name, each.description) for each in (*self._topics(), *deleted)]
        named = self._grouper.name(subject, sketches, language_of(" ".join(sketches)), known)
        return add_named(self._store, self._log, [Topic(each.name, each.description) for each in named])

    def _waiting(self) -> list[int]:
        """Those of its own days come first."""
        samples = samples_of(self._sorting.plan)
        return [key for days, _ in samples for key in sortings.waiting(self._store, self._log, days)]

    def _sort_conversations(self) -> None:
        self._sort(self._sketches(self._waiting()), partial(sortings.record_topics, self._store))

    def _sort(self, sketches: Mapping[K, str], record: Callable[[dict[K, str | None]], None]) -> None:
        groups = [Group(each.name, each.description) for each in self._topics()]

        def by_name(choices: dict[K, int]) -> None:
            with self._store.write():  # the team may rename or delete a topic while a batch is away
                now = present_names(saved_topics(self._store, self._log.bot_id))
                names = [None, *(now.get(each.name, each.name) for each in groups)]
                record({key: names[number] for key, number in choices.items()})

        self._work.begin(0, len(sketches), SORTING)
        self._grouper.sort(TOPICS, groups, sketches, by_name)


KIND = Kind("Sorting", "sortings", _Run, group=lambda *own: ("topics of", _stored(*own).bot_id))
