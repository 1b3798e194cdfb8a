"""A QA lead's week on the example bot: from logs to a dip, its cause, a test set, a faulty version and an alert."""

import json
import re

from playwright.sync_api import expect

from benchmarks.pictures import alert_every_night, example, tutorial_commands
from tests.browser.dashboard import choose, click, metric, settle
from tests.support import Response
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.learning.rule_files import import_rule
from turnscore.core.store.settings import set_setting

FAULTS = ("full refund", "get_order", "grounded|evidence supports", "3000")


def test_from_two_weeks_of_logs_to_a_nightly_alert(store, dashboard, serve, turnscore, tmp_path):
    webhook = serve(lambda _: Response(200, {}))
    with example(tmp_path) as url:
        import_rule(store, "rule.toml", (tmp_path / "rule.en.toml").read_bytes())
        execute(["sets", "import", str(tmp_path / "cases.en.csv"), "--name", "Regression"], Terminal(), store)
        set_setting(store, "demo_offered", True)  # the demo would only slow the test
        store.close()
        app = dashboard()
        page = app.open("logs?add=1")
        score_the_log(page, tmp_path / "log.en.csv")
        keep_the_failures(page)

        for arguments, code in tutorial_commands("en", url):
            if arguments[0] == "run":
                turnscore(*arguments, exits=code)
        page.get_by_role("link", name="Trends").click()
        expect(page.get_by_text("Worse: a hard requirement newly fails")).to_be_visible()
        page.get_by_role("link", name="Since v1").click()
        expect(page.get_by_text("B is worse than A")).to_be_visible()
        for fault in FAULTS:
            expect(page.get_by_text("newly fails in").filter(has_text=re.compile(fault))).to_have_count(1)

        page.get_by_role("link", name="Schedules and alerts").click()
        alert_every_night(page, "faulty", webhook.url)

    (alert,) = (json.dumps(request.body) for request in webhook.requests)
    assert "A gate failed" in alert and "Failed checks: 13" in alert and "27 of 27" in alert
    assert f"{app.url}/task?id=4" in alert and "I promise" not in alert


def score_the_log(page, path):
    page.get_by_role("textbox", name="Bot").fill("Tea shop")
    page.keyboard.press("Enter")
    settle(page)
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_text("Fields: channel, topic, rating")).to_be_visible()
    click(page, "Add 280 conversations")
    expect(page.get_by_text("Nothing is scored yet")).to_be_visible()
    click(page, "Score conversations")
    choose(page, "Rule", "Shop policy")
    click(page, "Score 280 conversations")
    expect(page.get_by_text("Usable rate: 100.0% → 75.7%")).to_be_visible()
    settle(page)
    expect(metric(page, "Satisfied users")).to_have_text("68.6%")


def keep_the_failures(page):
    page.locator(".scatterlayer .point").nth(1).click(force=True)
    expect(page.get_by_text("34 conversations")).to_be_visible()
    expect(page.get_by_text("channel: app").first).to_be_visible()
    page.get_by_role("button", name="Show these conversations").nth(2).click()  # after the two topics
    settle(page)
    page.get_by_text("Is it worth becoming a member?").first.click()
    expect(page.get_by_text("30% off on their birthday").locator("visible=true")).to_have_count(1)
    click(page, "Add to a test set")
    dialog = page.get_by_role("dialog")
    choose(page, "Test set", "Regression")
    click(page, "Add", dialog)
    dialog.get_by_role("link", name="Open the test set").click()
    expect(metric(page, "Cases")).to_have_text("27")
