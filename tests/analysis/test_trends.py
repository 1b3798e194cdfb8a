from datetime import timedelta
from itertools import pairwise
from threading import Event

import pytest
from msgspec.structs import replace
from scipy.stats import binomtest

from tests.analysis.histories import FAILED, UNPLAYED, UNSCORED, bot_versions, case_set, finished, rescored
from tests.support import error, make_task, run_task, scripts, serve_verdict
from turnscore.core.analysis.figures import Rate, figures_by_tag, figures_of, weakest_first
from turnscore.core.analysis.formats import percent_range
from turnscore.core.analysis.readings import change_between, readings
from turnscore.core.analysis.statistics.intervals import rate_interval
from turnscore.core.analysis.trends import (
    all_points,
    breaks_between,
    broken_since,
    case_history,
    flips_under,
    latest_points,
    lines_of,
    previous_point,
    scored_otherwise,
)
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store.cases import add_cases
from turnscore.core.store.endpoints import save_draft
from turnscore.core.store.history import flagged_flaky
from turnscore.core.store.rules import save_rule
from turnscore.core.store.tasks import add_scoring, list_tasks, pick_scoring, update_scoring, update_task
from turnscore.core.store.verifications import undo, verify
from turnscore.core.tasks import control
from turnscore.core.testsets.managing import mark_flaky
from turnscore.core.values.cases import Case, Marks, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.scores import Criteria

CASES = scripts(3)


@pytest.fixture
def bots(store):
    return bot_versions(store, "Shop", 2)


@pytest.fixture
def set_id(store):
    return case_set(store, "Refunds", CASES)


@pytest.fixture
def strict(store):
    return save_rule(store, None, "Strict", Criteria("Exact", "Close", "Wrong"))


def scorings(points):
    return [point.scoring for point in points]


@pytest.mark.parametrize(("hits", "total"), [(0, 30), (1, 30), (52, 100), (1000, 1000)])
def test_a_session_rate_has_the_exact_interval(hits, total):
    interval, exact = Rate(((1, 1, hits), (0, 1, total - hits))).interval, binomtest(hits, total).proportion_ci()
    assert (interval.low, interval.high) == pytest.approx(tuple(exact))


def test_replies_that_move_together_widen_the_interval():
    together, apart = Rate(((10, 10, 15), (0, 10, 15))), Rate(((1, 1, 150), (0, 1, 150)))
    assert together.value == apart.value
    assert together.interval.low < apart.interval.low - 0.1


def test_intervals_as_text():
    assert percent_range(Rate(((1, 1, 30),)).interval) == "88.4%–100.0%"
    assert percent_range(Rate(()).interval) == "–"


def test_figures_by_tag(store, bots):
    tags = [("refunds", "urgent"), ("refunds",), ("delivery",), ("down",), ()]
    cases = [replace(case, tags=own) for case, own in zip(scripts(5), tags, strict=True)]
    scoring = finished(store, case_set(store, "Tagged", cases), bots[0], [0, 2, 2, FAILED, 0])
    by_tag = figures_by_tag(store, scoring)
    rates = [(tag, by_tag[tag].sessions.usable.value) for tag in weakest_first(by_tag)]
    assert rates == [("urgent", 0), ("refunds", 0.5), ("delivery", 1), ("down", None)]
    assert by_tag["down"].failed == 1
    verify(store, scoring.task_id, 1, Marks(2))
    assert figures_by_tag(store, scoring)["refunds"].sessions.usable.value == 1
    assert figures_by_tag(store, scoring, judge_only=True)["refunds"].sessions.usable.value == 0.5
    figures = figures_of(store, scoring)
    assert (figures.unverified, figures.test_success.interval) == (3, rate_interval(4, 5))


def test_a_line_is_a_bot_on_a_set_and_marks_what_else_changed(store, bots, set_id, strict):
    judge = version_for(store, "judge", Endpoint(url="http://127.0.0.1/v1", model="judge"), "judge")
    first = finished(store, set_id, bots[0], [0, 0, 0])
    apart = [
        finished(store, case_set(store, "Twin", CASES), bots[0], [1, 1, 1]),
        finished(store, set_id, bot_versions(store, "Other")[0], [1, 1, 1]),
    ]
    unlike = [finished(store, set_id, bots[0], [1, 1, 1], **plan) for plan in ({"rule": strict}, {"judge": judge})]
    add_cases(store, set_id, scripts(4)[3:], "typed")
    last = finished(store, set_id, bots[1], [2, 2, 2, 2])
    points = all_points(store)
    line, *others = lines_of(points)
    assert [scorings(each) for each in (line, *others)] == [[first, *unlike, last], *([each] for each in apart[::-1])]
    assert [[str(what).split()[0] for what in breaks_between(*step)] for step in pairwise(line)] == [
        ["Rule"],
        ["Rule", "Judge"],
        ["Judge", "Cases"],
    ]
    assert [task.id for task in scored_otherwise(line)] == [each.task_id for each in unlike]
    assert [previous_point(points, point) for point in points] == [*[None] * 5, points[0]]


def test_a_release_that_changes_the_judge_breaks_the_line(store, bots, set_id):
    old, _ = (finished(store, set_id, bot, [2, 2, 2]) for bot in bots)
    update_scoring(store, old.id, fingerprint=replace(old.fingerprint, revision=0))
    (line,) = lines_of(all_points(store))
    assert (str(*breaks_between(*line)), scored_otherwise(line)) == ("Judge changed", [line[0].task])


def test_a_task_stands_once_and_scored_like_the_one_after_it(store, bots, set_id, strict):
    first, second = (finished(store, set_id, bot, [2, 2, 2]) for bot in bots)
    rescored(store, second, strict, [0, 0, 0])
    again = rescored(store, second, strict, [0, 0, 1])
    add_scoring(store, first.task_id, strict, first.judge, first.fingerprint)
    assert [scorings(line) for line in lines_of(all_points(store))] == [[first, again]]
    mended = rescored(store, first, strict, [0, 0, 0])
    assert [scorings(line) for line in lines_of(all_points(store))] == [[mended, again]]
    assert scorings(latest_points(all_points(store))) == [again]
    pick_scoring(store, second)
    assert [scorings(line) for line in lines_of(all_points(store))] == [[first, second]]


def test_points_go_by_time_and_by_the_bots_present_name(store, bots, set_id):
    later, earlier = (finished(store, set_id, bot, [2, 2, 2]) for bot in bots)
    update_task(store, earlier.task_id, created_at=later.created_at - timedelta(days=7))
    save_draft(store, "bot", bots[0].endpoint_id, "Store", bots[1].endpoint)
    points = all_points(store)
    assert [point.task.bot.label for point in points] == ["Store v2", "Store v1"]
    assert previous_point(points, points[1]) == points[0]


def test_gaps_come_with_the_range_that_they_allow(store, bots):
    scoring = finished(store, case_set(store, "Ten", scripts(10)), bots[0], [2] * 4 + [1] * 3 + [FAILED] * 3)
    quality = figures_of(store, scoring).sessions
    assert (quality.usable.value, percent_range(quality.usable.bounds)) == (1, "70.0%–100.0%")
    assert percent_range(quality.high_usable.bounds) == "40.0%–70.0%"


def test_part_of_a_set_is_no_point(store, bots, set_id, strict):
    whole = finished(store, set_id, bots[0], [0, 1, 2])
    finished(store, set_id, bots[1], [2, 2, 2], scope="trial")
    finished(store, set_id, bots[1], [2, 2], scope="below_two", earlier_scoring_id=whole.id)
    points = all_points(store)
    assert broken_since(list_tasks(store), points, points[0]) is None
    stopped = finished(store, set_id, bots[1], [2, UNPLAYED, UNPLAYED])
    rescored(store, stopped, strict, [2])
    assert scorings(all_points(store)) == [whole]
    assert broken_since(list_tasks(store), points, points[0]).id == stopped.task_id


def test_every_bot_has_a_latest_result_before_any_has_two(store, bots, set_id):
    quiet = finished(store, set_id, bot_versions(store, "Quiet")[0], [2, 2, 2])
    older, newer = (finished(store, each, bots[0], [2, 2, 2]) for each in (set_id, case_set(store, "More", CASES)))
    assert scorings(latest_points(all_points(store))) == [newer, quiet, older]


def test_a_point_is_the_judges_own_figure_with_the_verified_one_beside(store, bots, set_id):
    scoring = finished(store, set_id, bots[0], [0, FAILED, UNSCORED])
    verify(store, scoring.task_id, 1, Marks(2))
    reading = readings(store, all_points(store))[scoring.id]
    assert (reading.judged.sessions.usable.value, reading.verified.sessions.usable.value) == (0, 1)
    assert (reading.judged.failed, reading.judged.unscored) == (1, 1)


def test_kept_figures_follow_verifying_excluding_and_undo(store, bots, set_id):
    first, second = finished(store, set_id, bots[0], [0, 2, 2]), finished(store, set_id, bots[1], [2, 2, 2])

    def shown():
        points = all_points(store)
        return readings(store, points)[first.id].verified.sessions.distribution, change_between(
            store, *points
        ).usable.cases

    assert shown() == ((1, 0, 2), 3)
    verified = verify(store, first.task_id, 1, Marks(1))
    assert shown() == ((0, 1, 2), 3)
    undo(store, first.task_id, 1, verified)
    assert shown() == ((1, 0, 2), 3)
    verify(store, second.task_id, 2, Marks(), excluded=True)
    assert shown() == ((1, 0, 2), 2)


def test_kept_figures_follow_a_retry(store, serve):
    refused = {"question 1.0"}

    def answer(request):
        if request.model == "judge":
            return serve_verdict(request, 2)
        return error(400, "No") if request.last in refused else "Yes"

    task_id = make_task(store, CASES, serve(answer).url)
    for failed in (1, 0):
        run_task(store, task_id)
        (reading,) = readings(store, all_points(store)).values()
        assert (reading.judged.failed, reading.judged.sessions.scored) == (failed, 3 - failed)
        refused.clear()


def test_kept_figures_follow_a_verdict_that_comes_back_after_a_stop(store, serve):
    server = serve(lambda request: serve_verdict(request, 2) if "question 0.0" in request.last else error(400, "No"))
    recorded = [Case((ScriptTurn(f"question {n}.0", None, "Yes"),)) for n in range(3)]
    task_id, asked, may_answer = make_task(store, recorded, server.url, bot=False), Event(), Event()
    run_task(store, task_id)

    def held(request):
        asked.set()
        may_answer.wait(60)
        return serve_verdict(request, 2)

    def scored():
        (reading,) = readings(store, all_points(store)).values()
        return reading.judged.sessions.scored

    server.handler = held
    work = control.start(store, task_id, limits={"concurrency": 1})
    assert asked.wait(60)
    control.stop(store, task_id)
    assert scored() == 1
    may_answer.set()
    assert work.finished.wait(60)
    assert scored() == 2


def test_a_case_is_followed_through_any_set_that_holds_it(store, bots, set_id):
    finished(store, set_id, bots[0], [0, 1, 1])
    finished(store, case_set(store, "Without it", CASES[1:]), bots[0], [1, 1])
    finished(store, case_set(store, "Reversed", CASES[::-1]), bots[1], [1, 1, 2])
    history = case_history(store, CASES[0].key)
    assert [(each.task.bot, each.result.number, each.result.judge_score) for each in history] == [
        (bots[1], 3, 2),
        (bots[0], 1, 0),
    ]
    assert case_history(store, "unknown") == []


def test_only_a_flip_under_one_version_and_method_suggests_flaky(store, bots, set_id, strict):
    def suspect():
        return flips_under(case_history(store, CASES[0].key))

    finished(store, set_id, bots[0], [0, 2, 2])
    finished(store, set_id, bots[1], [2, 2, 2])
    finished(store, set_id, bots[1], [0, 2, 2], rule=strict)
    finished(store, set_id, bots[1], [FAILED, 2, 2])
    assert suspect() is None
    flipped = finished(store, set_id, bots[1], [0, 2, 2])
    assert suspect() == bots[1]
    verify(store, flipped.task_id, 1, Marks(), excluded=True)
    assert suspect() is None


def test_the_flaky_flag_is_read_from_the_set(store, set_id):
    mark_flaky(store, set_id, CASES[0].key)
    assert [flagged_flaky(store, set_id, key) for key in (CASES[0].key, CASES[1].key, "gone")] == [True, False, None]
