import re

from msgspec.structs import replace
from playwright.sync_api import expect

from tests.analysis.histories import FAILED, bot_versions, case_set, finished, rescored
from tests.browser.dashboard import choose, click, grid_rows, metric, settle
from tests.support import scripts
from turnscore.core.store.cases import add_cases
from turnscore.core.store.rules import save_rule
from turnscore.core.store.settings import set_setting
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Marks
from turnscore.core.values.scores import Criteria

NAME = "<b>Shop</b> &amp; *co*"


def test_from_the_trend_to_a_task_and_its_rule_versions(store, dashboard):
    set_setting(store, "demo_offered", True)
    cases = [replace(case, tags=("refunds" if n < 4 else "delivery",)) for n, case in enumerate(scripts(11))]
    old, new = bot_versions(store, NAME, 2)
    set_id = case_set(store, "Questions", cases[:10])
    lax = save_rule(store, None, "House rule", Criteria("Right", "Close", "Wrong"))
    strict = save_rule(store, lax.rule_id, lax.name, Criteria("Exact", "Close", "Wrong"))
    finished(store, set_id, old, [0] * 10, rule=lax)
    add_cases(store, set_id, cases[10:], "typed")
    latest = finished(store, set_id, new, [2] * 10 + [FAILED], rule=lax, name="Latest run")
    rescored(store, latest, strict, [0, 0] + [1] * 4 + [2] * 4 + [FAILED])
    for number, score in enumerate([0, 0, 1, 1, 1, 1], 1):
        verify(store, latest.task_id, number, Marks(score))
    store.close()

    page = dashboard().open()
    expect(metric(page, "Usable rate")).to_have_text("80.0%")
    expect(page.get_by_role("link", name="The task before was scored by another rule or judge")).to_be_visible()
    expect(page.locator(".annotation-text")).to_have_text("Rule changed · Cases changed")
    expect(page.get_by_role("button", name="Re-score 1 task like the latest")).to_be_visible()
    for text in ("44.4%–97.5%", "with verified scores: 80.0%", "could be 72.7%–81.8%", "1 failed", "4 sessions to"):
        expect(page.get_by_text(text).first).to_be_visible()
    page.get_by_text("The points as a table").click()
    expect(grid_rows(page)).to_have_count(3)  # every scoring

    point = page.locator(".scatterlayer .point").nth(1)
    point.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(f"{NAME} v2")
    point.click(force=True)
    expect(page.get_by_role("heading", name="Latest run")).to_be_visible()
    settle(page)
    choose(page, "Scoring shown", "House rule v1")
    expect(page.get_by_role("link", name="Since v1: usable +100.0 points")).to_be_visible()
    expect(page.get_by_text("Better: more than noise")).to_be_visible()
    expect(page.get_by_text("This is not the task's current scoring.")).to_be_visible()
    expect(page.get_by_text("By those, 100.0% of sessions are usable")).to_be_visible()
    click(page, "Show the current one")
    expect(page.get_by_text("By those, 80.0% of sessions are usable")).to_be_visible()
    expect(page.locator(".st-key-tags").get_by_role("link")).to_have_text(["refunds", "delivery"])

    page.get_by_role("link", name="Compare rule versions").click()
    expect(page.get_by_text("people sided with House rule v1 on 0 and with House rule v2 on 6")).to_be_visible()
    expect(page.locator("ins")).to_have_text("Exact")
    settle(page)
    page.locator(".st-key-changes-2-0 button").click()
    expect(page.get_by_role("link", name=re.compile("Session s"))).to_have_text([re.compile("s0"), re.compile("s1")])

    page.goto(page.url.partition("?")[0] + f"?rule={lax.rule_id}")
    expect(page.get_by_text("Tasks that House rule v2 has not scored: 1")).to_be_visible()
    settle(page)
    click(page, "Re-score")
    click(page, "Start re-scoring")
    expect(page.get_by_text("Tasks: 2.")).to_be_visible()
