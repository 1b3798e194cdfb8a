"""How often an unchanged bot fails the baseline gate by luck: python -m benchmarks.baseline_gate"""

import numpy as np

from turnscore.core.analysis.comparing.comparison import compare_results
from turnscore.core.analysis.comparing.paired_change import paired_change
from turnscore.core.store.score_pairs import SessionResult

RUNS = 1000
# How cases spread their chances over 0, 1 and 2: steady ones, noisy ones, and coin tosses with few 1s.
BOTS = {"steady": (0.05, 0.05, 0.2), "noisy": (2, 2, 2), "coins": (20, 0.01, 20)}


def false_alarms(spread, cases, tries):
    rng = np.random.default_rng(0)

    def play(chances):
        scores = (rng.random((tries, cases, 1)) > chances.cumsum(1)[:, :2]).sum(2).tolist()
        return [
            SessionResult(str(case), case, "", score, [], False, attempt)
            for attempt, row in enumerate(scores, 1)
            for case, score in enumerate(row)
        ]

    bots = (rng.dirichlet(spread, cases) for _ in range(RUNS))
    return sum(paired_change(compare_results(play(bot), play(bot))).needs_attention for bot in bots) / RUNS


if __name__ == "__main__":
    for cases, tries in ((10, 5), (10, 10), (30, 5), (100, 5), (100, 10)):
        shares = (f"{name} {false_alarms(spread, cases, tries):.1%}" for name, spread in BOTS.items())
        print(f"{cases} cases, {tries} tries: {', '.join(shares)}", flush=True)
