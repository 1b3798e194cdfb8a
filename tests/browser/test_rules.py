from msgspec.structs import replace
from playwright.sync_api import expect

from tests.browser.dashboard import click, fill, metric, settle
from tests.learning.test_optimising import partial_answers, scored
from turnscore.core.analysis.formats import percent


def visit(page, server, path):
    page.goto(f"{server.url}/{path}")
    expect(page.locator("h1")).to_be_visible()
    settle(page)


def test_verify_unlock_optimise_use_and_rescore(store, dashboard):
    # The judge gives 1, 2, 0, 1, 2, 0… and the team 2, 2, 0… The first three are verified here, the last six never.
    cases = [case if 3 <= n < 48 else replace(case, marks=None) for n, case in enumerate(partial_answers(54))]
    scored(store, cases, None)
    store.close()
    server = dashboard()
    page = server.open("optimise?rule=1")
    click(page, "Change the threshold")
    page.get_by_role("spinbutton", name="Verified sessions").fill("48")
    click(page, "Save for all rules")
    page.keyboard.press("Escape")
    expect(page.get_by_text("45 (48 needed)")).to_be_visible()
    expect(page.get_by_text("15 (5 needed)")).to_be_visible()
    expect(page.get_by_role("button", name="Start optimising")).to_be_disabled()

    page.get_by_role("link", name="Verify more sessions").click()
    expect(page.get_by_text("Towards a better rule: 45 verified (48 needed)")).to_be_visible()
    for number, keys in ((1, ["2", "Enter"]), (2, ["Enter"]), (3, ["Enter"]), (49, [])):
        expect(page.locator(".side h3")).to_have_text(f"Session {number}")
        page.wait_for_timeout(500)  # the desk ignores a save that follows too closely
        for key in keys:
            page.keyboard.press(key)
    expect(page.get_by_role("link", name="Enough is verified to learn a better rule")).to_be_visible()
    visit(page, server, "task?id=1")
    expect(metric(page, "High-usable rate")).to_have_text(percent(34 / 54))

    visit(page, server, "optimise?rule=1")
    expect(page.get_by_text("48 (48 needed)")).to_be_visible()
    click(page, "Start optimising")
    expect(metric(page, "Agreement, old rule")).to_have_text(percent(32 / 48))
    expect(metric(page, "Agreement, new rule")).to_have_text("100.0%")
    expect(metric(page, "Sessions fixed")).to_have_text("16")
    expect(metric(page, "Sessions broken")).to_have_text("0")
    expect(page.get_by_text("by more than chance")).to_be_visible()
    expect(page.locator("ins")).to_have_text(["75%"])

    page.get_by_text("Edit before using").click()
    proposed = page.get_by_role("textbox", name="2 Usable").input_value()
    fill(page, "2 Usable", "Mine")
    expect(page.get_by_text("no longer the rule")).to_be_visible()
    fill(page, "2 Usable", proposed)
    click(page, "Use new rule")
    expect(page.get_by_text("Saved as Customer service v2.")).to_be_visible()
    click(page, "Re-score them")
    click(page, "Start re-scoring")
    expect(page.get_by_text("16 (5 needed)")).to_be_visible()
    visit(page, server, "task?id=1")
    expect(metric(page, "High-usable rate")).to_have_text(percent(36 / 54))

    # Two people edit the new version. The later one keeps their text, and chooses.
    visit(page, server, "rule?id=1")
    expect(page.get_by_text("v2 · Learned from verifications")).to_be_visible()
    page.get_by_role("spinbutton", name="needed for a 2").fill("90")
    fill(page, "0 Unusable", "编造退款期限")
    click(page, "Try on 6 sessions")
    expect(page.get_by_text("score on 2 of 6 scored sessions")).to_be_visible()
    other = server.open("rule?id=1")
    fill(other, "0 Unusable", "Theirs")
    click(other, "Save")
    expect(other.get_by_text("v3 · Written by hand")).to_be_visible()
    click(page, "Save")
    expect(page.get_by_text("Someone has saved this rule")).to_be_visible()
    expect(page.get_by_role("textbox", name="0 Unusable")).to_have_value("编造退款期限")
    click(page, "Save mine as the next version")
    expect(page.get_by_text("v4 · Written by hand")).to_be_visible()
    expect(page.locator("ins").first).to_have_text("编造退款期限")
    page.get_by_text("v3 · Written by hand").click()
    expect(page.get_by_role("button", name="Restore v3 as v5")).to_be_visible()
    page.wait_for_function("document.getAnimations().every(each => each.playState != 'running')")  # or it moves away
    click(page, "Restore v3 as v5")
    expect(page.get_by_role("textbox", name="0 Unusable")).to_have_value("Theirs")
    click(page, "Re-score them")
    expect(page.get_by_role("button", name="Start re-scoring")).to_be_visible()
