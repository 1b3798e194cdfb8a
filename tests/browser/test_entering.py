"""What only a browser can lose, change or cut off."""

from playwright.sync_api import expect

from tests.browser.dashboard import choose, click, settle
from tests.knowledge.documents import manual
from tests.reviewing.support import judged
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.knowledge.managing import add_file, save_base
from turnscore.core.testsets.appending import new_set
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint


def test_what_was_entered_stays_and_what_is_shown_is_whole(store, dashboard, serve):
    judged(store, [2, 2, 2])
    version_for(store, "judge", Endpoint(url=serve(lambda _: "[]").url, model="writer"), "Writer")
    add_file(store, save_base(store, None, "Manuals"), "tent.txt", manual("tent", 3))
    case = Case(tuple(ScriptTurn(question) for question in ("One", "Two", "Three")), tags=("fees",))
    set_id, _ = new_set(store, "Typed", imported=[case])
    store.close()
    server = dashboard()
    page = server.open("tasks")
    figures_are_whole(page)
    page.goto(f"{server.url}/generate")
    choices_outlive_the_language_and_a_name_a_scroll(page)
    page.goto(f"{server.url}/set?id={set_id}")
    a_double_click_acts_once_and_a_tag_is_saved_on_a_phone(page)


def figures_are_whole(page):
    page.set_viewport_size({"width": 1024, "height": 900})
    expect(page.get_by_test_id("stMetric")).to_have_count(3)
    cut = "parts => parts.filter(it => it.scrollWidth > it.clientWidth + 1 && it.clientWidth).map(it => it.textContent)"
    settle(page)
    assert page.locator('[data-testid="stMetric"] *').evaluate_all(cut) == []


def choices_outlive_the_language_and_a_name_a_scroll(page):
    page.get_by_test_id("stRadio").locator("label").nth(4).click()
    settle(page)
    choose(page, "Language", "简体中文")
    expect(page.get_by_role("radio").nth(3)).to_be_checked()
    choose(page, "语言", "English")
    expect(page.get_by_role("radio").nth(3)).to_be_checked()
    page.set_viewport_size({"width": 1024, "height": 500})
    page.get_by_role("textbox", name="New test set").fill("Camping")
    page.mouse.move(500, 400)
    page.mouse.wheel(0, 2000)
    page.get_by_role("button", name="Generate").click()
    expect(page.get_by_role("link", name="Camping")).to_be_visible()


def a_double_click_acts_once_and_a_tag_is_saved_on_a_phone(page):
    page.locator("summary", has_text="One").click()
    click(page, "Edit", page.get_by_test_id("stExpander"))
    dialog = page.get_by_role("dialog")
    questions = dialog.get_by_role("textbox", name="Question")
    dialog.locator('[class*="-close"] button:visible').first.hover()
    page.mouse.down(), page.mouse.up()
    expect(questions).to_have_count(2)  # the next turn's button is now under the pointer
    settle(page)
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    page.set_viewport_size({"width": 390, "height": 700})
    settle(page)
    expect(questions).to_have_count(2)
    dialog.get_by_role("textbox", name="Tags").fill("refunds，late")
    page.mouse.wheel(0, 2000)
    click(page, "Save", dialog)
    for text in ("Two", "fees", "refunds", "late"):
        expect(page.locator("summary").first).to_contain_text(text)
