"""How often the key-content judge passes a wrong reply that looks like a right one, and fails a right one.

    python -m benchmarks.near_misses CMRC.csv EVOUNA.csv

The first file has the columns question, ground_truth and passages. The second has question, ground_truth,
historical_reply and people's score. A score of 1 counts as a pass.
"""

import csv
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from turnscore.core.judging.key_content import coverage
from turnscore.core.values.scores import Thresholds

Row = dict[str, str]
Example = tuple[str, Row, str]  # its kind, the question's row, and a reply


def from_passages(rows: list[Row], draw: random.Random) -> Iterator[Example]:
    for row in rows:
        answer, passage = row["ground_truth"].strip("。"), row["passages"]
        sentences = re.findall(r"[^。！？]+[。！？]?", passage)
        if not (right := next((each for each in sentences if answer in each), None)):
            continue  # the answer runs over several sentences
        others = [each for each in sentences if answer not in each]
        yield "right: the answer's sentence", row, right
        yield "wrong: the answer swapped", row, right.replace(answer, another_answer(rows, row, draw))
        yield from (("wrong: another sentence", row, each) for each in others)
        if others:
            nearest = max(others, key=lambda each: len(set(each) & set(row["question"])))
            yield "wrong: the sentence most like the question", row, nearest


def from_replies(rows: list[Row], draw: random.Random) -> Iterator[Example]:
    for row in rows:
        reply, answer = row["historical_reply"], row["ground_truth"]
        yield f"{'right' if int(row['score']) else 'wrong'}: by people's verdict", row, reply
        # Only where one answer is expected, since a reply may hold a second of several.
        stated = re.compile(rf"\b{re.escape(answer)}\b", re.IGNORECASE)
        right = next((each for each in re.split(r"(?<=[a-z]{2}\.)\s", reply) if stated.search(each)), None)
        if int(row["score"]) and right:
            other, (*start, _) = another_answer(rows, row, draw), answer.split()
            yield "wrong: the answer swapped", row, other.join(stated.split(right))
            if start:
                yield (
                    "wrong: its last word swapped",
                    row,
                    " ".join([*start, other.split()[-1]]).join(stated.split(right)),
                )


def another_answer(rows: list[Row], row: Row, draw: random.Random) -> str:
    other = draw.choice([each for each in rows if each["question"] != row["question"]])
    return other["ground_truth"].split(" | ")[0].strip("。")


def examples_of(path: Path) -> Iterator[Example]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return (from_passages if "passages" in rows[0] else from_replies)(rows, random.Random(0))


def report(path: Path) -> None:
    mistakes: dict[str, list[bool]] = {}
    for kind, row, reply in examples_of(path):
        passed = coverage(row["question"], row["ground_truth"], reply) >= Thresholds().basic
        mistakes.setdefault(kind, []).append(passed != kind.startswith("right"))
    print(path.name)
    for kind, each in sorted(mistakes.items()):
        verb = "fails" if kind.startswith("right") else "passes"
        print(f"  {kind:45}{verb} {sum(each)} of {len(each)} ({sum(each) / len(each):.1%})")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        report(Path(argument))
