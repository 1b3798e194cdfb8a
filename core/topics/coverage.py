"""Whether the test cases cover the traffic's topics, and filling the gaps with real conversations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from msgspec import field
from msgspec.structs import replace

from turnscore.core.generation.checks import NewWording
from turnscore.core.logs.scoring import conversations_of
from turnscore.core.store.cases import get_cases
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import ListFilter, listed
from turnscore.core.store.logs import saved_topics
from turnscore.core.store.sets import CaseSet, create_set, list_sets, set_named
from turnscore.core.store.sortings import record_case_topics
from turnscore.core.store.topics import case_counts
from turnscore.core.testsets.appending import add_sessions
from turnscore.core.testsets.managing import tidy_case
from turnscore.core.topics.ranking import RankedTopic, Ranking, rank
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.topics import TOPIC, present_names

SMALLEST_SET, LEAST_SHARE = 50, 0.01
FEWEST_CASES = 2  # of a topic: one that went well, and one that did not
LOOKED_AT = 10  # conversations for each case wanted, since many repeat each other
UNASKED: dict[str, Any] = {
    **dict.fromkeys(("conversations", "share", "unusable", "scored", "missing", "unsorted"), 0),
    **dict.fromkeys(("usable_rate", "low", "high", "share_low", "share_high")),
    **dict.fromkeys(("new", "growing"), False),
}


class Coverage(Value, frozen=True):
    cases: Counter[str | None] = field(default_factory=Counter)  # by topic
    unsorted: int = 0  # of those without one

    @property
    def caveats(self) -> list[Message]:
        return [Message("Cases that are not sorted into topics: {n:,}.", n=self.unsorted)] if self.unsorted else []

    def share(self, topic: str | None) -> float | None:
        return self.cases[topic] / self.cases.total() if self.cases else None

    def lacking(self, topic: RankedTopic) -> int:
        """The cases that it needs, once it has under half of those that its share of the traffic calls for.

        Without a topic, only what was found to fit none counts: mostly what the bot should decline.
        """
        share = topic.share.value * (1 - topic.unsorted / max(1, topic.period.conversations))
        due = max(FEWEST_CASES, round(share * max(SMALLEST_SET, self.cases.total())))
        present = self.cases[topic.name] - (0 if topic.name else self.unsorted)
        return due - present if share >= LEAST_SHARE and 2 * present < due else 0


def linked_sets(store: Store, log: Log) -> list[CaseSet]:
    return [each for each in list_sets(store) if log.bot_id in each.bot_ids]


def coverage_of(store: Store, log: Log, set_id: int | None = None) -> Coverage:
    """By that set, or else by the bot's linked sets."""
    counts = case_counts(store, log, [set_id] if set_id else [each.id for each in linked_sets(store, log)])
    names, cases = present_names(saved_topics(store, log.bot_id)), Counter[str | None]()
    for each in counts:
        cases[names.get(each.topic, each.topic) if each.topic else None] += each.cases
    return Coverage(cases, sum(each.cases for each in counts if not each.is_sorted))


def records(ranking: Ranking, coverage: Coverage) -> list[dict[str, Any]]:
    """As `topics list --json` gives them."""
    asked = {each.name: each.record for each in ranking.rows}
    only_tested = {name: UNASKED | {"topic": name} for name in coverage.cases if name and name not in asked}
    return [record | {"cases": coverage.cases[name]} for name, record in (asked | only_tested).items()]


def fill_gaps(store: Store, log: Log, set_name: str, days: Selection = Selection()) -> tuple[int, Counter[str | None]]:
    """The set is made if there is none. Returns its ID, and how many cases each topic gained."""
    ranking = rank(store, log, days)
    if not ranking.topics:
        raise UserError("Those days have no topics yet.")
    with store.write():
        found = set_named(store, set_name)
        set_id = found.id if found else create_set(store, set_name, bot_ids=[log.bot_id])
        coverage, added = coverage_of(store, log, set_id), Counter[str | None]()
        if 2 * coverage.unsorted > coverage.cases.total():
            raise UserError("Sort this set's cases into topics first.")
        wording, cases = NewWording(each.content for each in get_cases(store, set_id)), list[Case]()
        for topic in ranking.rows:
            wanted = coverage.lacking(topic)
            chosen = list(islice(_candidates(store, log, ranking.days, topic.name, wanted, wording), wanted))
            cases, added = cases + chosen, added + Counter({topic.name: len(chosen)})
        add_sessions(store, set_id, cases)
        record_case_topics(store, log, dict.fromkeys(case.key for case in cases if TOPIC not in case.fields))
        return set_id, added


def _candidates(
    store: Store, log: Log, days: Selection, topic: str | None, wanted: int, wording: NewWording
) -> Iterator[Case]:
    """An unusable conversation and a usable one in turn, and unscored ones once those run out. None is a repeat."""

    def distinct(*scores: int) -> Iterator[Case]:
        own = replace(days, labels=(f"{TOPIC}={topic or ''}",))
        rows = listed(store, log, own, ListFilter(scores, is_sorted=True), limit=LOOKED_AT * wanted)
        return filter(wording.admit, _cases(store, [each.key for each in rows]))

    def in_turn() -> Iterator[Case | None]:
        yield from chain(*zip_longest(list(islice(distinct(0), wanted)), list(islice(distinct(1, 2), wanted))))
        yield from distinct()

    return filter(None, in_turn())


def _cases(store: Store, keys: Sequence[int]) -> Iterator[Case]:
    for _, conversation in conversations_of(store, keys):
        try:
            yield tidy_case(replace(conversation.case, marks=None))
        except UserError:  # it has no question, or is too long
            continue
