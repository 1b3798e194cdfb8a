"""Which cases fell beyond chance, where each was tried several times."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from math import comb
from typing import NamedTuple

from turnscore.core.analysis.statistics.intervals import TAIL


class Tries(NamedTuple):
    """Of one case, before and after."""

    hits_before: int
    before: int
    hits_after: int
    after: int


def fallen(cases: Iterable[Tries]) -> set[Tries]:
    """Fisher's exact test of each case, corrected for their number (Benjamini and Hochberg, in Heyse's discrete form).

    A case adds to the correction only its own chance of looking that bad, so one that never varied adds nothing. Where
    nothing has changed, any is named about TAIL of the time at most, which leaves as much for the test of the rates.
    """
    counts = Counter(cases)
    tails = {case: _tails(case.hits_before + case.hits_after, case.before, case.after) for case in counts}
    p = {case: tails[case][case.hits_after] for case in counts}

    def by_chance(level: float) -> float:
        """How many cases luck alone would take to this level."""
        reached = ((case, bisect_right(tails[case], level)) for case in counts)
        return sum(counts[case] * tails[case][index - 1] for case, index in reached if index)

    for level in sorted({each for each in p.values() if each <= TAIL}, reverse=True):
        named = {case for case in counts if p[case] <= level}
        if by_chance(level) <= TAIL * sum(counts[case] for case in named):
            return named
    return set()


@lru_cache(maxsize=4096)
def _tails(hits: int, before: int, after: int) -> list[float]:
    """For each number of hits after, the chance of that many or fewer, had the hits fallen on the tries at random."""
    ways = (comb(after, own) * comb(before, hits - own) for own in range(min(hits, after) + 1))
    every = comb(before + after, hits)
    return [each / every for each in accumulate(ways)]
