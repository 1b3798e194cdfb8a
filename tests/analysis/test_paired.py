from collections import Counter

import numpy as np
import pytest
from scipy.stats import binomtest

from turnscore.core.analysis.statistics.paired import paired_difference


def simulate(pairs, gain, loss):
    """Each distinct result of many comparisons, with how often it came up."""
    draws = np.random.default_rng(0).multinomial(pairs, (gain, loss, 1 - gain - loss), 1000)[:, :2].tolist()
    return [(paired_difference(pairs, *draw), count / 1000) for draw, count in Counter(map(tuple, draws)).items()]


def test_a_clear_gain():
    found = paired_difference(300, 40, 12)
    assert (found.difference, found.verdict, found.more_pairs) == (28 / 300, "better", None)
    assert found.p == pytest.approx(binomtest(40, 52).pvalue)
    assert (found.interval.low, found.interval.high) == pytest.approx((0.044, 0.143), abs=0.001)


def test_identical_runs_leave_room_for_an_unseen_difference():
    found = paired_difference(30, 0, 0)
    assert (found.p, found.verdict, found.more_pairs) == (1, "unclear", None)
    assert -found.interval.low == found.interval.high == pytest.approx(1 - 0.025 ** (1 / 30))


def test_no_pairs_and_impossible_counts():
    assert paired_difference(0, 0, 0) is None
    with pytest.raises(ValueError, match="out of 3"):
        paired_difference(3, 2, 2)


@pytest.mark.parametrize("pairs", [1, 6, 17, 100_000])
def test_verdict_interval_and_p_never_disagree(pairs):
    for changed in range(min(pairs, 17) + 1):
        for gained in range(changed + 1):
            found = paired_difference(pairs, gained, changed - gained)
            assert -1 <= found.interval.low <= found.difference <= found.interval.high <= 1
            assert (found.verdict == "better") == (found.p < 0.05 and found.difference > 0) == (found.interval.low > 0)
            assert (found.verdict == "worse") == (found.p < 0.05 and found.difference < 0) == (found.interval.high < 0)
            assert (found.more_pairs is not None) == (found.verdict == "unclear" and found.difference > 0)


@pytest.mark.parametrize(
    ("pairs", "gain", "loss"), [(30, 0.1, 0), (30, 0.97, 0.01), (100, 0.02, 0.2), (1000, 0.005, 0)]
)
def test_the_interval_covers_the_true_difference(pairs, gain, loss):
    results = simulate(pairs, gain, loss)
    assert sum(share for each, share in results if each.interval.low <= gain - loss <= each.interval.high) >= 0.93


@pytest.mark.parametrize("pairs", [30, 100])
def test_two_runs_of_one_bot_are_seldom_called_different(pairs):
    assert sum(share for each, share in simulate(pairs, 0.15, 0.15) if each.verdict != "unclear") <= 0.05


@pytest.mark.parametrize(("pairs", "gained", "lost"), [(10, 1, 0), (20, 5, 2)])
def test_the_suggested_extra_pairs_usually_settle_it(pairs, gained, lost):
    enough = pairs + paired_difference(pairs, gained, lost).more_pairs
    results = simulate(enough, gained / pairs, lost / pairs)
    assert 0.75 <= sum(share for each, share in results if each.verdict == "better") <= 0.95
