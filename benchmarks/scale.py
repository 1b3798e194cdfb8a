"""Times every page, the commands and the API on the demo store and on a large one.

    python -m benchmarks.scale [FOLDER]

A page's time is from asking for its URL to the end of its first run, in Chromium with a warm cache: the best of three.
With FOLDER, the stores are kept there for the next run.
"""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import urllib3
from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks import large_store, workload
from tests.browser.dashboard import Dashboard
from tests.support import Command, endpoint_flags, fake_endpoint

# {b} is a task, and {a} the one before it on the same test set.
PAGES = """
    trends tasks new_task task?id={b} task?id={b}&tab=sessions task?id={b}&tab=sessions&q=refund
    task?id={b}&tab=findings task?id={b}&tab=agreement session?task={b}&n=20 review review?task={b}
    compare?tasks={a},{b} sets set?id=1 generate?set=1 knowledge rules rule?id={rule} optimise?rule={rule}
    compare_rules?rule={rule} bots judges settings accounts
"""
COMMANDS = "--help; sets list; sets export 1; export {b}; export {b} -o r.xlsx; export {b} -o r.html; compare {a} {b}"
ROUTES = """
    sets sets/1 sets/1/cases sets/1/export rules rules/{rule}/versions bots judges tasks tasks/{b} tasks/{b}/figures
    tasks/{b}/sessions tasks/{b}/sessions/20 tasks/{b}/sessions/20/verifications tasks/{b}/export comparisons/{a}/{b}
"""
IDS = {"demo": {"a": 5, "b": 6, "rule": 8}, "large": {"a": 199, "b": 200, "rule": 1}}
OTHERS_OPEN = ("Trends", "Tasks", "Review", "Test sets", "Rules")
DRAWN = """() => document.querySelector('h1') && document.querySelector('[data-test-script-state="notRunning"]')"""


def best(action: Callable[[], object], of: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return min(once() for _ in range(of))


def load(page: Page, url: str) -> None:
    page.goto(url, wait_until="commit")
    page.wait_for_function(DRAWN, timeout=120_000)


def get(url: str, token: str) -> None:
    response = urllib3.request("GET", url, headers={"Authorization": f"Bearer {token}"}, timeout=120)
    assert response.status == 200, response.data


def measure(browser: Browser, folder: Path, ids: dict[str, int]) -> dict[str, float]:
    turnscore = Command(folder)
    with Dashboard(browser, folder) as app:
        page, token = app.open("accounts"), json.loads((folder / "home/server.json").read_text())["token"]
        actions = {f"/{path}": partial(load, page, f"{app.url}/{path.format(**ids)}") for path in PAGES.split()}
        actions |= {
            f"turnscore {line}": partial(turnscore, *line.format(**ids).split()) for line in COMMANDS.split("; ")
        }
        actions |= {
            f"GET /api/{path}": partial(get, f"{app.url}/api/{path.format(**ids)}", token) for path in ROUTES.split()
        }
        return {name: best(action) for name, action in actions.items()}


def measure_busy(browser: Browser, folder: Path) -> dict[str, float]:
    """Each page once, while a task runs at concurrency 32 and four other people take turns to open a page."""
    paths = PAGES.format(**IDS["large"]).split()
    with (folder / "set.csv").open("w", newline="", encoding="utf-8") as file:
        workload.write(file, workload.sessions(10_000, 5))
    with fake_endpoint("--latency", 0.2) as url, Dashboard(browser, folder) as app:
        page, *others = (app.open("tasks") for _ in range(5))
        for path in paths:  # to warm the caches
            load(page, f"{app.url}/{path}")
        arguments = ("run", "set.csv", *endpoint_flags(url), "--concurrency", 32)
        task, times = Command(folder).start(*arguments, output=subprocess.DEVNULL), {}
        time.sleep(5)
        for number, (name, path) in enumerate(zip(PAGES.split(), paths, strict=True)):
            others[number % 4].get_by_role("link", name=OTHERS_OPEN[number % 5]).first.click(no_wait_after=True)
            times[f"/{name}"] = best(partial(load, page, f"{app.url}/{path}"), of=1)
        assert task.poll() is None, "the task ended too soon"
        task.kill()
        return times


def main(folder: Path) -> None:
    if not (folder / "large").exists():
        (folder / "demo").mkdir(parents=True)
        Command(folder / "demo")("demo")
        large_store.build(folder / "large/home")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        demo, large = (measure(browser, folder / name, ids) for name, ids in IDS.items())
        with TemporaryDirectory() as copy:
            busy = measure_busy(browser, shutil.copytree(folder / "large", Path(copy, "large")))
    print("| What | Demo (s) | Large (s) | Ratio | Large and busy (s) |\n|---|---|---|---|---|")
    for name in demo:
        under_load = f"{busy[name]:.2f}" if name in busy else ""
        print(f"| `{name}` | {demo[name]:.2f} | {large[name]:.2f} | {large[name] / demo[name]:.1f} | {under_load} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
