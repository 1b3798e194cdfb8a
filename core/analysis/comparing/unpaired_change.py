"""The change between two independent samples, such as two weeks of live traffic."""

from collections.abc import Sequence
from math import hypot, sqrt
from statistics import NormalDist
from typing import Protocol

from msgspec.structs import replace

from turnscore.core.analysis.change import HIGH_USABLE, USABLE, Change, Name, RateChange, conclude
from turnscore.core.analysis.statistics.intervals import TAIL, Estimate, Interval
from turnscore.core.values.i18n import Message


class Sample(Protocol):
    @property
    def usable(self) -> Estimate | None: ...

    @property
    def high_usable(self) -> Estimate | None: ...


def unpaired_change(
    before: Sample, after: Sample, a: Name, b: Name, doubts: Sequence[Message] = (), cautions: Sequence[Message] = ()
) -> Change:
    """`a` and `b` name the samples. `doubts` are the caller's own reasons to give no verdict."""
    old, new = ([rate for rate in (side.usable, side.high_usable) if rate] for side in (before, after))
    if not (old and new):
        nothing = Message("Nothing is scored in {side}, so there is nothing to compare.", side=a if new else b)
        return Change(a=a, b=b, doubts=[*doubts, nothing], cautions=cautions)
    rates = _rates(old, new)
    worst = _rates(
        [replace(each, value=each.extremes.high) for each in old],
        [replace(each, value=each.extremes.low) for each in new],
    )
    # No case is on both sides, so the conversations that went unscored may simply be the good ones.
    falls = [
        now.extremes.high < was.extremes.low
        for rate, was, now in zip(rates, old, new, strict=True)
        if rate.beyond_chance and rate.difference < 0
    ]
    if falls and not any(falls):
        doubts = [*doubts, Message("The scores are lower in {b}, but the missing ones could overturn that.", b=b)]
    return Change(a=a, b=b, rates=rates, worst_case=conclude(worst), doubts=doubts, cautions=cautions)


def _rates(old: Sequence[Estimate], new: Sequence[Estimate]) -> list[RateChange]:
    tests = 1 if old[0] == old[1] and new[0] == new[1] else 2  # where nothing scored 1, the two rates are one
    return [_rate(*each, tests) for each in zip((USABLE, HIGH_USABLE), old, new, strict=True)]


def _rate(least: int, old: Estimate, new: Estimate, tests: int) -> RateChange:
    """The interval joins the two samples' own (Newcombe's method)."""
    difference, was, now, p = new.value - old.value, old.interval, new.interval, _p(old, new)
    interval = Interval(
        difference - hypot(new.value - now.low, was.high - old.value),
        difference + hypot(now.high - new.value, old.value - was.low),
    )
    beyond_chance = tests * p < 2 * TAIL and interval.conclusion != "unclear"
    return RateChange(least, old.value, new.value, difference, interval, p, beyond_chance)


def _p(old: Estimate, new: Estimate) -> float:
    """The pooled test of two proportions, with a continuity correction."""
    was, now = old.effective_size, new.effective_size
    pooled, step = (old.value * was + new.value * now) / (was + now), 1 / was + 1 / now
    gap = abs(new.value - old.value) - step / 2
    return 2 * NormalDist().cdf(-gap / sqrt(pooled * (1 - pooled) * step)) if gap > 0 else 1.0
