from playwright.sync_api import expect

from tests.browser.dashboard import choose, click, fill, metric, settle
from tests.logs.support import log_with, score
from tests.topics.support import asking, sorter
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store.settings import set_setting
from turnscore.core.values.endpoints import Endpoint


def test_from_unsorted_traffic_to_a_renamed_topic_and_a_corrected_conversation(store, dashboard, serve):
    set_setting(store, "demo_offered", True)
    score(store, log_with(store, asking("Returns", 0, 40) + asking("Returns", 7, 18, 2) + asking("Fans", 7, 2, 8)))
    version_for(store, "judge", Endpoint(url=serve(sorter).url, model="m"), "m")
    store.close()

    page = dashboard().open("topics")
    click(page, "Find topics")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_text("Conversations to sort: 70")).to_be_visible()
    click(page, "Start", dialog)
    expect(page.get_by_text("Fans (New): about 8.0 unusable a day")).to_be_visible()
    settle(page)

    page.get_by_role("link", name="Fans").press("Enter")
    expect(metric(page, "Usable rate")).to_have_text("20.0%")
    settle(page)
    click(page, "Edit the topic")
    fill(page, "Name", "Cooling")
    click(page, "Save", dialog)
    expect(page.get_by_role("heading", name="Cooling")).to_be_visible()
    settle(page)

    page.get_by_role("checkbox", name="Pick the conversation").first.press("Space")
    expect(page.get_by_role("button", name="Picked: 1")).to_be_visible()
    click(page, "Change the topic")
    choose(page, "Topic", "Returns")
    click(page, "Save", dialog)
    expect(metric(page, "Usable rate")).to_have_text("22.2%")
