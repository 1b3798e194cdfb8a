import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks import logs
from benchmarks.scale import commands, large_store, pages, routes
from benchmarks.scale.timing import Stopwatch
from tests.browser.dashboard import Dashboard
from tests.support import Command, Server, error, fake_endpoint, sessions_of, tagged
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.schedules.settings import add_with
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Marks
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.workspace import open_store

# {b} is a task, and {a} the one before it on the same test set.
IDS = {
    "demo": {"a": 5, "b": 6, "rule": 8, "rule_name": "Demo rule"},
    "large": {"a": 199, "b": 200, "rule": 1, "rule_name": "Customer service"},
}


def build(folder: Path) -> None:
    """Both stores get a small log and a paused schedule, and the demo enough verifications to optimise its rule."""
    (folder / "demo").mkdir(parents=True)
    Command(folder / "demo")("demo")
    with closing(open_store(folder / "demo/home")) as store:
        for session in sessions_of(store, task := IDS["demo"]["a"]):
            verify(store, task, session.number, Marks(2 if session.judge_score == 2 else 0))
    large_store.build(folder / "large/home")
    for name, ids in IDS.items():
        logs.fill(folder / name / "home", days=21, a_day=100)
        with closing(open_store(folder / name / "home")) as store:
            add_with(store, {"name": "Nightly", "task": ids["b"], "paused": True})


def patchy(request):
    """A judge whose re-scores end with gaps."""
    return tagged(request) if zlib.crc32(request.last.encode()) % 10 else error(400, "Not this one")


@contextmanager
def copy_of(folder: Path, url: str) -> Iterator[Path]:
    """With the fake endpoint as a stored bot and judge, and the files that the commands and routes send."""
    with TemporaryDirectory() as scratch, Server(patchy) as server:
        copy = shutil.copytree(folder, Path(scratch, "copy"))
        with closing(open_store(copy / "home")) as store:
            for role in ("bot", "judge"):
                version_for(store, role, Endpoint(url=url, model=role), f"fake-{role}")
            version_for(store, "judge", Endpoint(url=server.url, model="judge"), "patchy-judge")
        commands.write_files(copy)
        yield copy


def measure(browser: Browser, folder: Path, ids: dict[str, object]) -> Stopwatch:
    watch = Stopwatch()
    with fake_endpoint() as url:
        with copy_of(folder, url) as copy:
            with watch("turnscore serve, until it listens"):
                app = Dashboard(browser, copy)
            with app:
                pages.time_pages(watch, app, ids)
                routes.time_routes(watch, app.url, copy, ids)
                commands.time_commands(watch, copy, ids, through_server=True)
        with copy_of(folder, url) as copy:
            commands.time_commands(watch, copy, ids, through_server=False)
    return watch


def main(folder: Path) -> None:
    if not (folder / "large").exists():
        build(folder)
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        demo, large = (measure(browser, folder / name, ids) for name, ids in IDS.items())
        with fake_endpoint("--latency", 0.2) as url, copy_of(folder / "large", url) as copy:
            busy = pages.time_busy_pages(browser, copy, IDS["large"])
    print("| What | Demo (s) | Large (s) | Ratio | Busy, a whole load (s) | Busy, a move (s) |\n" + "|---" * 6 + "|")
    for name in demo.times:
        small, big = demo.median(name), large.median(name)
        under_load = " | ".join(f"{watch.median(name):.2f}" if name in watch.times else "" for watch in busy)
        print(f"| `{name}` | {small:.2f} | {big:.2f} | {big / small:.1f} | {under_load} |")


with TemporaryDirectory() as scratch:
    main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
