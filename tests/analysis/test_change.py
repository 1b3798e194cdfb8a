"""One verdict and one wording, whichever test it came from."""

from typing import NamedTuple

import numpy as np
import pytest
from msgspec import to_builtins

from tests.analysis.histories import FAILED, REFUND, Told, bot_versions, case_set, finished, shop_cases, told
from tests.support import scripts
from turnscore.core.analysis.comparing.baseline import BaselineComparison, FileBaseline, TaskBaseline
from turnscore.core.analysis.comparing.comparison import compare, compare_results
from turnscore.core.analysis.comparing.gates import baseline_gate
from turnscore.core.analysis.comparing.paired_change import paired_change
from turnscore.core.analysis.comparing.unpaired_change import unpaired_change
from turnscore.core.analysis.export import export_results
from turnscore.core.analysis.readings import needs_attention
from turnscore.core.analysis.statistics.falls import Tries, fallen
from turnscore.core.analysis.statistics.intervals import TAIL, Estimate, Interval, rate_interval
from turnscore.core.analysis.summary import task_summary
from turnscore.core.analysis.trends import all_points
from turnscore.core.cli.outcome import describe
from turnscore.core.store.score_pairs import SessionResult
from turnscore.core.store.tasks import get_task
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Marks


class Week(NamedTuple):
    usable: Estimate | None
    high_usable: Estimate | None


def week(rate, bounds=None):
    return Week(*[Estimate(rate, 100, bounds)] * 2)


def tried(*cases):
    """Each case is its tries' scores."""
    tries = [(case, attempt, score) for case, scores in enumerate(cases) for attempt, score in enumerate(scores, 1)]
    return [SessionResult(str(case), n, f"s{case}", score, [], False, k) for n, (case, k, score) in enumerate(tries)]


def once(scores):
    return tried(*([score] for score in scores))


def baselines(store, scoring):
    exported = b"".join(export_results(store, scoring, "jsonl"))
    return TaskBaseline(store, get_task(store, scoring.task_id)), FileBaseline("old", exported)


def test_both_tests_speak_alike():
    paired = paired_change(compare_results(once([2] * 80 + [0] * 20), once([2] * 50 + [0] * 50)))
    unpaired = unpaired_change(week(0.8), week(0.5), "A", "B")
    for change in (paired, unpaired):
        assert (change.verdict, str(change.headline), change.warnings) == ("worse", "B is worse than A", [])
        assert str(change.evidence[0]).startswith("Usable rate: 80.0% → 50.0%, -30.0 points")
        assert "down from 80.0% to 50.0%" in str(change.fall(0.001))


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (paired_change(compare_results(once([2] * 60), once([2] * 20 + [None] * 40))), "Most cases lack a score"),
        (paired_change(compare_results(once([0] * 60), once([0] * 20 + [None] * 40))), "Most cases lack a score"),
        (paired_change(compare_results(once([2] * 60), once([2] * 50 + [None] * 10))), "could hide a fall"),
        (paired_change(compare_results(once([2]), once([None]))), "nothing to compare"),
        (paired_change(compare_results(once([0] * 8 + [2] * 5), once([2] * 8 + [None] * 5))), "could overturn"),
        (unpaired_change(week(0.8), Week(None, None), "A", "B"), "Nothing is scored in B"),
        (unpaired_change(week(0.8), week(0.8, Interval(0.4, 0.9)), "A", "B"), "could hide a fall"),
        (unpaired_change(week(0.8), week(0.5, Interval(0.1, 0.9)), "A", "B"), "could overturn"),
        (unpaired_change(week(0.5), week(0.8, Interval(0.4, 0.9)), "A", "B"), "could overturn"),
    ],
)
def test_no_verdict_says_why(change, why):
    assert (change.verdict, str(change.label), change.fall(1)) == ("unclear", "No verdict", None)
    assert why in str(change.warnings[0])


def test_a_version_that_mostly_fails_to_play_needs_attention(store):
    (bot,), set_id = bot_versions(store, "Shop"), case_set(store, "Set", scripts(60))
    finished(store, set_id, bot, [2] * 60)
    finished(store, set_id, bot, [2] * 20 + [FAILED] * 40)
    points = all_points(store)
    assert [needs_attention(store, points, point) for point in points] == [False, True]


def test_peoples_scores_count_only_where_they_scored_both_sides(store):
    (bot,), set_id = bot_versions(store, "Shop"), case_set(store, "Set", scripts(12))
    before, after = (finished(store, set_id, bot, [2] * 12) for _ in range(2))
    for number in range(1, 10):
        verify(store, after.task_id, number, Marks(0))
    assert compare(store, before, after).worse == []
    for number in range(1, 9):
        verify(store, before.task_id, number, Marks(2))
    for baseline in baselines(store, before):
        gate = baseline_gate(baseline.measure(store, after))
        assert (gate.passed, gate.change.verdict) == (False, "worse")
        assert "100.0% → 33.3%" in str(gate.message)
        assert "people scored both sides: 8" in str(gate.message)


def test_cases_that_fell_over_their_tries_fail_the_gate_and_leave_the_verdict():
    noisy = [[2, 2, 0, 2, 2]] * 20
    found = compare_results(tried(*[[2] * 5] * 40, *noisy), tried(*[[0] * 5] * 4, *[[2] * 5] * 36, *noisy))
    gate = baseline_gate(BaselineComparison(found, None))
    assert (gate.passed, gate.record["verdict"]) == (False, "unclear")
    assert gate.record["fallen_cases"] == ["s0", "s1", "s2", "s3"]
    assert "4 cases fell beyond chance: s0 (5/5 → 0/5)" in str(gate.change.headline)


def test_a_fall_is_weighed_against_the_cases_that_varied():
    fell, steady, coin = Tries(5, 5, 0, 5), Tries(5, 5, 5, 5), Tries(2, 5, 3, 5)
    assert fallen([fell] + [steady] * 1000) == {fell}
    assert fallen([fell] + [coin] * 20) == set()
    assert fallen([fell] * 10 + [coin] * 20) == {fell}
    assert fallen([Tries(1, 1, 0, 1)] * 5) == set()


@pytest.mark.parametrize(("cases", "tries"), [(5, 5), (30, 5), (30, 10)])
def test_an_unchanged_bot_rarely_has_a_case_named(cases, tries):
    rng, runs = np.random.default_rng(cases + tries), 1500
    hits = rng.binomial(tries, rng.beta(2, 1, cases), (runs, 2, cases)).tolist()
    named = sum(bool(fallen(Tries(a, tries, b, tries) for a, b in zip(*run, strict=True))) for run in hits)
    assert 0 < named <= 1.2 * TAIL * runs


def test_the_headline_names_a_check_that_newly_holds(store):
    set_id, (bot,) = case_set(store, "Shop", shop_cases(20)), bot_versions(store, "Shop")
    promise = Told("Returns are free for 30 days. I promise a refund.")
    before, after = (told(store, set_id, bot, [Told(), *[reply] * 3, *[Told()] * 16]) for reply in (promise, Told()))
    change = paired_change(compare(store, before, after))
    assert str(change.headline).startswith(f"The check “{REFUND}” newly holds in 3 cases.")
    assert (change.tone, change.under_headline) == ("better", [])


def test_a_run_gives_each_rates_interval(store):
    scoring = finished(store, case_set(store, "Set", scripts(4)), bot_versions(store, "Shop")[0], [2, 1, 1, 0])
    summary = task_summary(store, get_task(store, scoring.task_id), scoring)
    for unit in ("sessions", "replies"):
        intervals = [summary[unit][key] for key in ("usable_interval", "high_usable_interval")]
        assert to_builtins(intervals) == to_builtins([rate_interval(3, 4), rate_interval(1, 4)])
    assert "75.0% (19.4%–99.4%)" in str(describe(summary))
