"""Seeded simulations behind docs/statistics.md: python benchmarks/statistics_check.py [nq301.csv]

Exits 1 if an interval covers the truth less than 93% of the time, or another target is missed.
"""

import argparse
import csv
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnscore.core.analysis.comparing.comparison import compare_results
from turnscore.core.analysis.figures import Rate
from turnscore.core.analysis.statistics.agreement import agreement
from turnscore.core.analysis.statistics.corrected import corrected_rate
from turnscore.core.analysis.statistics.intervals import Interval, clustered_interval, rate_interval
from turnscore.core.analysis.statistics.paired import mean_difference, paired_difference
from turnscore.core.store.score_pairs import SessionResult

SIZES = (30, 100, 1000)
RATES = (0.005, 0.02, 0.1, 0.5, 0.8, 0.95, 0.99)
RUNS = 2000
MIN_COVERAGE = 0.93
# A judge's chance of saying yes where people do, and where they do not.
JUDGES = ((1, 0), (0.98, 0.02), (0.85, 0.15), (0.99, 0.4), (0.6, 0.01), (0.5, 0.5))

Counts = tuple[int, ...]


class Result(NamedTuple):
    coverage: float
    width: float  # the mean, over that of the range holding 95% of the estimates


def measure(truth: float, runs: Sequence[tuple[float, Interval | None]]) -> Result:
    estimates, lows, highs = np.array([(estimate, i.low, i.high) for estimate, i in runs if i]).T
    covered = np.mean((lows <= truth + 1e-12) & (truth - 1e-12 <= highs))
    ideal = 2 * 1.96 * estimates.std()
    return Result(float(covered), float(np.mean(highs - lows) / ideal) if ideal > 1e-9 else np.inf)


def rows(draws: NDArray[np.int64]) -> list[Counts]:
    return [tuple(row) for row in draws.tolist()]


def session_rates(size: int, rng: np.random.Generator) -> Iterator[Result]:
    for rate in RATES:
        yield measure(rate, [(hits / size, rate_interval(hits, size)) for hits in rng.binomial(size, rate, RUNS)])


def reply_rates(size: int, rng: np.random.Generator) -> Iterator[Result]:
    """Sessions of 5 replies or of 1 to 40; replies correlate within one; long ones may miss three times as often."""
    lengths = np.arange(1, 41)
    even, uneven = 1.0 * (lengths == 5), lengths**-1.5 / np.sum(lengths**-1.5)
    shapes = ((even, 1), (uneven, 1), (uneven, 3))
    for rate, correlation, (shares, long_factor) in product(RATES, (0.02, 0.3, 0.9), shapes):
        rare = min(rate, 1 - rate) * np.where(lengths > 10, 1, 1 / long_factor)
        rates = rare if rate <= 0.5 else 1 - rare
        runs = []
        for _ in range(RUNS):
            replies = rng.choice(lengths, size, p=shares)
            mean, strength = rates[replies - 1], 1 / correlation - 1
            hits = rng.binomial(replies, rng.beta(mean * strength, (1 - mean) * strength))
            clusters = Counter(zip(hits.tolist(), replies.tolist(), strict=True))
            runs.append((hits.sum() / replies.sum(), clustered_interval((*key, n) for key, n in clusters.items())))
        yield measure(float(np.average(rates, weights=shares * lengths)), runs)


compare = cache(paired_difference)


def differences(size: int, rng: np.random.Generator) -> Iterator[Result]:
    for gain, loss in ((0.005, 0), (0.02, 0.02), (0.1, 0), (0.1, 0.05), (0.02, 0.2), (0.25, 0.25), (0.97, 0.01)):
        draws = rows(rng.multinomial(size, (gain, loss, 1 - gain - loss), RUNS))
        found = [compare(size, gained, lost) for gained, lost, _ in draws]
        yield measure(gain - loss, [(each.difference, each.interval) for each in found if each])


def kappas(size: int, rng: np.random.Generator) -> Iterator[Result]:
    """The judge copies people or else guesses, on even, skewed and two-score data; or it is only ever off by one."""
    margins = np.array([(1 / 3, 1 / 3, 1 / 3), (0.05, 0.1, 0.85), (0.45, 0, 0.55)])
    tables = [k * np.diag(m) + (1 - k) * np.outer(m, m) for k, m in product((0, 0.4, 0.8, 0.97), margins)]
    tables.append(np.array([(0.2, 0.05, 0), (0.05, 0.15, 0.1), (0, 0.05, 0.4)]))
    cells = list(product(range(3), range(3)))
    penalty = np.array([(judge - person) ** 2 for judge, person in cells])
    for table in tables:
        truth = 1 - penalty @ table.ravel() / (penalty @ np.outer(table.sum(1), table.sum(0)).ravel())
        draws = rows(rng.multinomial(size, table.ravel(), RUNS // 4))
        found = [agreement(Counter(dict(zip(cells, draw, strict=True))).elements()) for draw in draws]
        yield measure(truth, [(each.kappa, each.kappa_interval) for each in found if each.kappa is not None])


def audits(task: Counts, audited: int, runs: int, rng: np.random.Generator) -> tuple[Result, float]:
    """Audit a task, given as counts of (judge, person) = yes-yes, yes-no, no-yes, no-no. Also the error ratio."""
    total, truth = sum(task), (task[0] + task[2]) / sum(task)
    draws = rows(rng.multivariate_hypergeometric(task, audited, runs))
    cells = [(True, True), (True, False), (False, True), (False, False)]
    found = {
        draw: corrected_rate(task[0] + task[1], total, Counter(dict(zip(cells, draw, strict=True))).elements())
        for draw in set(draws)
    }
    estimates = [(each.rate, each.interval) for draw in draws if (each := found[draw])]
    alone = sum(((draw[0] + draw[2]) / audited - truth) ** 2 for draw in draws)
    corrected = sum((rate - truth) ** 2 for rate, _ in estimates)
    return measure(truth, estimates), alone / corrected if corrected else np.inf


def corrected_rates(size: int, rng: np.random.Generator) -> Iterator[Result]:
    audit_sizes = [audited for audited in (5, 10, 25, 50, 90, 300) if audited < size]
    for rate, (right, wrong), audited in product(RATES, JUDGES, audit_sizes):
        shares = (rate * right, (1 - rate) * wrong, rate * (1 - right), (1 - rate) * (1 - wrong))
        yield audits(tuple(rng.multinomial(size, shares).tolist()), audited, RUNS, rng)[0]


def tries_of(size: int, tries: int, rate: float, correlation: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """How many tries of each case are hits. A correlation near 1 is a bot that always answers a case alike."""
    strength = 1 / correlation - 1
    return rng.binomial(tries, rng.beta(rate * strength, (1 - rate) * strength, size))


def repeated_rates(size: int, rng: np.random.Generator) -> Iterator[Result]:
    for rate, correlation, tries in product(RATES, (0.02, 0.5, 0.98), (2, 4, 10)):
        runs = [Counter(tries_of(size, tries, rate, correlation, rng).tolist()) for _ in range(RUNS)]
        rates = [Rate(tuple((hits, tries, cases) for hits, cases in run.items())) for run in runs]
        yield measure(rate, [(each.value or 0, each.interval) for each in rates])


def repeated_differences(size: int, rng: np.random.Generator) -> Iterator[Result]:
    """Four tries a side. A share of the cases breaks in B, wholly or in half of its tries."""
    for correlation, broken, kept in product((0.02, 0.5, 0.98), (0, 0.03, 0.2), (0, 0.5)):
        found, strength = [], 1 / correlation - 1
        for _ in range(RUNS // 4):
            ease = rng.beta(0.7 * strength, 0.3 * strength, size)
            later = np.where(rng.random(size) < broken, ease * kept, ease)
            found.append(mean_difference(((rng.binomial(4, later) - rng.binomial(4, ease)) / 4).tolist()))
        yield measure(-0.7 * broken * (1 - kept), [(each.difference, each.interval) for each in found if each])


def false_alarms(size: int, tries: int, rng: np.random.Generator) -> float:
    """The worst share of comparisons that call two runs of one bot different, by the verdict on both rates."""

    def run(chances: NDArray[np.float64]) -> list[SessionResult]:
        scores = (rng.random((size, tries, 1)) > chances.cumsum(1)[:, None, :2]).sum(2).tolist()
        return [
            SessionResult(str(case), case, "", score, [], False, attempt)
            for case, own in enumerate(scores)
            for attempt, score in enumerate(own, 1)
        ]

    shares = []
    # How cases spread their chances over 0, 1 and 2: steady ones, noisy ones, few 1s, and mostly 1s.
    for spread in ((0.05, 0.05, 0.2), (2, 2, 2), (1, 0.01, 2), (1, 6, 1)):
        bots = (rng.dirichlet(spread, size) for _ in range(RUNS))
        shares.append(sum(compare_results(run(bot), run(bot)).tested != "unclear" for bot in bots) / RUNS)
    return max(shares)


def check_nq301(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", newline="") as file:
        pairs = [(int(row["gpt4_score"]), int(row["score"])) for row in csv.DictReader(file)]
    found = agreement(pairs)
    print(f"nq301: {found.count} rows, share {found.share:.3f}, kappa {found.kappa:.3f}, {found.kappa_interval}")
    task = tuple(pairs.count(cell) for cell in product((2, 0), (2, 0)))
    result, ratio = audits(task, 50, 100_000, np.random.default_rng(0))
    print(f"nq301, 50 audits: {ratio:.2f} times less squared error, coverage {result.coverage:.1%}, ", end="")
    print(f"width {result.width:.2f}")
    matches = f"{found.share:.3f} {found.kappa:.3f}" == "0.849 0.696"
    return matches and ratio >= 1.8 and result.coverage >= MIN_COVERAGE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nq301", nargs="?", type=Path, help="a CSV with the columns score and gpt4_score")
    parser.add_argument("--only", default="", help="the simulations with this in their names")
    options = parser.parse_args()
    path = options.nq301
    intervals = session_rates, reply_rates, repeated_rates, differences, repeated_differences, kappas, corrected_rates
    chosen = [simulate for simulate in intervals if options.only in simulate.__name__]
    met = [check_nq301(path)] if path else []
    print("| Interval | Sessions | Settings | Lowest coverage | Median coverage | Median width | Least width |")
    for simulate, size in product(chosen, SIZES):
        coverage, width = np.array(list(simulate(size, np.random.default_rng(size)))).T
        figures = f"{coverage.min():.1%} | {np.median(coverage):.1%} | {np.median(width):.2f} | {width.min():.2f}"
        print(f"| {simulate.__name__} | {size} | {len(coverage)} | {figures} |", flush=True)
        met.append(coverage.min() >= MIN_COVERAGE)
    for size, tries in ((30, 1), (100, 1), (1000, 1), (30, 4), (100, 4)) if options.only in "false_alarms" else ():
        chance = false_alarms(size, tries, np.random.default_rng(size))
        print(f"Two runs of one bot, {size} cases × {tries}: called different at most {chance:.1%}", flush=True)
        met.append(chance <= 0.05)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
