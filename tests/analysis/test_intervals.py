import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from turnscore.core.analysis.statistics.intervals import clustered_interval, rate_interval


def ends(interval):
    return interval.low, interval.high


@pytest.mark.parametrize(("hits", "total"), [(0, 1), (1, 1), (0, 30), (1, 30), (24, 30), (100, 100), (731, 1000)])
def test_sessions_and_one_reply_sessions_get_clopper_pearson(hits, total):
    interval = rate_interval(hits, total)
    assert ends(interval) == pytest.approx(tuple(binomtest(hits, total).proportion_ci()))
    assert clustered_interval([(1, 1, hits), (0, 1, total - hits)]) == interval


def test_a_rate_over_nothing_has_no_interval():
    assert rate_interval(0, 0) is None
    assert clustered_interval([]) is None
    assert clustered_interval([(0, 0, 5)]) is None


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="3 hits out of 2"):
        rate_interval(3, 2)


@pytest.mark.parametrize("usable", [0, 12, 30])
def test_replies_that_move_as_one_are_worth_one_a_session(usable):
    interval = clustered_interval([(8, 8, usable), (0, 8, 30 - usable)])
    assert ends(interval) == pytest.approx(ends(rate_interval(usable, 30)))


def test_replies_are_never_worth_more_than_their_number():
    assert clustered_interval([(2, 4, 500)]) == rate_interval(1000, 2000)


def test_independent_replies_count_almost_in_full():
    hits = np.random.default_rng(0).binomial(5, 0.7, 1000).tolist()
    interval = clustered_interval((hit, 5, sessions) for hit, sessions in Counter(hits).items())
    assert ends(interval) == pytest.approx(ends(rate_interval(sum(hits), 5000)), abs=0.001)


@pytest.mark.parametrize("correlation", [0.02, 0.9])
@pytest.mark.parametrize("rate", [0.02, 0.5, 0.99])
@pytest.mark.parametrize("sessions", [30, 100])
def test_reply_intervals_cover_the_truth_with_uneven_sessions(sessions, rate, correlation):
    rng = np.random.default_rng(0)
    replies = rng.geometric(0.2, (1000, sessions))
    strength = 1 / correlation - 1
    hits = rng.binomial(replies, rng.beta(rate * strength, (1 - rate) * strength, replies.shape))
    tasks = np.stack([hits, replies, np.ones_like(hits)], axis=-1).tolist()
    assert np.mean([each.low <= rate <= each.high for each in map(clustered_interval, tasks)]) >= 0.93


def test_importing_the_statistics_loads_nothing_heavy():
    modules = ", ".join(
        f"turnscore.core.analysis.statistics.{name}" for name in ("intervals", "agreement", "paired", "corrected")
    )
    code = f"import sys, {modules}; print([name for name in ('numpy', 'scipy') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).strip() == b"[]"
