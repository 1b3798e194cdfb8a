"""Topics: a model's agreement with people's labels, and the marks' power and false alarms.

python -m benchmarks.topics agreement FILE.csv URL MODEL     its columns: question, intent and perhaps session_id
python -m benchmarks.topics marks
python -m benchmarks.topics blame
"""

import csv
import os
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from math import comb
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.logs.support import conversation, day, log_with, score, stored, traffic
from turnscore.core.actions.topics import find_topics
from turnscore.core.endpoints.keys import Keys
from turnscore.core.logs.drivers import drivers_of
from turnscore.core.store.database import Store
from turnscore.core.store.topics import TopicCount
from turnscore.core.tasks.choosing import JudgeChoice
from turnscore.core.topics.finding import latest_run
from turnscore.core.topics.growth import marks_of
from turnscore.core.topics.ranking import rank
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.logs import Selection
from turnscore.core.workspace import open_store

SHARES = 1 / np.arange(1, 26) / sum(1 / np.arange(1, 26))  # of 25 topics, a few common and many rare
PLANTED = 0.05


@contextmanager
def scratch_store() -> Iterator[Store]:
    with TemporaryDirectory() as folder, closing(open_store(Path(folder))) as store:
        yield store


def adjusted_rand_index(pairs: Sequence[tuple[Hashable, Hashable]]) -> float:
    def together(groups: Iterable[Hashable]) -> int:
        return sum(comb(size, 2) for size in Counter(groups).values())

    left, right = (together(side) for side in zip(*pairs, strict=True))
    by_chance = left * right / comb(len(pairs), 2)
    return (together(pairs) - by_chance) / ((left + right) / 2 - by_chance)


def agreement(file: str, url: str, model: str) -> None:
    """The model sorts every conversation, and never sees an intent. Those that have one are compared."""
    talks, intents = defaultdict(list), {}
    with Path(file).open(encoding="utf-8") as lines:
        for number, row in enumerate(csv.DictReader(lines)):
            name = row.get("session_id", str(number))
            talks[name].append((row["question"], "…"))
            intents[name] = row.get("intent")
    with scratch_store() as store:
        log = log_with(store, [conversation(name, *turns) for name, turns in talks.items()])
        judge = JudgeChoice(endpoint=Endpoint(url=url, model=model, timeout=3_600))
        _, work = find_topics(store, log, judge=judge, keys=Keys(judge=os.environ.get("TURNSCORE_JUDGE_KEY", "")))
        work.finished.wait()
        topics, (run, _) = {each.id: each.fields.get("topic") for each in stored(store, log)}, latest_run(store, log)
    for name, topic in sorted(topics.items(), key=lambda item: str(item[1])):
        print(topic, intents[name], talks[name][0][0], sep="\t", file=sys.stderr)
    print(f"{run.status}: {len(topics)} conversations, {len(set(topics.values()) - {None})} topics, {run.calls} calls")
    if pairs := [(intent, topics[name]) for name, intent in intents.items() if intent]:
        print(f"Adjusted Rand index on the {len(pairs)} with an intent: {adjusted_rand_index(pairs):.3f}")


def marks(weeks: int = 2_000) -> dict[str, float]:
    """How often a planted topic is marked as new, and how often steady traffic marks any, with 1,000 sorted a week."""
    chance = np.random.default_rng(1)

    def sample(shares: np.ndarray, a_day: int, days: int, weights: Sequence[int]) -> list[TopicCount]:
        drawn = chance.multinomial(a_day * days // len(weights), shares, len(weights))
        return [
            TopicCount(day(0), str(topic), "model", weight, int(count))
            for weight, counts in zip(weights, drawn, strict=True)
            for topic, count in enumerate(counts)
            if count
        ]

    found = {}
    with_new = np.append(SHARES * (1 - PLANTED), PLANTED)
    for days, weights in (("even days", [1]), ("unequal days", [1, 3, 10])):
        for earlier in (20, 143):
            name, new, alarms = f"{days}, {earlier} sorted on each day before", 0, 0
            for _ in range(weeks):
                before = sample(SHARES, earlier, 28, weights)
                new += marks_of(before, sample(with_new, 143, 7, weights)).get(str(len(SHARES))) == "new"
                alarms += bool(marks_of(before, sample(SHARES, 143, 7, weights)))
            found |= {f"planted, {name}": new / weeks, f"steady, {name}": alarms / weeks}
    return found


def blame(runs: int = 20) -> None:
    """Two weeks of 1,000 on a real store. The bot is usable in 80%, and in 10% of the planted topic, all in Chinese."""
    chance, marked, blamed = random.Random(1), 0, 0
    for _ in range(runs):
        talks = []
        for number in range(2_000):
            is_new = number >= 1_000 and chance.random() < PLANTED
            topic = "planted" if is_new else str(chance.choices(range(len(SHARES)), SHARES)[0])
            good, language = (
                chance.random() < (0.1 if is_new else 0.8),
                "zh" if is_new or chance.random() < 0.2 else "en",
            )
            talks += traffic(number * 14 // 2_000, good, not good, str(number), topic=topic, language=language)
        with scratch_store() as store:
            score(store, log := log_with(store, talks))
            marked += any((each.name, each.mark) == ("planted", "new") for each in rank(store, log).topics)
            drivers = drivers_of(store, log, Selection(day(0), day(6)), Selection(day(7), day(13)))
            blamed += [each.name for each in drivers[:1]] == ["topic=planted"]
    print(f"Of {runs} runs, marked as new in {marked}, and first in what accounts for the change in {blamed}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["agreement", file, url, model]:
            agreement(file, url, model)
        case ["marks"]:
            for name, share in marks().items():
                print(f"{name:60}{share:.1%}")
        case ["blame"]:
            blame()
        case _:
            sys.exit(__doc__)
