from playwright.sync_api import expect

from tests.browser.dashboard import choose, click, fill, metric, settle
from tests.support import scripts
from turnscore.core.store.cases import add_cases, get_cases
from turnscore.core.store.sets import create_set
from turnscore.core.workspace import open_store

LOG = """question,answer,bot,note
When do you open?,At 9:00.,We open at 9:00.,a
How much is delivery?,It costs 5 euros.,No idea.,b
,An answer to nothing,,c
"""
HEADLESS = "退货要几天？,退货需要7天。,退货需要7天。\n<b>运费</b>谁出？,商家承担运费。,商家承担运费。\n"


def upload(page, **files):
    payloads = [{"name": f"{name}.csv", "mimeType": "text/csv", "buffer": data} for name, data in files.items()]
    page.locator("input[type=file]").set_input_files(payloads)
    expect(page.get_by_role("heading", name="What will be added")).to_be_visible()
    settle(page)


def add_cases_by(page, way):
    click(page, "Add cases")
    page.get_by_role("menuitem", name=way).click()
    settle(page)


def tick(page, label):
    page.get_by_test_id("stCheckbox").filter(has=page.get_by_role("checkbox", name=label)).locator(
        "label"
    ).first.click()
    settle(page)


def test_from_upload_to_a_finished_task(dashboard):
    page = dashboard().open("sets")
    click(page, "New test set")
    upload(page, shop=LOG.encode())
    expect(metric(page, "New cases")).to_have_text("2")
    expect(page.get_by_text("shop.csv, row 4: it has no question")).to_be_visible()
    click(page, "Create the test set")
    expect(page.get_by_role("heading", name="shop")).to_be_visible()

    add_cases_by(page, "Import files")
    upload(page, again=LOG.encode(), faq=HEADLESS.encode("gbk"))
    expect(metric(page, "Already in the set")).to_have_text("2")
    expect(page.get_by_role("button", name="Import", exact=True)).to_have_count(0)
    choose(page, "Historical reply", "C: 退货")
    expect(page.get_by_role("cell", name="<b>运费</b>谁出？").last).to_be_visible()
    tick(page, "This mapping is right")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(metric(page, "Cases")).to_have_text("4")

    click(page, "New task")
    page.get_by_test_id("stButtonGroup").get_by_text("Recorded").click()
    settle(page)
    click(page, "Start now")
    expect(metric(page, "Usable rate")).to_have_text("75.0%")


def test_two_people_keep_a_set_in_order(store, dashboard, tmp_path):
    set_id = create_set(store, "Shared")
    add_cases(store, set_id, scripts(3), "imported")
    store.close()
    server = dashboard()
    mine, theirs = server.open(f"set?id={set_id}"), server.open(f"set?id={set_id}")
    for page, text in ((mine, "my wording"), (theirs, "their wording")):
        page.get_by_text("question 0.0").click()
        settle(page)
        click(page, "Edit", page.get_by_test_id("stExpander"))
        fill(page, "Question 1", text)
    click(theirs, "Save")
    click(mine, "Save")
    expect(mine.get_by_role("dialog").get_by_role("cell", name="their wording")).to_be_visible()
    expect(mine.get_by_role("textbox", name="Question 1")).to_have_value("my wording")
    click(mine, "Save mine anyway")

    click(mine, "Move down")
    tick(mine, "Select case #3")
    click(mine, "Delete (1)")
    click(mine, "Delete", mine.get_by_role("dialog"))
    tick(mine, "Select all 2")
    click(mine, "Mark flaky")
    expect(mine.get_by_text("2 selected")).to_have_count(0)
    add_cases_by(mine, "Type a case")
    fill(mine, "Question 1", "second")
    click(mine, "Add a turn")
    fill(mine, "Question 2", "first")
    mine.get_by_role("dialog").get_by_role("button", name="arrow_upward").last.click()
    expect(mine.get_by_role("textbox", name="Question 1")).to_have_value("first")
    click(mine, "Save")
    with mine.expect_download() as download:
        click(mine, "Download")
        click(mine, "CSV")
    assert "my wording" in download.value.path().read_text("utf-8")

    server.process.kill()
    server.process.wait()
    reopened = open_store(tmp_path / "home")
    left = [(each.content.turns[0].question, each.content.flaky) for each in get_cases(reopened, set_id)]
    reopened.close()
    assert left == [("question 1.0", True), ("my wording", True), ("first", False)]
