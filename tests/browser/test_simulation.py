import threading

from playwright.sync_api import expect

from tests.browser.dashboard import choose, click, fill, grid_rows, metric, settle
from tests.tasks.simulating import cast, invented
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.values.endpoints import Endpoint


def test_a_simulation_with_no_test_set_runs_to_its_results_and_again(dashboard, store, serve):
    allowed = threading.Semaphore(1)
    server = serve(cast(designer=lambda request: allowed.acquire(timeout=120) and invented(request)))
    for role in ("bot", "judge"):
        version_for(store, role, Endpoint(url=server.url, model=role), f"Our {role}")
    store.close()

    app = dashboard()
    page = app.open("new_task")
    page.get_by_role("radio", name="AI simulation").click()
    expect(metric(page, "Simulated user calls")).to_have_text("≤ 183")
    click(page, "Start now")
    expect(page.get_by_text("Describe the bot's business.")).to_be_visible()
    fill(page, "The bot's business", "A shop that sells kettles")
    click(page, "Start now")
    expect(page.get_by_text("Drawing up scenarios: 8 of 20")).to_be_visible()
    allowed.release(2)
    expect(page.get_by_text("Done", exact=True)).to_be_visible()
    expect(metric(page, "Usable rate")).to_have_text("100.0%")

    task_url = page.url
    page.get_by_role("radio", name="Sessions").click()
    grid_rows(page).first.click()
    expect(page.get_by_text("Ended: the user left content")).to_be_visible()
    expect(page.locator(".bubble.user")).to_have_count(2)

    page.goto(task_url)
    click(page, "Run again")
    expect(page.get_by_role("radio", name="From a test set")).to_be_checked()
    expect(metric(page, "Simulated user calls")).to_have_text("≤ 180")

    page.get_by_role("radio", name="Replay").click()
    settle(page)
    choose(page, "Test set", "Demo")
    choose(page, "Test set", "A shop that sells kettles")
    expect(page.get_by_role("radio", name="AI simulation")).to_be_checked()
    expect(metric(page, "Judge calls")).to_have_text("20")
