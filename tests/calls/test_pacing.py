"""One tireless caller, on a clock that moves only while it waits."""

import itertools
import random

import pytest

from turnscore.core.calls import pacing

SECONDS, CALL_SECONDS = 60, 0.005


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds + 1e-9


@pytest.fixture
def call_for_a_minute(monkeypatch):
    def run(accepts):
        clock, pacer, outcomes = Clock(), pacing.Pacer(), []
        monkeypatch.setattr(pacing, "time", clock)
        while clock.now < SECONDS:
            left_at = pacer.admit(clock)
            outcomes.append(accepts(clock.now))
            if not outcomes[-1]:
                pacer.refused(left_at)
            clock.wait(CALL_SECONDS)
        return outcomes.count(True), outcomes.count(False)

    return run


@pytest.mark.parametrize(("rate", "most_refused"), [(50, 0.15), (2, 1.2)])
def test_a_real_limit_is_used_up_with_few_refusals(call_for_a_minute, rate, most_refused):
    taken = []

    def accepts(now):
        if len(taken) < rate * (now + 1):
            taken.append(now)
            return True
        return False

    accepted, refused = call_for_a_minute(accepts)
    assert accepted >= 0.95 * rate * SECONDS
    assert refused <= most_refused * accepted


@pytest.mark.parametrize("every_other", [False, True])
def test_refusals_that_no_pace_prevents_do_not_slow_it_to_a_crawl(call_for_a_minute, every_other):
    pick, turns = random.Random(0), itertools.cycle([False, True])
    calls = sum(call_for_a_minute(lambda _: next(turns) if every_other else pick.random() > 0.1))
    assert calls >= 0.6 * SECONDS / CALL_SECONDS
