"""Whether a yes/no outcome changed between two measurements of the same cases."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from math import ceil, sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING

from turnscore.core.analysis.statistics.intervals import TAIL, Conclusion, Interval, rate_interval
from turnscore.core.values.base import Value

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

POWER = 0.8  # the chance that the suggested extra pairs settle a real difference of the size seen
STEPS = 1_000_000  # an interval's ends are found to one part in this many
SLICES = 400  # of the changed share's distribution, to average over


class PairedDifference(Value, frozen=True):
    """The second rate minus the first."""

    pairs: int
    gained: int
    lost: int
    difference: float
    interval: Interval
    p: float
    verdict: Conclusion
    more_pairs: int | None  # about how many more would settle an unclear gain; None in every other case


def paired_difference(pairs: int, gained: int, lost: int) -> PairedDifference | None:
    """McNemar's exact test, with an interval that leaves out 0 exactly when p < 0.05. None without pairs."""
    if min(gained, lost) < 0 or gained + lost > pairs:
        raise ValueError(f"{gained} gained and {lost} lost out of {pairs}")
    if not pairs:
        return None
    interval, p = _tested(pairs, gained, lost)
    more = _more_pairs(pairs, gained, lost) if gained > lost and interval.low <= 0 else None
    return PairedDifference(pairs, gained, lost, (gained - lost) / pairs, interval, p, interval.conclusion, more)


def mean_difference(moves: Sequence[float]) -> PairedDifference | None:
    """From how far each case's share of hits moved, over its tries. With one try each, this is McNemar's test.

    A case that moved part of the way is steadier evidence than its size alone says. So the counts are scaled until
    they have the moves' variance, with one imagined case that moved all the way.
    """
    gained, lost = sum(move for move in moves if move > 0), -sum(move for move in moves if move < 0)
    worth = (gained + lost + 1) / (sum(move**2 for move in moves) + 1)
    if worth == 1:
        return paired_difference(len(moves), round(gained), round(lost))
    interval, p = _tested(len(moves) * worth, gained * worth, lost * worth)
    counts = sum(move > 0 for move in moves), sum(move < 0 for move in moves)
    difference = round((gained - lost) / len(moves), 12) + 0.0  # thirds do not cancel exactly
    return PairedDifference(len(moves), *counts, difference, interval, p, interval.conclusion, None)


def p_of_either(p: float, first: Sequence[float], second: Sequence[float]) -> float:
    """The chance that one of two tests on the same cases reaches `p` by luck (Westfall and Young), from their moves.

    Each case that moved is a coin toss, and one toss serves both tests where it moved in both. So nothing is lost
    where the two tests are one and the same.
    """
    import numpy as np
    from scipy.special import betainc

    def at_most(heads: "NDArray[np.int64]", tosses: int) -> "NDArray[np.float64]":
        inner = betainc(np.maximum(tosses - heads, 1), np.maximum(heads + 1, 1), 0.5)
        return np.where(heads < 0, 0.0, np.where(heads >= tosses, 1.0, inner))

    shared = sum(one == other != 0 for one, other in zip(first, second, strict=True))
    heads = np.arange(shared + 1)
    neither = at_most(heads, shared) - at_most(heads - 1, shared)
    for moves in (first, second):
        moved = sum(map(bool, moves))
        fewest = np.count_nonzero(2 * at_most(np.arange(moved + 1), moved) <= p * (1 + 1e-9))  # that stay above p
        neither *= at_most(moved - fewest - heads, moved - shared) - at_most(fewest - 1 - heads, moved - shared)
    return max(p, 1 - float(neither.sum())) if p < 1 else p


@lru_cache(maxsize=4096)  # tags and tasks often have the same counts
def _tested(pairs: float, gained: float, lost: float) -> tuple[Interval, float]:
    from scipy.special import betainc

    interval = Interval(_lowest(pairs, gained, lost), 0 - _lowest(pairs, lost, gained))  # never -0.0
    return interval, min(
        1.0, 2 * float(betainc(max(gained, lost), min(gained, lost) + 1, 0.5))
    ) if gained or lost else 1.0


def _lowest(pairs: float, gained: float, lost: float) -> float:
    """The interval's low end. As in Clopper-Pearson, it imagines one more pair that went the wrong way.

    The difference is (share changed) * (2 * share of the changes that are gains - 1), two independent beta
    variables. The chance that it is below 0 is the exact test's one-sided p, so the two cannot disagree.
    """
    import numpy as np
    from scipy.special import betainc, betaincinv

    if not gained and (losses := rate_interval(lost, pairs)):
        return -losses.high
    unchanged = round(pairs - gained - lost, 9)
    changed = betaincinv(gained + lost + 1, unchanged, (np.arange(SLICES) + 0.5) / SLICES) if unchanged else np.ones(1)

    def chance_below(step: int) -> float:
        gains = (1 + step / STEPS / changed) / 2
        return float(np.mean(betainc(gained, lost + 1, gains.clip(0, 1))))

    return (bisect_left(range(-STEPS, STEPS), TAIL, key=chance_below) - STEPS) / STEPS


def _more_pairs(pairs: int, gained: int, lost: int) -> int:
    return max(1, pairs_needed((gained - lost) / pairs, (gained + lost) / pairs) - pairs)


def pairs_needed(gain: float, changed: float) -> int:
    """The usual sample size for McNemar's test, with a continuity correction. Both are shares of the pairs."""
    z = NormalDist().inv_cdf
    return ceil(((z(1 - TAIL) * sqrt(changed) + z(POWER) * sqrt(changed - gain**2)) / gain) ** 2 + 2 / gain)
