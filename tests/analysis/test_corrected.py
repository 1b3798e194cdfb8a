import random

import numpy as np
import pytest

from turnscore.core.analysis.statistics.corrected import corrected_rate, in_order
from turnscore.core.analysis.statistics.intervals import Interval, rate_interval


def task(both=0, judge_only=0, person_only=0, neither=0):
    return (
        [(True, True)] * both
        + [(True, False)] * judge_only
        + [(False, True)] * person_only
        + [(False, False)] * neither
    )


def correct(sessions, audit):
    return corrected_rate(sum(judge for judge, _ in sessions), len(sessions), audit)


def peoples_rate(sessions):
    return sum(person for _, person in sessions) / len(sessions)


def draw_audits(sessions, size, count=400):
    rng = random.Random(0)
    return [rng.sample(sessions, size) for _ in range(count)]


def width(interval):
    return interval.high - interval.low


def test_a_worked_example():
    # People pass 9 in 10 of the judge's 800 passes, and 2 in 10 of its 200 failures.
    found = corrected_rate(800, 1000, task(9, 1, 2, 8))
    assert (found.rate, found.audited) == (pytest.approx(0.76), 20)


def test_a_judge_that_tells_nothing_gets_no_weight():
    assert corrected_rate(900, 1000, task(4, 6, 6, 4)).rate == 0.5


def test_no_audit_and_an_audit_from_elsewhere():
    assert corrected_rate(5, 10, []) is None
    with pytest.raises(ValueError, match="no sample"):
        corrected_rate(1, 10, task(both=2))


def test_auditing_everything_gives_peoples_rate_exactly():
    sessions = task(17, 4, 2, 7)
    found = correct(sessions, sessions)
    assert (found.rate, found.interval, found.more_audits) == (19 / 30, Interval(19 / 30, 19 / 30), 0)


@pytest.mark.parametrize(("hits", "audit"), [(800, task(16, neither=4)), (970, task(20)), (1000, task(20))])
def test_an_audit_without_mistakes_keeps_the_rate_and_some_doubt(hits, audit):
    found = corrected_rate(hits, 1000, audit)
    assert found.rate == pytest.approx(hits / 1000)
    assert 0.1 < found.rate - found.interval.low < 0.2


def test_any_audit_gives_figures_that_are_possible():
    rng = random.Random(0)
    for _ in range(500):
        sessions = task(*(rng.choice([0, 1, 3, 40]) for _ in range(4))) or task(1)
        audit = rng.sample(sessions, rng.randint(1, len(sessions)))
        found, left, yes = correct(sessions, audit), len(sessions) - len(audit), sum(person for _, person in audit)
        assert yes / len(sessions) <= found.interval.low <= found.rate
        assert found.rate <= found.interval.high <= (yes + left) / len(sessions)
        assert min(1, left) <= found.more_audits <= left


@pytest.mark.parametrize("size", [5, 25])
@pytest.mark.parametrize("counts", [(22, 3, 1, 4), (97, 2, 0, 1), (1, 0, 3, 96), (900, 90, 0, 10), (480, 20, 20, 480)])
def test_the_interval_covers_peoples_rate(counts, size):
    sessions = task(*counts)
    intervals = [correct(sessions, audit).interval for audit in draw_audits(sessions, size, 200)]
    assert np.mean([each.low <= peoples_rate(sessions) <= each.high for each in intervals]) >= 0.93


def test_a_good_judge_beats_the_audit_alone():
    sessions = task(450, 50, 50, 450)
    audits = draw_audits(sessions, 50)
    found = [correct(sessions, audit) for audit in audits]
    assert sum((peoples_rate(audit) - 0.5) ** 2 for audit in audits) > 2 * sum((each.rate - 0.5) ** 2 for each in found)
    assert np.mean([width(each.interval) for each in found]) < 0.75 * width(rate_interval(25, 50))


@pytest.mark.parametrize("scale", [1, 20])
def test_the_suggested_audits_about_halve_the_interval(scale):
    sessions = task(50, 8, 7, 35) * scale
    before = [correct(sessions, audit) for audit in draw_audits(sessions, 40, 50)]
    after = [correct(sessions, audit) for audit in draw_audits(sessions, 40 + before[0].more_audits, 50)]
    assert 0.4 < sum(width(each.interval) for each in after) / sum(width(each.interval) for each in before) < 0.55


def test_neither_end_of_the_high_usable_interval_lies_above_the_usable_one():
    rng = random.Random(0)
    for _ in range(200):
        pairs = [(rng.choice((0, 1, 2, 2)), rng.choice((0, 0, 1, 2, 2, 2, 2))) for _ in range(40)]
        audit = pairs[: rng.randint(2, 12)]
        apart = [
            corrected_rate(sum(j >= least for j, _ in pairs), 40, [(j >= least, p >= least) for j, p in audit])
            for least in (1, 2)
        ]
        usable, high = in_order(*apart)
        assert high.interval.low <= usable.interval.low <= usable.rate <= usable.interval.high
        assert high.interval.low <= high.rate <= high.interval.high <= usable.interval.high
