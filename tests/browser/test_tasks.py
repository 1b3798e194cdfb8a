import re
import threading
from contextlib import closing

from playwright.sync_api import expect

from tests.browser.dashboard import choose, click, fill, grid_rows, metric, settle
from tests.support import error, make_task, run_task, scripts, serve_verdict, tagged, until
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store import endpoints
from turnscore.core.store.cases import add_cases
from turnscore.core.store.database import Store
from turnscore.core.store.sets import create_set
from turnscore.core.values.endpoints import Endpoint

HOSTILE = '![x](http://127.0.0.1:9/a.png) <img src="http://127.0.0.1:9/b.png"> **bold** :smile: $x$'


def test_the_demo_from_the_list_to_a_session_and_away(dashboard):
    page = dashboard().open("tasks", locale="zh-TW")
    expect(page.get_by_text("已完成", exact=True).and_(page.locator(".stMarkdownBadge"))).to_have_count(8)
    choose(page, "語言", "English")
    for name in ("Rules", "Demo shop questions · v2"):
        with page.context.expect_page() as opened:
            page.get_by_role("link", name=name).click(button="middle")
        expect(opened.value).to_have_url(re.compile("lang=en"))
        opened.value.close()
    page.get_by_role("link", name="Demo shop questions · v1").click()
    expect(metric(page, "Test success rate")).to_have_text("100.0%")

    page.get_by_role("radio", name="Sessions").click()
    choose(page, "Score", "0 Unusable")
    page.get_by_role("searchbox").fill("return")
    expect(page).to_have_url(re.compile("q=return"))
    expect(grid_rows(page).filter(has_text="Canada")).to_have_count(0)
    grid_rows(page).filter(has_text="en-01").click()
    expect(page.get_by_role("heading", name="Session en-01")).to_be_visible()
    settle(page)
    page.go_back()
    expect(grid_rows(page).filter(has_text="en-01")).to_be_visible()
    script = page.frames[1].evaluate("performance.getEntriesByName(document.scripts[0].src)[0].transferSize")
    assert script == 0, "the grid's script was fetched again"
    page.go_forward()
    expect(page.get_by_role("heading", name="Session en-01")).to_be_visible()
    settle(page)
    expect(page.locator(".chat .score")).to_have_text("0 Unusable")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text(re.compile(r"^2 of \d$"))).to_be_visible()
    page.reload()
    expect(page.locator(".chat .score").first).to_have_text("0 Unusable")

    click(page, "Remove the demo")
    page.get_by_role("link", name="Tasks").first.click()
    expect(page.get_by_text("No tasks yet")).to_be_visible()


def test_a_task_is_started_stopped_killed_resumed_retried_and_deleted(dashboard, store, serve):
    allowed, broken = threading.Semaphore(10), {"question 39.0"}

    def handler(request):
        if request.model == "judge":
            return serve_verdict(request, 1 if "question 0.0" in request.last else 2)
        allowed.acquire()
        return error(400, "not now") if request.last in broken else HOSTILE

    server = serve(handler)
    run_task(store, make_task(store, scripts(1), serve(tagged).url, judge=False, name=HOSTILE))
    add_cases(store, create_set(store, "Orders"), scripts(40), "typed")
    for role in ("bot", "judge"):
        version_for(store, role, Endpoint(url=server.url, model=role), f"Our {role}")
    store.close()

    app = dashboard()
    page = app.open("new_task")
    fill(page, "Name", "Nightly")
    choose(page, "Judge", "Our judge v1")
    expect(metric(page, "Judge calls")).to_have_text("40")
    page.get_by_role("button", name="Start now").dblclick(delay=60)  # it makes one task
    expect(page.get_by_text(re.compile("10 of 40 · about .* left"))).to_be_visible()
    click(page, "Stop")
    click(page, "Resume")
    expect(page.get_by_text("Running", exact=True)).to_be_visible()
    app.process.kill()
    page.close()

    app.process.wait()
    with closing(Store(store.home)) as reopened:
        (judge,) = endpoints.list_profiles(reopened, "judge")
        endpoints.save_draft(reopened, "judge", judge.id, "Renamed", judge.draft)
    allowed.release(1000)
    app = dashboard()
    until(lambda: len(server.calls("judge")) == 39)  # with no browser open
    page = app.open("task?id=2")
    expect(page.get_by_text("Done, with gaps")).to_be_visible()
    expect(page.get_by_text("1 × Bot: the request was refused (HTTP 400: not now)")).to_be_visible()
    broken.clear()
    click(page, "Retry failed")
    expect(metric(page, "High-usable rate")).to_have_text("97.5%")
    assert len(server.calls("judge")) == 40

    click(page, "Run again")
    expect(page.get_by_role("combobox", name="Judge")).to_have_value("Renamed v1")
    page.get_by_text("Only the cases that scored below 2").click()
    expect(metric(page, "Bot calls")).to_have_text("1")

    page.goto(f"{app.url}/session?task=2&n=1")
    expect(page.locator(".bubble.bot")).to_contain_text(HOSTILE)
    page.goto(f"{app.url}/tasks?q=night")
    click(page, "Delete")
    click(page, "Delete", within=page.get_by_role("dialog"))
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    page.get_by_role("searchbox").fill("")
    expect(page.get_by_role("link", name=re.compile(r"^!\[x\].*\*\*bold\*\* :.smile: \$x\$$"))).to_be_visible()
