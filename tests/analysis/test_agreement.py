import numpy as np
import pytest

from turnscore.core.analysis.statistics.agreement import agreement
from turnscore.core.analysis.statistics.intervals import rate_interval


def test_a_worked_example():
    found = agreement([(0, 0)] * 3 + [(0, 1)] + [(1, 1)] * 2 + [(2, 0)] + [(2, 2)] * 3)
    assert found.matrix == ((3, 1, 0), (0, 2, 0), (1, 0, 3))
    assert (found.count, found.share, found.share_interval) == (10, 0.8, rate_interval(8, 10))
    # The squared gaps sum to 5; margins of 4, 2, 4 and 4, 3, 3 would give 15 by chance.
    assert found.kappa == pytest.approx(1 - 5 / 15)


def test_nothing_verified():
    found = agreement([])
    assert (found.count, found.matrix) == (0, ((0, 0, 0),) * 3)
    assert found.share is found.share_interval is found.kappa is found.kappa_interval is None


def test_kappa_is_undefined_when_everyone_gives_one_score():
    found = agreement([(2, 2)] * 20)
    assert (found.share, found.kappa, found.kappa_interval) == (1, None, None)


def test_a_judge_that_always_gives_one_score_is_no_better_than_chance():
    assert agreement([(2, 2)] * 19 + [(2, 0)]).kappa == 0


def test_perfect_agreement_is_proved_only_by_numbers():
    few, many = (agreement([(0, 0), (2, 2)] * count) for count in (5, 500))
    assert few.kappa == few.kappa_interval.high == 1
    assert few.kappa_interval.low < 0.5
    assert 0.99 < many.kappa_interval.low < 1


def test_a_missing_score_is_refused():
    with pytest.raises(ValueError, match="None"):
        agreement([(2, 2), (None, 2)])


def test_any_few_scores_give_a_repeatable_interval_around_kappa():
    rng = np.random.default_rng(0)
    for count in range(2, 20):
        pairs = [tuple(pair) for pair in rng.integers(3, size=(count, 2)).tolist()]
        found = agreement(pairs)
        assert found == agreement(reversed(pairs))
        assert -1 <= found.kappa_interval.low <= found.kappa <= found.kappa_interval.high <= 1


def test_the_interval_covers_the_true_kappa():
    rng = np.random.default_rng(0)
    people, guesses = rng.choice(3, (2, 100, 30), p=(0.2, 0.2, 0.6))
    judge = np.where(rng.random(people.shape) < 0.8, people, guesses)  # copying 80% makes kappa 0.8
    intervals = [agreement(zip(*task, strict=True)).kappa_interval for task in zip(judge, people, strict=True)]
    assert sum(each.low <= 0.8 <= each.high for each in intervals) >= 93
