"""95% intervals for a rate. docs/statistics.md has the methods and their measured coverage."""

from collections.abc import Iterable
from typing import Literal

from turnscore.core.values.base import Value

TAIL = 0.025  # the chance left outside each end of an interval

Conclusion = Literal["better", "worse", "unclear"]


class Interval(Value, frozen=True):
    low: float
    high: float

    @property
    def conclusion(self) -> Conclusion:
        """Of a difference."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else "unclear"


class Estimate(Value, frozen=True):
    """A rate from a weighted sample."""

    value: float
    effective_size: float  # of a simple random sample that would tell as much
    bounds: Interval | None = None  # if every missing score were 0, and if every one were 2. None without gaps

    @property
    def extremes(self) -> Interval:
        return self.bounds or Interval(self.value, self.value)

    @property
    def interval(self) -> Interval:
        return rate_interval(self.value * self.effective_size, self.effective_size) or Interval(0, 1)


def rate_interval(hits: float, total: float) -> Interval | None:
    """Clopper-Pearson, or None over nothing. The counts may be effective ones, which are not whole."""
    if not 0 <= hits <= total:
        raise ValueError(f"{hits} hits out of {total}")
    if not total:
        return None
    from scipy.special import betaincinv

    misses = total - hits
    return Interval(
        float(betaincinv(hits, misses + 1, TAIL)) if hits else 0.0,
        float(betaincinv(hits + 1, misses, 1 - TAIL)) if misses else 1.0,
    )


def clustered_interval(clusters: Iterable[tuple[int, int, int]]) -> Interval | None:
    """For a reply rate, from (hits, replies, number of sessions like this).

    Clopper-Pearson on the number of independent replies that these are worth (after Korn and Graubard).
    """
    rows = list(clusters)
    total = sum(replies * sessions for _, replies, sessions in rows)
    if not total:
        return None
    hit_total = sum(hits * sessions for hits, _, sessions in rows)
    rate = hit_total / total
    spread = sum((hits - rate * replies) ** 2 * sessions for hits, replies, sessions in rows)
    independent_spread = total * rate * (1 - rate)
    # A few misses cannot show whether misses come in runs. So both spreads gain one imagined session whose replies
    # all went the rare way. Real ones soon outweigh it; with none, a session is worth about one reply.
    length = sum(replies**2 * sessions for _, replies, sessions in rows) / total
    replies_per_independent = max(1, (spread + length**2) / (independent_spread + length)) if length > 1 else 1
    return rate_interval(hit_total / replies_per_independent, total / replies_per_independent)
