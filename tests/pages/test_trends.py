import json
from datetime import UTC, datetime
from urllib.parse import parse_qsl

import pytest

from tests.analysis.histories import FAILED, REFUND, Told, bot_versions, case_set, finished, rescored, shop_cases, told
from tests.support import scripts
from turnscore.core.endpoints.profiles import remove_profile
from turnscore.core.store.history import flagged_flaky
from turnscore.core.store.rules import save_rule
from turnscore.core.store.tasks import pick_scoring, update_task
from turnscore.core.values.scores import Criteria
from turnscore.core.workspace import set_team_zone


@pytest.fixture
def set_id(store):
    return case_set(store, "Questions", scripts(10))


def links(page):
    return {each.proto.label.replace("\\", ""): each.proto.query_string for each in page.app.get("page_link")}


def test_an_empty_home_page_leads_to_a_first_result(store, tab):
    bot_versions(store, "Shop")
    page = tab("trends")
    steps = {each.proto.label: each.proto.icon for each in page.app.get("page_link")}
    assert ["check" in steps[step].split("_")[0] for step in ("1. Add your bot", "2. Import your questions")] == [1, 0]
    assert page.field("Add the demo")


def test_a_worse_result_comes_first_and_its_link_opens_the_same_scorings(store, tab, set_id):
    old, new = bot_versions(store, "Shop", 2)
    before, after = finished(store, set_id, old, [2] * 10), finished(store, set_id, new, [1] * 10)
    strict = save_rule(store, None, "Strict", Criteria("Exact", "Close", "Wrong"))
    rescored(store, before, strict, [0] * 10), rescored(store, after, strict, [0] * 10)
    pick_scoring(store, after)
    for name in "ABC":
        finished(store, set_id, bot_versions(store, name)[0], [2] * 10)
    page = tab("trends")
    assert (next(iter(links(page))), page.shown("Bot")) == ("**Shop v2**", "Shop")
    assert "Worse: more than noise" in page.text
    query = links(page)["Since v1: usable 0.0 points, high-usable -100.0"]
    assert "B is worse than A" in page.go("compare", **dict(parse_qsl(query))).text
    assert "Cannot tell" in page.go("compare", tasks=f"{before.task_id},{after.task_id}").text


def test_a_result_with_gaps_is_not_drawn_as_a_whole_one(store, tab, set_id):
    (bot,) = bot_versions(store, "Shop")
    for scores in ([2] * 7 + [0] * 3, [2] * 7 + [0] * 3, [2] * 7 + [FAILED] * 3):
        finished(store, set_id, bot, scores)
    page = tab("trends")
    assert "With the 3 missing scores, usable could be 70.0%–100.0%" in page.text
    traces = json.loads(page.app.get("plotly_chart")[0].proto.spec)["data"]
    steps = {each["line"]["dash"]: each["y"] for each in traces[:4] if "dash" in each.get("line", {})}
    assert steps == {"solid": [0.7, 0.7, None], "dot": [0.7, 1, None]}
    assert traces[-1]["y"] == [0.7, 1, None]


def test_runs_of_one_day_stand_apart_and_every_time_is_the_teams(store, tab, set_id):
    (bot,) = bot_versions(store, "Shop")
    set_team_zone(store, "Asia/Kathmandu")
    for hour, day in (1, 1), (1, 28), (2, 28):
        task_id = finished(store, set_id, bot, [2] * 10).task_id
        update_task(store, task_id, created_at=datetime(2026, 9, day, hour, tzinfo=UTC))
    page = tab("trends")
    chart = json.loads(page.app.get("plotly_chart")[0].proto.spec)
    assert chart["data"][-1]["x"] == [0, 1, 2]
    assert chart["layout"]["xaxis"]["ticktext"][:2] == ["07:45<br>2026-09-28", "06:45<br>2026-09-28"]
    assert "2026-09-28 07:45" in page.text


def test_a_bot_added_again_under_an_old_name_has_a_chart_of_its_own(store, tab, set_id):
    (old,) = bot_versions(store, "Shop")
    finished(store, set_id, old, [0] * 10)
    remove_profile(store, old.endpoint_id)
    finished(store, set_id, bot_versions(store, "Shop")[0], [2] * 10)
    assert tab("trends").field("Bot").options == ["Shop", "Shop (no longer available)"]


def test_checks_and_causes_are_a_click_from_their_sessions(store, tab):
    set_id, (bot,) = case_set(store, "Shop", shop_cases(3)), bot_versions(store, "Shop")
    before = told(store, set_id, bot, [Told()] * 3)
    after = told(store, set_id, bot, [Told("No.", "We ship daily."), Told("I promise."), Told(tokens=500)])
    page = tab("task", id=after.task_id)
    assert "1 must-pass case is not usable: s0." in page.errors
    assert "Worse: a hard requirement newly fails" in page.text
    assert dict(parse_qsl(links(page)["See these sessions"]))["cause"] == "not_retrieved"
    for shown in (page, tab("compare", tasks=f"{before.task_id},{after.task_id}")):
        assert dict(parse_qsl(links(shown)[":red[1 failed]"]))["check"] == REFUND
        assert "Bot tokens" in shown.text


def test_a_case_that_changes_from_try_to_try_can_be_flagged(store, tab):
    steady, unsteady = cases = scripts(2)
    set_id, scores = case_set(store, "Two", cases), {steady.key: [2, 2], unsteady.key: [2, 0]}
    page = tab("task", id=finished(store, set_id, bot_versions(store, "Shop")[0], scores, repeats=2).task_id)
    assert (page.field("pass^2").value, "Usable in 1 of 2 tries" in page.text) == ("50.0%", True)
    page.click("Mark as flaky")
    assert [flagged_flaky(store, set_id, case.key) for case in cases] == [False, True]
