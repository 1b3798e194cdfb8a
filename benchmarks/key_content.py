"""How often the key-content judge agrees with labels, beside a substring check.

    python -m benchmarks.key_content FILE.csv...

A file has the columns question, ground_truth, historical_reply and score. A score of 1 or 2 counts as right.
"""

import csv
import sys
from pathlib import Path
from time import perf_counter
from zlib import crc32

from turnscore.core.judging.key_content import coverage
from turnscore.core.values.scores import Thresholds

Row = dict[str, str]


def substring(row: Row) -> bool:
    return any(answer.lower() in row["historical_reply"].lower() for answer in row["ground_truth"].split(" | "))


def key_content(row: Row) -> bool:
    return coverage(row["question"], row["ground_truth"], row["historical_reply"]) >= Thresholds().basic


def agreement(judged: list[bool], labels: list[bool]) -> str:
    accuracy = sum(a == b for a, b in zip(judged, labels, strict=True)) / len(labels)
    passed, right = sum(judged) / len(labels), sum(labels) / len(labels)
    chance = passed * right + (1 - passed) * (1 - right)
    kappa = f"{(accuracy - chance) / (1 - chance):.3f}" if chance < 1 else "-"
    return f"accuracy {accuracy:.3f}  kappa {kappa}"


def report(path: Path) -> None:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    # Split by question, so that a change tuned on half A can be checked on half B.
    halves = [[row for row in rows if crc32(row["question"].encode()) % 2 == side] for side in (0, 1)]
    print(path.name)
    for name, part in [("half A", halves[0]), ("half B", halves[1]), ("all", rows)]:
        for check in (substring, key_content) if part else ():
            started = perf_counter()
            judged = [check(row) for row in part]
            each = (perf_counter() - started) * 1000 / len(part)
            figures = agreement(judged, [int(row["score"]) >= 1 for row in part])
            print(f"  {name:7}{len(part):6} rows  {check.__name__:12}{figures}  {each:.2f} ms a reply")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        report(Path(argument))
