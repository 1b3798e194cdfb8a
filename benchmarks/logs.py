"""Live traffic: the intervals' coverage, and the API's and the trend's speed on a large log.

python -m benchmarks.logs coverage
python -m benchmarks.logs speed [CONVERSATIONS]
"""

import json
import random
import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from shutil import which
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import urllib3
from sqlalchemy import text

from tests.logs.support import score
from turnscore.core.logs.intake import add_to_log, find_log
from turnscore.core.logs.reading import dated
from turnscore.core.logs.trend import estimate, weights_of
from turnscore.core.store.log_scores import ScoreCount, Traffic
from turnscore.core.testsets.importing import conversations, map_files
from turnscore.core.workspace import open_store, set_team_zone, team_zone

START = 1_767_571_200  # 2026-01-05
# A week's days, each as its conversations, its sample and the bot's true usable rate.
WEEKS = {
    "even": [(300, 30, 0.8)] * 7,
    "nearly perfect": [(300, 10, 0.99)] * 7,
    "a busy, bad day": [(5000, 20, 0.5)] + [(300, 20, 0.98)] * 6,
    "quiet weekend": [(1000, 50, 0.85)] * 5 + [(12, 12, 0.4)] * 2,
    "two a day": [(size, 2, 0.6) for size in (50, 100, 200, 400, 800, 1600, 3200)],
}


def coverage(trials: int = 5_000) -> dict[str, float]:
    """For each kind of week, how often the interval holds the true rate."""
    chance, found = random.Random(1), {}
    for name, week in WEEKS.items():
        days = {date(2026, 1, 5) + timedelta(number): each for number, each in enumerate(week)}
        seen = [Traffic(None, day, 1, True, None, size) for day, (size, _, _) in days.items()]
        truth, held = sum(size * rate for size, _, rate in week) / sum(size for size, _, _ in week), 0
        for _ in range(trials):
            scores = []
            for day, (_, sample, rate) in days.items():
                usable = sum(chance.random() < rate for _ in range(sample))
                scores += [ScoreCount(None, day, 1, 1, 2, usable), ScoreCount(None, day, 1, 1, 0, sample - usable)]
            interval = estimate(weights_of(seen, scores), scores, 1).interval
            held += interval.low <= truth <= interval.high
        found[name] = held / trials
    return found


def posted(count: int, days: int, name: str) -> bytes:
    """Conversations of three turns and four fields. One in ten holds a phone number."""
    chance = random.Random(name)

    def turn(number: int) -> dict[str, str]:
        words = " ".join(f"{chance.getrandbits(20):x}w" for _ in range(20))
        phone = f" My number is 138{chance.randrange(10**8):08}." if not number and chance.random() < 0.1 else ""
        reply = "Returns take 7 days." if chance.random() < 0.9 else "Sorry, I cannot help."
        return {"question": f"How long do returns take?{phone}", "expected": "7 days", "reply": f"{reply} {words}"}

    def conversation(number: int) -> dict[str, object]:
        fields = {
            "channel": chance.choice(["web", "app"]),
            "rating": chance.randint(1, 5),
            "user": chance.getrandbits(20),
            "topic": f"Topic {int(chance.random() ** 2 * 25)}",
        }
        when = START + number * days * 86_400 // count
        return {"id": f"{name}-{number}", "time": when, **fields, "turns": [turn(n) for n in range(3)]}

    return json.dumps([conversation(number) for number in range(count)]).encode()


def fill(home: Path, days: int, a_day: int) -> None:
    """One day is taken in, and copied in SQL to the others. Then 50 conversations of each day are scored."""
    store = open_store(home)
    set_team_zone(store, "UTC")
    rows, _ = conversations(map_files([("day.json", posted(a_day, 1, "day"))]))
    add_to_log(store, "Shop", dated(rows, team_zone(store)))
    moved = "hash(key, :n) >> 1 AS key, day + :n AS day, time + to_days(:n) AS time"
    for n in range(1, days):
        copy = f"INSERT INTO log_conversations SELECT * REPLACE ({moved}) FROM log_conversations WHERE day = :first"
        store.execute(text(copy.replace(":n", str(n))).bindparams(first=date(2026, 1, 5)))
    score(store, find_log(store, "Shop"), sample=50)
    store.close()


def speed(size: int = 500_000) -> None:
    """On the real server, in a real browser. Each figure is a median of five, by the clock and in server CPU."""
    from playwright.sync_api import sync_playwright

    from benchmarks.scale.pages import DRAWN
    from tests.browser.dashboard import Dashboard

    def measure(name: str, action: Callable[[int], object]) -> None:
        server, times = psutil.Process(app.process.pid), []
        for round in range(6):  # the first warms the caches
            clock, used = time.perf_counter(), sum(server.cpu_times()[:2])
            action(round)
            times.append((time.perf_counter() - clock, sum(server.cpu_times()[:2]) - used))
        seconds, cpu = (median(each) for each in zip(*times[1:], strict=True))
        print(f"  {name:32}{seconds:6.2f} s{cpu:6.2f} CPU s", flush=True)

    def load(path: str) -> None:
        page.goto(f"{app.url}/{path}")
        page.wait_for_selector(".stPlotlyChart .main-svg", timeout=120_000)
        page.wait_for_function(DRAWN)

    def post(body: bytes) -> None:
        assert urllib3.request("POST", f"{app.url}/api/logs/Shop", body=body, timeout=120).status == 200

    bodies = [posted(1_000, 1, f"post {round}") for round in range(6)]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=which("chromium"))
        with TemporaryDirectory() as folder, Dashboard(browser, Path(folder)) as app:
            print("The demo", flush=True)
            page = app.open("topics")
            measure("Topics", lambda _: load("topics"))
        for days, a_day in ((21, 100), (100, size // 100)):
            print(f"{days * a_day:,} conversations over {days} days", flush=True)
            with TemporaryDirectory() as folder:
                fill(Path(folder) / "home", days, a_day)
                with Dashboard(browser, Path(folder)) as app:
                    page = app.open("logs")
                    measure("Trends", lambda _: load(""))
                    measure("Live traffic", lambda _: load("logs"))
                    measure("Topics", lambda _: load("topics"))
                    measure("Search for a rare word", lambda _: load("logs?q=ABCDEw"))
                    measure("Search for a common word", lambda _: load("logs?q=returns"))
                    measure("POST 1,000 new conversations", lambda round: post(bodies[round]))
                    measure("POST them again", lambda round: post(bodies[round]))


if __name__ == "__main__":
    if sys.argv[1:] == ["coverage"]:
        for name, share in coverage().items():
            print(f"{name:20}{share:.1%}")
    else:
        speed(*map(int, sys.argv[2:]))
