"""How well the judge's 0/1/2 scores agree with people's."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from turnscore.core.analysis.statistics.intervals import TAIL, Interval, rate_interval
from turnscore.core.values.base import Value
from turnscore.core.values.scores import SCORES

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

DRAWS = 10_000
# As in Clopper-Pearson, each end of kappa's interval imagines one more session that pulls its way.
# Without it, ten agreements out of ten would prove a perfect judge.
ONE_DISAGREEMENT = ((0, 0, 0.5), (0, 0, 0), (0.5, 0, 0))
ONE_AGREEMENT = ((0.5, 0, 0), (0, 0, 0), (0, 0, 0.5))

Matrix = tuple[tuple[int, ...], ...]


class Agreement(Value, frozen=True):
    count: int
    matrix: Matrix  # matrix[judge's score][person's score]
    share: float | None = None  # of equal scores
    share_interval: Interval | None = None
    kappa: float | None = None  # quadratic-weighted; None when both sides only ever gave one and the same score
    kappa_interval: Interval | None = None


def agreement(pairs: Iterable[tuple[int, int]]) -> Agreement:
    """From (judge's score, person's score) pairs."""
    cells = Counter(pairs)
    scores = sorted(SCORES)
    matrix = tuple(tuple(cells[judge, person] for person in scores) for judge in scores)
    count = cells.total()
    if count != sum(map(sum, matrix)):
        raise ValueError(f"Not all of these are pairs of scores: {list(cells)}")
    if not count:
        return Agreement(0, matrix)
    equal = [cells[score, score] for score in scores]
    kappa, kappa_interval = _kappa_with_interval(matrix) if count not in equal else (None, None)
    return Agreement(count, matrix, sum(equal) / count, rate_interval(sum(equal), count), kappa, kappa_interval)


def _kappa_with_interval(matrix: Matrix) -> tuple[float, Interval]:
    """A Bayesian bootstrap, seeded so that the same scores always show the same interval."""
    import numpy as np

    def end(imagined: "ArrayLike", quantile: float) -> float:
        tables = np.random.default_rng(0).standard_gamma(np.add(matrix, imagined), (DRAWS, 3, 3))
        return float(np.quantile(_kappa(tables), quantile))

    kappa = float(_kappa(np.array(matrix, float)))
    return kappa, Interval(min(kappa, end(ONE_DISAGREEMENT, TAIL)), max(kappa, end(ONE_AGREEMENT, 1 - TAIL)))


def _kappa(tables: "NDArray[np.float64]") -> "NDArray[np.float64]":
    """Of one confusion matrix, or of each in a stack."""
    import numpy as np

    penalty = np.subtract.outer(range(3), range(3)) ** 2
    judge, person = tables.sum(-1), tables.sum(-2)
    by_chance = (judge @ penalty * person).sum(-1) / judge.sum(-1)
    return np.asarray(1 - (tables * penalty).sum((-2, -1)) / by_chance)
