"""Two periods of a log compared, unpaired, and what accounts for the change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import hypot, sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

from turnscore.core.analysis.statistics.intervals import TAIL, Interval
from turnscore.core.logs.ratings import rating_field
from turnscore.core.logs.trend import Counts, Estimate, Period, weights_of
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import Scored, Trait, scored
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Log, Selection

FEWEST_SCORED = 5  # under a label, in the two periods together
LEAST_SHARE = 0.2  # of a change, for something to be said to account for it
MOST_DRIVERS = 5
TRAITS: tuple[Trait, ...] = ("labels", "causes", "failed_checks")


class Shift(Value, frozen=True):
    """Of one rate: the later period's minus the earlier one's."""

    least: int  # the least score that the rate counts
    before: float
    after: float
    interval: Interval
    p: float  # two-sided, and allowing for the other rate's test
    certain: bool  # the missing scores could not undo it

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def is_real(self) -> bool:
        return self.p < 2 * TAIL and not self.interval.low <= 0 <= self.interval.high


class Change(Value, frozen=True):
    before: Period
    after: Period
    usable: Shift
    high_usable: Shift

    @property
    def leading(self) -> Shift:
        """The one that the verdict rests on. A real fall in either rate counts, whatever the other did."""
        both = self.usable, self.high_usable
        return max(
            both, key=lambda each: (each.is_real and each.difference < 0, each.is_real, each.is_real and each.certain)
        )

    @property
    def verdict(self) -> Literal["better", "worse", "unclear", "incomparable", "incomplete"]:
        """Incomparable: another rule or judge scored part of it. Incomplete: the missing scores could undo it."""
        shift = self.leading
        if len(self.before.methods | self.after.methods) > 1:
            return "incomparable"
        if not shift.is_real or self.usable.difference < 0 < shift.difference:
            return "unclear"
        if not shift.certain:
            return "incomplete"
        return "worse" if shift.difference < 0 else "better"


class Driver(Value, frozen=True):
    """A label (FIELD=VALUE), a cause or a failed check that accounts for part of a change."""

    trait: Trait
    name: str
    effect: float  # by how much the change would be smaller without these conversations, or these failures
    shares: tuple[
        float, float
    ]  # of all conversations, before and after. For a cause or check: those that fall short with it
    rates: tuple[float | None, float | None]  # a label's own


def change_between(before: Period | None, after: Period | None) -> Change | None:
    """None unless both have scores. Each interval joins the two periods' own (Newcombe's method)."""
    if not (before and after and before.usable and after.usable and before.high_usable and after.high_usable):
        return None
    # Where nothing scored 1, the two rates are one test.
    tests = 1 if (before.usable, after.usable) == (before.high_usable, after.high_usable) else 2

    def shift(least: int, old: Estimate, new: Estimate) -> Shift:
        difference, was, now = new.value - old.value, old.interval, new.interval
        low = difference - hypot(new.value - now.low, was.high - old.value)
        high = difference + hypot(now.high - new.value, old.value - was.low)
        was, now = old.extremes, new.extremes
        certain = now.high < was.low or now.low > was.high
        return Shift(least, old.value, new.value, Interval(low, high), min(1, tests * _p(old, new)), certain)

    return Change(before, after, shift(1, before.usable, after.usable), shift(2, before.high_usable, after.high_usable))


def drivers_of(store: Store, log: Log, before: Selection, after: Selection, least: int = 1) -> list[Driver]:
    """Of the share that scored `least` or more, the largest first. Each is beyond chance, of all that were tried."""
    old, new = _Side(store, log, before, least), _Side(store, log, after, least)
    if not (old.whole.weight and new.whole.weight) or not (change := new.whole.rate - old.whole.rate):
        return []
    candidates = list(_candidates(old, new, rating_field(log.fields)))
    least_z = NormalDist().inv_cdf(1 - TAIL / max(1, len(candidates)))
    found = [
        each for each, error in candidates if each.effect / change >= LEAST_SHARE and abs(each.effect) > least_z * error
    ]
    return sorted(found, key=lambda each: (-abs(each.effect), each.name))[:MOST_DRIVERS]


def _p(old: Estimate, new: Estimate) -> float:
    """The pooled test of two proportions, with a continuity correction."""
    pooled = (old.value * old.worth + new.value * new.worth) / (old.worth + new.worth)
    step = 1 / old.worth + 1 / new.worth
    gap = abs(new.value - old.value) - step / 2
    return 2 * NormalDist().cdf(-gap / sqrt(pooled * (1 - pooled) * step)) if gap > 0 else 1.0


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


class _Side:
    """One period's scored conversations, summed whole and under each label, cause and failed check."""

    def __init__(self, store: Store, log: Log, selection: Selection, least: int) -> None:
        counts = Counts(store, log, selection)
        scores = [row for row in counts.scores if row.score is not None]
        self._weights, self._least = weights_of(counts.traffic, scores), least
        self.whole = self._sums(scores)
        groups = defaultdict(list)
        for trait in TRAITS:
            for row in scored(store, counts.log, counts.scorings, selection, trait):
                if row.score is not None and (row.day, row.chance) in self._weights:
                    groups[trait, str(row.label)].append(row)
        self.parts = defaultdict(_Sums, {key: self._sums(rows) for key, rows in groups.items()})

    def _sums(self, rows: Sequence[Scored]) -> _Sums:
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


def _candidates(old: _Side, new: _Side, rating: str | None) -> Iterator[tuple[Driver, float]]:
    """Each with its effect's standard error."""
    keys: Iterable[tuple[Trait, str]] = old.parts.keys() | new.parts.keys()
    for trait, name in keys:
        was, now = old.parts[trait, name], new.parts[trait, name]
        everywhere = was.size >= old.whole.size or now.size >= new.whole.size
        # A rating follows from a bad conversation, and does not account for it.
        if was.size + now.size < FEWEST_SCORED or (trait == "labels" and (everywhere or name.startswith(f"{rating}="))):
            continue
        (before, old_variance), (after, new_variance) = old.lift(trait, was), new.lift(trait, now)
        # Where traffic moves from a good group to a bad one, either accounts for it. The bad one is to be looked at.
        if (after if new.whole.rate < old.whole.rate else before) >= 0:
            continue
        if trait == "labels":
            shares = was.weight / old.whole.weight, now.weight / new.whole.weight
            rates = was.rate if was.size else None, now.rate if now.size else None
        else:
            shares, rates = (-before, -after), (None, None)
        yield Driver(trait, name, after - before, shares, rates), sqrt(max(0, old_variance + new_variance))
