"""How often nightly runs of an unchanged bot raise an alert in a month: python -m benchmarks.false_alarms"""

import random
from itertools import pairwise

from turnscore.core.analysis.comparing.comparison import compare_results
from turnscore.core.analysis.comparing.paired_change import paired_change
from turnscore.core.schedules.alerts import fall_in
from turnscore.core.store.score_pairs import SessionResult


def months_with_a_false_alarm(months, cases, seed=0):
    """Of nightly runs on a bot whose every case has its own chances of a 0, 1 and 2."""
    pick, alarms = random.Random(seed), 0
    for _ in range(months):
        chances = [[pick.random() for _ in range(3)] for _ in range(cases)]
        runs = [
            [
                SessionResult(str(n), n, str(n), pick.choices(range(3), each)[0], [], False)
                for n, each in enumerate(chances)
            ]
            for _ in range(32)
        ]
        alarms += any(fall_in(paired_change(compare_results(*pair)), 31) for pair in pairwise(runs))
    return alarms / months


if __name__ == "__main__":
    for cases in (30, 100, 300):
        print(f"{cases} cases: {months_with_a_false_alarm(400, cases):.1%} of 400 months")
