import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.comparing import scored_tasks
from tests.analysis.histories import bot_versions, case_set, finished
from tests.support import scoring_of, scripts
from turnscore.core.analysis.change import TWO_RATES
from turnscore.core.analysis.comparing.comparison import compare, compare_results
from turnscore.core.analysis.comparing.paired_change import LIVE, ON_REPEATS, SECOND_TRY, paired_change
from turnscore.core.analysis.comparing.sides import comparable, likely_pair, sides_of
from turnscore.core.analysis.statistics.paired import mean_difference, p_of_either
from turnscore.core.analysis.trends import all_points
from turnscore.core.reports.task import task_report
from turnscore.core.store.rules import save_rule
from turnscore.core.store.score_pairs import SessionResult
from turnscore.core.store.tasks import get_task, list_tasks, update_task
from turnscore.core.store.verifications import verify
from turnscore.core.tasks import control
from turnscore.core.values.cases import Marks
from turnscore.core.values.scores import Criteria


def outcomes(scores, keys=None, left_out=()):
    keys = keys or range(len(scores))
    return [SessionResult(str(k), n, f"s{n}", scores[n], [], n in left_out) for n, k in enumerate(keys)]


def between(a, b):
    return compare_results(outcomes(a), outcomes(b))


def rescore_by_another_rule(store, task_id, rule=None):
    rule = rule or save_rule(store, None, "Strict", Criteria("all", "some", "none"), "typed")
    assert control.rescore(store, task_id, rule, scoring_of(store, task_id).judge).finished.wait(60)
    return rule


def test_cases_pair_by_key_and_repeats_by_occurrence():
    found = compare_results(outcomes([0, 1, 2, 2, 0], "xyxxa"), outcomes([2, 1, 0, 1], "yxxb"))
    assert [(pair.a.number, pair.b.number) for pair in found.pairs] == [(1, 0), (0, 1), (2, 2)]
    assert (len(found.better), len(found.worse), found.only_in_a, found.only_in_b) == (2, 1, 2, 1)


def test_a_case_left_out_on_either_side_is_dropped():
    found = compare_results(outcomes([0, 0, 2], left_out=[0]), outcomes([2, None, 2], left_out=[1]))
    assert (len(found.pairs), found.dropped, found.missing_in_b, found.rates[0].difference) == (1, 2, [], 0)


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ([0] * 10, [2] * 10, "better"),
        ([2] * 10, [0] * 10, "worse"),
        ([0] * 5, [2] * 5, "unclear"),
        ([0] * 10 + [2] * 5, [2] * 10 + [None] * 5, "unclear"),  # B failed where A was usable
        ([0] * 10 + [None] * 5, [2] * 10 + [0] * 5, "unclear"),  # A may have been usable where B is not
        ([0] * 10 + [0] * 5, [2] * 10 + [None] * 5, "better"),  # B can have lost nothing there
        ([0] * 30 + [2], [2] * 30 + [None], "better"),
        ([2] * 10, [None] * 10, "unclear"),
    ],
)
def test_verdict(a, b, verdict):
    assert paired_change(between(a, b)).verdict == verdict


def test_a_real_fall_in_either_rate_is_worse():
    found = between([2] * 10, [1] * 10)
    assert (paired_change(found).verdict, len(found.worse), found.rates[1].difference) == ("worse", 10, -1)
    mixed = between([2] * 50 + [1] * 20 + [0] * 30, [2] * 8 + [1] * 92)
    assert (mixed.rates[0].interval.conclusion, mixed.rates[1].after, paired_change(mixed).verdict) == (
        "better",
        0.08,
        "worse",
    )
    assert paired_change(between([1] * 12, [2] * 12)).verdict == "better"
    assert (
        paired_change(between([1] * 23, [2] * 20 + [0] * 3)).verdict == "unclear"
    )  # more 2s do not make up for new 0s


@pytest.mark.parametrize(("keys", "real"), [("xxxxxxyz", False), ("abcdeffz", True)])
def test_a_repeated_case_counts_once(keys, real):
    a, b = outcomes([0] * 7 + [2], keys), outcomes([2] * 8, keys)
    for found, verdict in ((compare_results(a, b), "better"), (compare_results(b, a), "worse")):
        assert paired_change(found).verdict == (verdict if real else "unclear")
        assert ON_REPEATS in paired_change(found).warnings


def test_tries_that_only_one_side_made_are_not_left_out_in_silence():
    once = outcomes([2, 2])
    twice = once + [SessionResult(each.case_key, each.number + 2, each.session_id, 0, [], False, 2) for each in once]
    (warning,) = paired_change(compare_results(once, twice)).warnings
    assert str(warning).startswith("Of the 2 tries of each case in B, the rates count only 1")
    assert paired_change(compare_results(twice, twice)).warnings == []


def test_two_rates_are_tested_as_one():
    assert paired_change(between([2] * 6, [0] * 6)).verdict == "worse"  # the same six cases moved both rates
    noise = [1, 2] * 50
    found = between([1] * 6 + noise, [0] * 6 + noise[::-1])
    assert (found.rates[0].interval.conclusion, paired_change(found).verdict) == ("worse", "unclear")
    assert TWO_RATES in paired_change(found).warnings


@pytest.mark.parametrize(("both", "first", "second"), [(6, 0, 0), (3, 3, 4), (0, 6, 4), (7, 1, 2)])
def test_the_chance_of_either_test_is_that_of_every_toss(both, first, second):
    moves = [1] * (both + first) + [0] * second, [1] * both + [0] * first + [1] * second

    def least_p(tosses):
        signed = ([move * toss for move, toss in zip(each, tosses, strict=True)] for each in moves)
        return min(mean_difference(each).p for each in signed)

    every = [least_p(tosses) for tosses in product((1, -1), repeat=both + first + second)]
    for p in set(every):
        assert p_of_either(p, *moves) == pytest.approx(sum(each <= p + 1e-12 for each in every) / len(every))


def test_a_small_overlap_gives_no_verdict():
    a = outcomes([0] * 100)
    found = compare_results(a, outcomes([2] * 100, range(80, 180)))
    assert (found.rates[0].interval.conclusion, paired_change(found).verdict) == ("better", "unclear")
    assert "share only 20 cases" in str(*paired_change(found).warnings)
    part = compare_results(a, outcomes([2] * 20))
    assert (paired_change(part).verdict, "only 20 of the larger" in str(*paired_change(part).warnings)) == (
        "better",
        True,
    )


def test_live_traffic_is_neither_paired_nor_a_point(store):
    (bot,), set_id = bot_versions(store, "Shop"), case_set(store, "Set", scripts(8))
    weeks = [finished(store, set_id, bot, [score] * 8) for score in (0, 2)]
    for week in weeks:
        update_task(store, week.task_id, scope="log")
    found = compare(store, *weeks)
    assert (paired_change(found).verdict, paired_change(found).warnings, all_points(store)) == ("unclear", [LIVE], [])


def test_a_second_try_at_the_low_cases_is_no_improvement(store):
    (bot,), set_id = bot_versions(store, "Shop"), case_set(store, "Set", scripts(12))
    whole = finished(store, set_id, bot, [0] * 8 + [2] * 4)
    again = finished(store, set_id, bot, [2] * 7 + [0], scope="below_two", earlier_scoring_id=whole.id)
    for found in (compare(store, whole, again), compare(store, again, whole)):
        assert (abs(found.rates[0].difference), paired_change(found).verdict) == (7 / 8, "unclear")
        assert paired_change(found).warnings == [SECOND_TRY]
    assert likely_pair(list_tasks(store)) is None
    assert "not the whole test set" in task_report(store, get_task(store, again.task_id), again).decode()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, None])] * 2), max_size=20), st.integers(0, 12), st.randoms())
def test_better_stands_whatever_the_missing_scores_were(rows, gains, chance):
    rows = [(0, 2)] * gains + [row for row in rows if row != (None, None)]
    a, b = [row[0] for row in rows], [row[1] for row in rows]
    found, swapped = between(a, b), between(b, a)
    assert len(found.pairs) + len(found.missing_in_a) + len(found.missing_in_b) == len(rows)
    assert len(found.better) == len(swapped.worse)
    filled = between(*([chance.choice([0, 2]) if s is None else s for s in side] for side in (a, b)))
    assert paired_change(found).verdict != "better" or paired_change(filled).verdict == "better"
    assert paired_change(filled).verdict != "worse" or found.worst_case == "worse"


@pytest.mark.parametrize("size", [30, 100, 1000])
@pytest.mark.slow
def test_two_runs_of_one_noisy_bot_are_rarely_called_different(size):
    chance, trials = random.Random(size), 150
    ease = [chance.betavariate(2, 1) for _ in range(size)]

    def play():
        return [chance.choice([1, 2]) if chance.random() < each else 0 for each in ease]

    assert sum(paired_change(between(play(), play())).verdict != "unclear" for _ in range(trials)) <= 0.07 * trials


def test_stored_tasks_are_compared_on_the_judges_own_scores(store, serve):
    a, b = scored_tasks(store, serve, [0, 2, 0, 2, 2], [2, 2, 0, None, 0, 1])
    verify(store, b, 3, Marks(2, "fine"))
    verify(store, a, 5, Marks(), excluded=True)
    found = compare(store, scoring_of(store, a), scoring_of(store, b))
    assert (len(found.pairs), found.dropped, found.only_in_b) == (3, 1, 1)
    assert ([pair.b.session_id for pair in found.better], found.worse) == (["s0"], [])
    assert [pair.b.session_id for pair in found.missing_in_b] == ["s3"]
    assert {tag: (c.cases, c.before, c.after) for tag, c in found.by_tag().items()} == {
        "delivery": (1, 1, 1),
        "refunds": (2, 0, 0.5),
    }


def test_sides_use_a_method_that_all_tasks_have(store, serve):
    a, b = scored_tasks(store, serve, [0], [2])

    def rules():
        sides = sides_of(store, [get_task(store, a), get_task(store, b)])
        assert comparable(side.scoring for side in sides)
        return sides[0].scoring.rule

    first = rules()
    strict = rescore_by_another_rule(store, b)
    assert rules() == first
    rescore_by_another_rule(store, a, strict)
    assert rules().id == strict.id
    assert likely_pair(list_tasks(store)) is None  # each has a set of its own


def test_the_command(store, serve, turnscore):
    a, b, empty = scored_tasks(store, serve, [0] * 10 + [2] * 9 + [1], [2] * 10 + [2] * 8 + [1, 2], [None])
    (elsewhere,) = scored_tasks(store, serve, [0] * 20)
    verify(store, a, 1, Marks(2, "fine"))
    store.close()
    result = turnscore.json("compare", a, b, "-o", "both.html")
    assert [result[key] for key in ("paired", "better", "worse", "verdict", "comparable")] == [
        20,
        11,
        1,
        "better",
        True,
    ]
    rate = result["usable_rate"]
    assert 0 < rate["low"] < rate["difference"] == 0.5 < rate["high"]
    assert rate["p"] == pytest.approx(2 / 2**10)
    assert (result["a"]["usable_rate"], result["a"]["verified_usable_rate"]) == (0.5, 0.55)
    assert "B is better than A" in (turnscore.folder / "both.html").read_text("utf-8")

    unlike = turnscore("compare", a, elsewhere, "--json")
    assert "not scored by the same rule version and judge" in unlike.stderr
    assert '"comparable":false' in unlike.stdout
    assert "nothing to compare" in turnscore("compare", a, empty).stdout
    turnscore("compare", a, "nothing", exits=2)
