from playwright.sync_api import expect

from core.store.settings import set_setting


def covering(element):
    expect(element).to_have_css("font-size", "0px")
    return element.evaluate("it => getComputedStyle(it, '::after').content").strip('"')


def test_streamlits_own_words_are_in_the_readers_language(store, dashboard):
    """They are found by Streamlit's markup, which an upgrade may change."""
    set_setting(store, "demo_offered", True)
    store.close()
    page = dashboard().open("sets?new=1", "zh-TW")
    assert covering(page.get_by_text("Upload", exact=True)) == "選擇檔案"
    assert "50 MB" in covering(page.get_by_text("per file"))
    page.get_by_role("combobox", name="語言").press_sequentially("zzz")
    assert "符合" in covering(page.get_by_text("No results"))
    page.keyboard.press("Escape")
    page.get_by_test_id("stMainMenu").get_by_role("button").click()
    assert covering(page.get_by_test_id("stMainMenuItem-theme-Dark")) == "深色"
    assert covering(page.get_by_text("Print", exact=True)) == "列印"
