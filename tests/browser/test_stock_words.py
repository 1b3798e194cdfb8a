from playwright.sync_api import expect

from tests.browser.dashboard import choose
from tests.reviewing.support import answers
from turnscore.core.store.cases import add_cases
from turnscore.core.store.sets import create_set
from turnscore.core.store.settings import set_setting


def test_a_newcomer_meets_no_english_and_no_dead_end(store, dashboard):
    """Streamlit's own words are found by its markup and wording, which an upgrade may change."""
    set_setting(store, "demo_offered", True)
    add_cases(store, create_set(store, "No results"), answers([2]), "typed")
    store.close()
    app = dashboard()
    page = app.open("sets?new=1", "zh-TW")
    uploader = page.get_by_test_id("stFileUploaderDropzone")
    expect(uploader).to_contain_text("選擇檔案")
    expect(uploader).to_contain_text("每個不超過 50MB")
    expect(page.locator("html")).to_have_attribute("lang", "zh-TW")
    page.get_by_role("combobox", name="語言").press_sequentially("zzz")
    expect(page.get_by_role("listbox")).to_have_text("沒有符合條件的內容")
    page.keyboard.press("Escape")
    page.get_by_test_id("stMainMenu").get_by_role("button").click()
    expect(page.get_by_test_id("stMainMenuItem-theme-Dark")).to_contain_text("深色")
    page.keyboard.press("Escape")
    choose(page, "語言", "English")
    expect(uploader).to_contain_text("50MB per file")

    # With no bot, a set's historical replies are what there is to score. Its name is no word of Streamlit's.
    page.goto(f"{app.url}/new_task")
    expect(page.get_by_role("radio", name="歷史紀錄評分")).to_be_checked()
    page.get_by_role("combobox", name="測試集").click()
    expect(page.get_by_role("option")).to_have_text("No results")
    page.keyboard.press("Escape")
    page.get_by_role("radio", name="AI 模擬測試").click()
    expect(page.get_by_text("目前尚未新增模型")).to_be_visible()
    page.get_by_test_id("stMain").get_by_role("link").click()
    page.wait_for_url("**/judges*")
