from playwright.sync_api import expect

from tests.browser.dashboard import choose, click
from turnscore.core import demo
from turnscore.core.actions import running
from turnscore.core.background.lifecycle import all_running
from turnscore.core.store.rules import save_rule
from turnscore.core.store.tasks import get_task
from turnscore.core.values.scores import Criteria
from turnscore.core.values.specs import Spec, pinned


def test_a_lead_compares_versions_and_shares_the_result(store, dashboard, tmp_path):
    *_, first, _, last = demo.run(store)
    latest = get_task(store, last)
    rule = save_rule(store, None, "Strict", Criteria("all", "some", "none"), "typed")
    spec = Spec(name="By another rule", set_id=latest.set_id, rule=pinned(rule), bot=pinned(latest.bot))
    (unlike,) = running.run(store, [spec])
    assert all(work.finished.wait(120) for work in all_running(store))
    store.close()
    server = dashboard()

    page = server.open(f"compare?tasks={last}")
    click(page, "Compare “")
    expect(page.locator(".headline")).to_have_count(1)
    choose(page, "Tasks to compare", "Demo shop questions · v1")
    page.keyboard.press("Escape")
    expect(page.locator(".headline")).to_have_count(2)
    assert f"tasks={last - 1},{last},{first}" in page.url.replace("%2C", ",")
    expect(page.get_by_test_id("stExpander").first.locator(".bubble.bot").first).to_be_visible()
    page.get_by_text("C against A", exact=True).click()
    page.get_by_text("Scored higher (4)").click()
    expect(page.get_by_test_id("stExpander")).to_have_count(4)

    page = server.open(f"compare?tasks={first},{unlike}", "zh-CN")
    expect(page.locator(".headline")).to_have_count(0)
    expect(page.get_by_role("button", name="按 A 的评分方式重评 B")).to_be_visible()
    click(page, "按 B 的评分方式重评 A")
    click(page, "开始重评")
    expect(page.locator(".headline")).to_have_text("B 优于 A")
    with page.expect_download() as download:
        click(page, "下载报告")
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".headline")).to_have_text("B 优于 A")
