"""The rate that people would have given had they verified every session, from the judge and a random audit."""

from collections import Counter
from collections.abc import Iterable
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from turnscore.core.analysis.statistics.intervals import TAIL, Interval
from turnscore.core.values.base import Value

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class CorrectedRate(Value, frozen=True):
    rate: float
    interval: Interval
    audited: int
    more_audits: int  # about how many more would halve the interval; never more than are left


class _Group(NamedTuple):
    """The sessions to which the judge gave one answer, by what people said."""

    yes: int
    no: int
    unaudited: int

    @property
    def audited(self) -> int:
        return self.yes + self.no

    def mirrored(self) -> "_Group":
        return _Group(self.no, self.yes, self.unaudited)


def corrected_rate(hits: int, total: int, audit: Iterable[tuple[bool, bool]]) -> CorrectedRate | None:
    """Prediction-powered inference with a tuned weight. None without an audit.

    The judge said yes to `hits` of `total` sessions. `audit` holds (judge, person) for a random sample of those.
    """
    cells = Counter(audit)
    passed, failed = (
        _Group(cells[judge, True], cells[judge, False], sessions - cells[judge, True] - cells[judge, False])
        for judge, sessions in ((True, hits), (False, total - hits))
    )
    audited = cells.total()
    if min(passed.unaudited, failed.unaudited) < 0 or audited != passed.audited + failed.audited:
        raise ValueError(f"{cells} is no sample of {total} sessions with {hits} hits")
    if not audited:
        return None
    yes = passed.yes + failed.yes
    rate = yes / audited + _weight(passed, failed) * (hits / total - passed.audited / audited)
    rate = min(max(rate, yes / total), (yes + total - audited) / total)  # what the audit has already settled
    low = _fewest_yes(passed, failed) / total
    high = (total - _fewest_yes(passed.mirrored(), failed.mirrored())) / total
    # The width goes with sqrt(1 / audited - 1 / total).
    enough = ceil(4 * audited * total / (total + 3 * audited))
    return CorrectedRate(rate, Interval(min(low, rate), max(high, rate)), audited, enough - audited)


def in_order(usable: CorrectedRate, high_usable: CorrectedRate) -> tuple[CorrectedRate, CorrectedRate]:
    """Estimated apart, the part can come out larger than the whole. Then the surer estimate stands for both.

    Ends that are out of order move outwards, since a narrower interval would miss more often.
    """
    whole, part = usable.interval, high_usable.interval
    if usable.rate < high_usable.rate:
        rate = min(usable, high_usable, key=lambda each: each.interval.high - each.interval.low).rate
        usable, high_usable = replace(usable, rate=rate), replace(high_usable, rate=rate)
    return (
        replace(usable, interval=Interval(whole.low, max(whole.high, part.high))),
        replace(high_usable, interval=Interval(min(whole.low, part.low), part.high)),
    )


def _weight(passed: _Group, failed: _Group) -> float:
    """How far to trust the judge: the slope of people's answer on the judge's, which makes the error least."""
    if not passed.audited or not failed.audited:
        return 1.0  # no slope to see, so the judge's word stands for the group that the audit missed
    return max(0.0, passed.yes / passed.audited - failed.yes / failed.audited)


def _fewest_yes(first: _Group, second: _Group) -> int:
    """The interval's low end, in sessions.

    As in Clopper-Pearson it imagines one more audit that said no, in whichever group that costs more. So an audit
    that found no mistake still leaves room for some.
    """
    import numpy as np

    def fewest(doubted: _Group, other: _Group) -> int:
        size = doubted.unaudited + other.unaudited + 1
        padded = 1 << size.bit_length()
        spectra = [np.fft.rfft(_chances(group), padded) for group in (doubted._replace(no=doubted.no + 1), other)]
        chances_of_sum = np.fft.irfft(spectra[0] * spectra[1])[:size]
        return int(np.searchsorted(chances_of_sum.cumsum(), TAIL))

    return first.yes + second.yes + min(fewest(first, second), fewest(second, first))


def _chances(group: _Group) -> "NDArray[np.float64]":
    """The beta-binomial chance that people would say yes to 0, 1, 2... of the group's unaudited sessions."""
    import numpy as np
    from scipy.special import betaln, softmax

    yes = np.arange(group.unaudited + 1)
    no = group.unaudited - yes
    if not group.yes or not group.no:
        return np.asarray((no if group.yes else yes) == 0, float)
    return softmax(betaln(group.yes + yes, group.no + no) - betaln(yes + 1, no + 1))
