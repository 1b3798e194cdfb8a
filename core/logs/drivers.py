"""What accounts for the change between two periods of a log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from msgspec.structs import replace

from turnscore.core.analysis.change import USABLE
from turnscore.core.analysis.statistics.intervals import TAIL
from turnscore.core.logs.ratings import rating_field
from turnscore.core.logs.trend import Counts, period_of, weights_of
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import ScoreCount, Trait, scored
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.topics import TOPIC

FEWEST_SCORED = 5  # under a label, in the two periods together
LEAST_SHARE = 0.2  # of a change, for something to be said to account for it
MOST_DRIVERS = 5
TRAITS: tuple[Trait, ...] = ("labels", "causes", "failed_checks")


class Driver(Value, frozen=True):
    """A label (FIELD=VALUE), a cause or a failed check that accounts for part of a change."""

    trait: Trait
    name: str
    effect: float  # by how much the change would be smaller without these conversations, or these failures
    # Of all conversations, before and after. For a cause or a check: those that fall short with it.
    shares: tuple[float, float]
    rates: tuple[float | None, float | None] = (None, None)  # a label's own


def drivers_of(store: Store, log: Log, before: Selection, after: Selection, least: int = USABLE) -> list[Driver]:
    """Of the share that scored `least` or more: topics first, then the largest. Each is beyond chance, of all tried.

    A field that merely goes with such a topic is left out: it must account for a change within one, or outside them.
    """

    def breakdowns(
        by_topic: bool = False, other_than: tuple[str, ...] = (), only: tuple[str, ...] = ()
    ) -> list[_Breakdown]:
        sides = (replace(each, labels=(*each.labels, *only), other_than=other_than) for each in (before, after))
        return [_Breakdown(store, log, each, least, by_topic) for each in sides]

    old, new = breakdowns()
    if not (old.whole.weight and new.whole.weight) or not (change := new.whole.rate - old.whole.rate):
        return []
    rating = rating_field(log.fields)
    of_topics = list(_candidates(breakdowns(by_topic=True), change, rating)) if TOPIC in log.fields else []
    of_others = list(_candidates([old, new], change, rating))
    least_z = NormalDist().inv_cdf(1 - TAIL / max(1, len(of_topics) + len(of_others)))

    def accounting(candidates: Iterable[tuple[Driver, float]], least_z: float) -> list[Driver]:
        large = (pair for pair in candidates if pair[0].effect / change >= LEAST_SHARE)
        found = (each for each, error in large if abs(each.effect) > least_z * error)
        return sorted(found, key=lambda each: (-abs(each.effect), each.name))

    topics, others = accounting(of_topics, least_z), accounting(of_others, least_z)
    if topics and any(each.trait == "labels" for each in others):
        rest = breakdowns(other_than=tuple(each.name.partition("=")[2] for each in topics))
        parts = [rest, *(breakdowns(only=(each.name,)) for each in topics)]
        in_both = (part for part in parts if all(side.whole.weight for side in part))
        still = {each.name for part in in_both for each in accounting(_candidates(part, change, rating), least_z=2)}
        others = [each for each in others if each.trait != "labels" or each.name in still]
    largest = (topics + others)[:MOST_DRIVERS]
    return [_as_in_the_log(each, old, new) if each.trait == "labels" else each for each in largest]


def _as_in_the_log(driver: Driver, old: "_Breakdown", new: "_Breakdown") -> Driver:
    (was, before), (now, after) = old.share_and_rate(driver.name), new.share_and_rate(driver.name)
    return replace(driver, shares=(was, now), rates=(before, after))


class _Sums(NamedTuple):
    """Over some scored conversations: their weights, and for the variance the squares of those."""

    size: int = 0
    usable: float = 0
    unusable: float = 0
    usable_squares: float = 0
    unusable_squares: float = 0

    @property
    def weight(self) -> float:
        return self.usable + self.unusable

    @property
    def rate(self) -> float:
        return self.usable / self.weight

    def without(self, part: "_Sums") -> "_Sums":
        return _Sums(self.size - part.size, *(own - other for own, other in zip(self[1:], part[1:], strict=True)))

    def variance(self, if_usable: float, if_unusable: float) -> float:
        """Of a weighted sum to which each conversation adds one of these two amounts."""
        return self.usable_squares * if_usable**2 + self.unusable_squares * if_unusable**2


class _Breakdown:
    """One period's scored conversations, summed whole and under each topic, or each label, cause and check."""

    def __init__(self, store: Store, log: Log, selection: Selection, least: int, by_topic: bool) -> None:
        counts = Counts(store, log, selection, TOPIC if by_topic else None)
        self._store, self._log, self._selection = store, log, selection
        self._conversations = round(sum(row.conversations * row.weight for row in counts.traffic))
        scores = [row for row in counts.scores if row.score is not None]
        self._weights, self._least = weights_of(counts.traffic, scores), least
        self.whole = self._sums(scores)
        found: dict[Trait, list[ScoreCount]] = {"labels": scores}
        if not by_topic:
            found = {trait: scored(store, counts.log, counts.scorings, selection, trait) for trait in TRAITS}
        groups = defaultdict(list)
        for trait, rows in found.items():
            for row in rows:
                if row.score is not None and (row.day, row.chance) in self._weights:
                    groups[trait, str(row.label)].append(row)
        self.parts = defaultdict(_Sums, {key: self._sums(rows) for key, rows in groups.items()})
        # Against a period that was not sorted, every topic would look new.
        self.can_be_compared = 2 * self.parts.pop(("labels", f"{TOPIC}="), _Sums()).weight < self.whole.weight

    def share_and_rate(self, label: str) -> tuple[float, float | None]:
        """The figures that filtering by the label shows, where the sample's own would differ a little."""
        labelled = replace(self._selection, labels=(*self._selection.labels, label))
        if not (period := period_of(self._store, self._log, labelled)):
            return 0, None
        rate = period.usable if self._least == USABLE else period.high_usable
        return period.conversations / self._conversations, rate.value if rate else None

    def _sums(self, rows: Sequence[ScoreCount]) -> _Sums:
        def total(power: int, usable: bool) -> float:
            chosen = (row for row in rows if ((row.score or 0) >= self._least) == usable)
            return sum(self._weights[row.day, row.chance] ** power * row.conversations for row in chosen)

        count = sum(row.conversations for row in rows)
        return _Sums(count, total(1, True), total(1, False), total(2, True), total(2, False))

    def lift(self, trait: Trait, part: _Sums) -> tuple[float, float]:
        """What the part adds to the usable rate, and the variance of that (by linearisation)."""
        whole, rest = self.whole, self.whole.without(part)
        if trait != "labels":
            share = part.unusable / whole.weight
            return -share, (whole.variance(share, share) + part.unusable_squares * (1 - 2 * share)) / whole.weight**2
        on_whole = (1 - whole.rate) / whole.weight, -whole.rate / whole.weight
        on_rest = (1 - rest.rate) / rest.weight, -rest.rate / rest.weight
        variance = part.variance(*on_whole) + rest.variance(on_whole[0] - on_rest[0], on_whole[1] - on_rest[1])
        return whole.rate - rest.rate, variance


def _candidates(sides: Sequence[_Breakdown], change: float, rating: str | None) -> Iterator[tuple[Driver, float]]:
    """Each with its effect's standard error."""
    old, new = sides
    keys = old.parts.keys() | new.parts.keys() if old.can_be_compared and new.can_be_compared else ()
    for trait, name in keys:
        was, now = old.parts[trait, name], new.parts[trait, name]
        everywhere = was.size >= old.whole.size or now.size >= new.whole.size
        # A rating follows from a bad conversation, and does not account for it.
        if was.size + now.size < FEWEST_SCORED or (trait == "labels" and (everywhere or name.startswith(f"{rating}="))):
            continue
        (before, old_variance), (after, new_variance) = old.lift(trait, was), new.lift(trait, now)
        # Where traffic moves from a good group to a bad one, either accounts for it. The bad one is to be looked at.
        if (after if change < 0 else before) >= 0:
            continue
        yield Driver(trait, name, after - before, (-before, -after)), sqrt(max(0, old_variance + new_variance))
