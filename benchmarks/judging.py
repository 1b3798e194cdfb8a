"""How often scores, `grounded` and causes agree with labels.

    python -m benchmarks.judging scores FILE.csv      question, ground_truth, historical_reply, score
    python -m benchmarks.judging grounded FILE.csv    question, passages, historical_reply, supported
    python -m benchmarks.judging causes FILE.csv      question, ground_truth, passages

With --url and --model a model judges, by the starter rule "Knowledge Q&A". Its key is read from OPENAI_API_KEY.
"""

import argparse
import csv
import os
import random
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.key_content import Row, agreement
from turnscore.core.judging.judges import Judge, score
from turnscore.core.judging.key_content import KeyContentJudge
from turnscore.core.judging.model_judge import ModelJudge
from turnscore.core.paths import DATA
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.evidence import Evidence, Passage
from turnscore.core.values.scores import Criteria, Grade
from turnscore.core.values.sessions import Transcript, Turn


def labelled(what: str, rows: list[Row]) -> list[tuple[Turn, bool]]:
    if what == "scores":
        return [(Turn(r["question"], r["historical_reply"], r["ground_truth"]), int(r["score"]) > 0) for r in rows]
    evidence = [Evidence((Passage(row["passages"]),)) for row in rows]
    if what == "grounded":
        return [
            (Turn(r["question"], r["historical_reply"], evidence=own, checks=("grounded",)), r["supported"] == "1")
            for r, own in zip(rows, evidence, strict=True)
        ]
    # Every reply is empty, and every second row gets the passage of the nearest row before it that has another.
    others = [next(it for it in (evidence[n:] + evidence[:n])[::-1] if it != own) for n, own in enumerate(evidence)]
    return [
        (Turn(row["question"], "", row["ground_truth"], evidence=(others if n % 2 else evidence)[n]), n % 2 == 0)
        for n, row in enumerate(rows)
    ]


def says_yes(what: str, grade: Grade) -> bool:
    if what == "scores":
        return bool(grade.score)
    return grade.checks[0].passed if what == "grounded" else grade.cause == "answered_wrongly"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["scores", "grounded", "causes"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, help="a seeded sample of so many")
    parser.add_argument("--url")
    parser.add_argument("--model")
    parser.add_argument("--concurrency", type=int, default=8)
    parser.add_argument("--timeout", type=float, default=120)
    options = parser.parse_args()
    with options.file.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    cases = labelled(options.what, random.Random(0).sample(rows, options.rows) if options.rows else rows)
    judge: Judge = KeyContentJudge()
    if options.url:
        endpoint = Endpoint(url=options.url, model=options.model, timeout=options.timeout)
        judge = ModelJudge(Target(endpoint, os.environ.get("OPENAI_API_KEY", "")))
    rules = tomllib.loads((DATA / "rules.toml").read_text("utf-8"))["rules"]
    rule = next(Criteria(r["usable"], r["basic"], r["unusable"]) for r in rules if r["name"] == "Knowledge Q&A")
    with ThreadPoolExecutor(options.concurrency) as pool:
        verdicts = pool.map(lambda case: score(judge, rule, Transcript(case[:1]), threading.Event()), cases)
        pairs = [
            (says_yes(options.what, verdict.replies[0]), label)
            for verdict, (_, label) in zip(verdicts, cases, strict=True)
            if not verdict.failure
        ]
    judged, labels = map(list, zip(*pairs, strict=True))
    print(f"{len(pairs)} of {len(cases)} rows judged  {agreement(judged, labels)}")
    for label in (True, False):
        print(f"  labelled {'yes' if label else 'no'}: {pairs.count((label, label))} of {labels.count(label)} agree")


if __name__ == "__main__":
    main()
