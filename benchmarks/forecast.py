"""How far a forecast can be trusted, and how fast it runs: python -m benchmarks.forecast {coverage,alarms,speed}

`coverage` takes CSV files with an `intent` column, and a NAME_old and NAME_new column for each retraining.
"""

import argparse
import csv
import json
import tempfile
import time
import urllib.request
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from tests.support import Command, fake_endpoint
from turnscore.core.analysis.comparing.comparison import compare_samples
from turnscore.core.analysis.comparing.paired_change import paired_change
from turnscore.core.analysis.statistics.paired import paired_difference
from turnscore.core.logs.intake import add_conversations, open_log
from turnscore.core.logs.scoring import conversations_of
from turnscore.core.store.forecasts import draw_sample
from turnscore.core.store.score_pairs import SessionResult
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.forecasts import DEFAULT_SAMPLE, FIRST_LOOK, SECOND_LOOK
from turnscore.core.values.logs import Conversation, LogTurn, Selection
from turnscore.core.workspace import open_store

DAYS = (6000, 4500, 3000, 1200, 200, 90, 10)  # conversations
RUNS = 1000
START = datetime(2026, 12, 7, 12, tzinfo=UTC)


def coverage(files):
    """The product draws the samples, each by another seed. Every retraining is then laid over the same log."""
    days = np.repeat(np.arange(len(DAYS)), DAYS)
    with tempfile.TemporaryDirectory() as folder:
        store = open_store(Path(folder))
        turns = (LogTurn(ScriptTurn("Hello", None, "Hello")),)
        log = open_log(store, "Bot")
        add_conversations(
            store, log, [Conversation(str(n), START + timedelta(int(d)), turns) for n, d in enumerate(days)]
        )
        keys = [draw_sample(store, replace(log, seed=str(run)), Selection(), DEFAULT_SAMPLE) for run in range(RUNS)]
        numbers = {key: int(each.id) for key, each in conversations_of(store, list(set().union(*keys)))}
        store.close()
    samples, rng = np.array([[numbers[key] for key in sample] for sample in keys]), np.random.default_rng(0)
    for file in files:
        rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
        # Each day has its own mix of questions, so a sample that ignored the days' sizes would miss.
        in_scope = np.array([bool(row["intent"]) for row in rows])
        leans = (np.where(in_scope, lean, 1) for lean in np.geomspace(0.3, 10, len(DAYS)))
        asked = np.concatenate([rng.choice(len(rows), n, p=p / p.sum()) for n, p in zip(DAYS, leans, strict=True)])
        for name in (column.removesuffix("_old") for column in rows[0] if column.endswith("_old")):
            right = {age: np.array([row[f"{name}_{age}"] == row["intent"] for row in rows]) for age in ("old", "new")}
            moves = (right["new"].astype(int) - right["old"])[asked]
            found = [_interval((each > 0).sum(), (each < 0).sum()) for each in moves[samples]]
            held = np.mean([each.low <= moves.mean() <= each.high for each in found])
            width = np.mean([each.high - each.low for each in found]) / (3.92 * moves.std() / DEFAULT_SAMPLE**0.5)
            print(f"{file.stem} {name}: {moves.mean():+.1%}, held {held:.1%}, width {width:.2f}", flush=True)


@cache
def _interval(gained, lost):
    return paired_difference(DEFAULT_SAMPLE, int(gained), int(lost)).interval


def alarms(_):
    """The bot words every reply anew, so that no verdict is shared, and the judge redraws some of its scores."""
    rng = np.random.default_rng(0)

    def verdict(a, b, size, false_alarms):
        sides = ([SessionResult("", n, str(n), score, [], False) for n, score in enumerate(s[:size])] for s in (a, b))
        return paired_change(compare_samples(*sides, false_alarms)).verdict

    for noise in (0.05, 0.2, 0.6):
        first = either = 0
        for _ in range(RUNS):
            truth = rng.choice(3, 3 * DEFAULT_SAMPLE, p=(0.3, 0.2, 0.5))
            a, b = np.where(rng.random((2, truth.size)) < noise, rng.choice(3, (2, truth.size)), truth).tolist()
            called = verdict(a, b, DEFAULT_SAMPLE, FIRST_LOOK) != "unclear"
            first += called
            either += called or verdict(a, b, truth.size, SECOND_LOOK) != "unclear"
        print(f"{noise:.0%} redrawn: {first / RUNS:.1%} at first, {either / RUNS:.1%} if always extended", flush=True)


def speed(_):
    """The whole command. No verdict is known, and every reply changes."""
    for sample, bot_seconds, judge_seconds, against in ((200, 2, 2, False), (200, 2, 2, True), (400, 0.5, 3, False)):
        latencies = ("--latency", bot_seconds, "--judge-latency", judge_seconds)
        with tempfile.TemporaryDirectory() as folder, fake_endpoint(*latencies) as url:
            turnscore, lines = Command(Path(folder)), (f"q{n},a [ref:{n:08x}],{START:%F}\n" for n in range(5000))
            Path(folder, "log.csv").write_text("question,reply,time\n" + "".join(lines))
            turnscore("logs", "import", "log.csv", "--bot", "Bot")
            flags = (
                "--log",
                "Bot",
                "--bot-url",
                url,
                "--bot-model",
                "bot",
                "--judge-url",
                url,
                "--judge-model",
                "judge",
            )
            if against:  # a first forecast saves the bot
                turnscore("forecast", *flags, "--bot-name", "Old", "--bot-prompt", "Old", "--sample", 1)
            urllib.request.urlopen(url.replace("/v1", "/stats?reset")).close()
            began = time.perf_counter()
            turnscore.start("forecast", *flags, "--sample", sample, *("--against", "Old") * against).communicate()
            seconds, stats = (
                time.perf_counter() - began,
                json.load(urllib.request.urlopen(url.replace("/v1", "/stats"))),
            )
        verdicts = sample * (1 if against else 2)
        floor = max(-(-sample // 16) * bot_seconds + judge_seconds, -(-verdicts // 64) * judge_seconds)
        print(f"{sample}, against {against}: {seconds:.1f} s, {seconds / floor:.2f} of the floor; {stats}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("coverage", "alarms", "speed"))
    parser.add_argument("files", nargs="*", type=Path)
    options = parser.parse_args()
    {"coverage": coverage, "alarms": alarms, "speed": speed}[options.what](options.files)
