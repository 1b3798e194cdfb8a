"""A page's time is from asking for its URL until its text, charts and grids are drawn. The cache is warm."""

import subprocess
from itertools import cycle
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks import workload
from benchmarks.scale.timing import ROUNDS, Stopwatch
from tests.browser.dashboard import Dashboard
from tests.support import Command, until
from turnscore.pages.routes import VIEWS

_PATHS = """
    trends logs logs?tab=split logs?add=1 schedules schedules?task={b}
    tasks new_task task?id={b} task?id={b}&tab=sessions task?id={b}&tab=sessions&q=refund
    task?id={b}&tab=findings task?id={b}&tab=agreement session?task={b}&n=20 review review?task={b}
    compare?tasks={a},{b} sets set?id=1 generate?set=1 knowledge rules rule?id={rule} optimise?rule={rule}
    compare_rules?rule={rule} compare_judges?task={b} bots judges settings accounts
"""
PATHS = ["", *_PATHS.split()]
OTHERS_OPEN = ("Trends", "Tasks", "Review", "Test sets", "Rules")
DRAWN = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    return all('h1').length && all('[data-test-script-state="notRunning"]').length
        && !all('[data-testid="stSkeleton"]').length
        && all('.stPlotlyChart').every((chart) => chart.querySelector('.main-svg'))
        && all('iframe').every((grid) => grid.contentDocument?.querySelector('.ag-row'));
}"""
MOVE = """(url) => new Promise((done) => {
    const app = document.querySelector('[data-test-script-state]');
    new MutationObserver(done).observe(app, { attributeFilter: ['data-test-script-state'] });
    history.pushState({}, '', url);
    dispatchEvent(new PopStateEvent('popstate'));
}).then(() => null)"""


def time_pages(watch: Stopwatch, app: Dashboard, ids: dict[str, object]) -> None:
    assert {path.partition("?")[0] for path in PATHS} == set(VIEWS), "a view is not timed"
    page = app.open("accounts")
    with watch("/, the first visit after a start"):
        _load(page, app.url)
    for path in PATHS * ROUNDS:
        with watch(f"/{path}"):
            _load(page, f"{app.url}/{path.format(**ids)}")
    page.close()


def time_busy_pages(browser: Browser, folder: Path, ids: dict[str, object]) -> tuple[Stopwatch, Stopwatch]:
    """Whole loads and moves, while a task runs and one of four other people opens a page at the same moment."""
    loads, moves = Stopwatch(), Stopwatch()
    with (folder / "long.csv").open("w", newline="", encoding="utf-8") as file:
        workload.write(file, workload.sessions(10_000, 5))
    with Dashboard(browser, folder) as app:
        page, *others = (app.open("tasks") for _ in range(5))
        for path in PATHS:  # to warm the caches
            _load(page, f"{app.url}/{path.format(**ids)}")
        flags = ("--bot", "fake-bot", "--judge", "fake-judge", "--concurrency", 32)
        task = Command(folder).start("run", "long.csv", *flags, output=subprocess.DEVNULL)
        until(lambda: page.request.get(f"{app.url}/api/tasks?limit=1").json()["items"][0]["progress"])
        for watch, go_to in ((loads, _load), (moves, _move)):
            for path, other, link in zip(PATHS * ROUNDS, cycle(others), cycle(OTHERS_OPEN)):
                other.get_by_role("link", name=link).first.click(no_wait_after=True)
                with watch(f"/{path}"):
                    go_to(page, f"{app.url}/{path.format(**ids)}")
        assert task.poll() is None, "the task ended too soon"
        task.kill()
    return loads, moves


def _load(page: Page, url: str) -> None:
    page.goto(url, wait_until="commit")
    _await_drawn(page)


def _move(page: Page, url: str) -> None:
    """From the page that is open, as a link does."""
    page.evaluate(MOVE, url)
    _await_drawn(page)


def _await_drawn(page: Page) -> None:
    page.wait_for_function(DRAWN, timeout=120_000)
    assert not page.get_by_test_id("stAlertContentError").count(), page.url
