"""What the optimiser gains on answers that it never saw: a starter rule against the rule learned from it.

    python -m benchmarks.learning FILE URL MODEL [--rule NAME] [--verified 50] [--tested 300] [--seed 0]

FILE is FeedbackQA as JSON Lines, {"turns": [{"user", "bot", "label", "ratings", "reasons"}]}, or a CSV file with the
columns question, ground_truth, historical_reply and score. The key comes from TURNSCORE_JUDGE_KEY. No question is
both verified and tested. A verification's reason is those of the raters who gave the label.
"""

import csv
import json
import os
import random
import threading
import tomllib
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import to_builtins

from turnscore.core import paths
from turnscore.core.calls.model import Model
from turnscore.core.judging.judges import judge_at
from turnscore.core.learning.proof import Pair, difference_of, prove
from turnscore.core.learning.proposing import Lesson, Proposer
from turnscore.core.values.cases import Marks
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.optimisations import Example
from turnscore.core.values.scores import Criteria, Verdict
from turnscore.core.values.sessions import Transcript, Turn


def labelled(path: Path) -> Iterator[tuple[Turn, Marks]]:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            for row in csv.DictReader(file):
                yield Turn(row["question"], row["historical_reply"], row["ground_truth"]), Marks(int(row["score"]))
        else:
            for turn in (json.loads(line)["turns"][0] for line in file):
                raters = zip(turn["ratings"], turn["reasons"], strict=True)
                reason = " ".join(reason for rating, reason in raters if rating == turn["label"])
                yield Turn(turn["user"], turn["bot"]), Marks(turn["label"], reason)


def draw(path: Path, verified: int, tested: int, seed: int) -> tuple[list[Example], list[Example]]:
    """One answer each to `verified` questions, and `tested` answers to the other questions, all at random."""
    rows = enumerate(labelled(path))
    answers = [Example(0, n, turn.question or "", Transcript((turn,)), marks) for n, (turn, marks) in rows]
    random.Random(seed).shuffle(answers)
    taught = dict(list({each.case_key: each for each in answers}.items())[:verified])
    return list(taught.values()), [each for each in answers if each.case_key not in taught][:tested]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--rule", default="Knowledge Q&A", help="a starter rule")
    for flag, default in {"verified": 50, "tested": 300, "seed": 0, "concurrency": 8, "timeout": 120}.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    options = parser.parse_args()
    endpoint = Endpoint(url=options.url, model=options.model, timeout=options.timeout)
    target, stop = Target(endpoint, os.environ.get("TURNSCORE_JUDGE_KEY", "")), threading.Event()
    starters = {rule["name"]: rule for rule in tomllib.loads((paths.DATA / "rules.toml").read_text("utf-8"))["rules"]}
    starter = Criteria(*(starters[options.rule][name] for name in ("usable", "basic", "unusable")))
    verified, tested = draw(options.file, options.verified, options.tested, options.seed)

    def verdicts(criteria: Criteria, examples: Sequence[Example]) -> list[Verdict]:
        with ThreadPoolExecutor(options.concurrency) as pool:
            return list(pool.map(lambda each: judge_at(target).score(criteria, each.transcript, stop), examples))

    before = verdicts(starter, verified + tested)
    lessons = [Lesson(*pair) for pair in zip(verified, before, strict=False) if not pair[1].failure]
    proposal = Proposer(starter, endpoint.room).propose(Model(target, stop), lessons)
    print(json.dumps(to_builtins(proposal), ensure_ascii=False), flush=True)
    both = zip(tested, before[len(verified) :], verdicts(proposal.criteria, tested), strict=True)
    pairs = [Pair(each, old.session, new.session) for each, old, new in both if not (old.failure or new.failure)]

    proof = prove(pairs, len(tested))
    print(f"{proof.pairs} answers, {proof.unscored} unscored; fixed {proof.fixed}, broken {proof.broken}")
    print(difference_of(proof))
    print(f"people   usable {sum(pair.example.score > 0 for pair in pairs) / proof.pairs:.1%}")
    for name, agreed, matrix in (("starter", proof.old_agreed, proof.old), ("learned", proof.new_agreed, proof.new)):
        usable = 1 - sum(matrix[0]) / proof.pairs
        print(f"{name}  usable {usable:.1%}  equal {agreed / proof.pairs:.1%}  [judge][people] {matrix}")


if __name__ == "__main__":
    main()
