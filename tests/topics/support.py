"""Traffic whose questions name their topic, and a model that reads that name."""

import json
from collections import Counter

from msgspec.structs import replace

from tests.logs.support import traffic
from turnscore.core.actions.topics import find_topics
from turnscore.core.tasks.choosing import JudgeChoice
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.logs import LogTurn


def asking(subject, number, good, bad=0, **fields):
    """A day's conversations, each worded differently."""

    def reworded(talk):
        return replace(talk, turns=(LogTurn(replace(talk.turns[0].said, question=f"{subject} or not, {talk.id}?")),))

    return list(map(reworded, traffic(number, good, bad, subject, **fields)))


def sorter(request):
    """Names each first word that three items have, except "Noise", and sorts by it."""
    items = request.data["items"]
    if "groups" in request.data:
        numbers = {text.split(":")[0]: int(n) for n, text in request.data["groups"].items()}
        return json.dumps({"sorted": {n: numbers.get(text.split()[0], 0) for n, text in items.items()}})
    words = Counter(text.split()[0] for text in items)
    named = [word for word, count in words.items() if count >= 3 and word != "Noise"]
    return json.dumps({"groups": [{"name": word, "description": f"About {word}."} for word in named]})


def model_at(server):
    return JudgeChoice(endpoint=Endpoint(url=server.url, model="sorter", retries=0))


def find(store, log, server, **options):
    """Runs it to its end, and gives its estimate."""
    planned, work = find_topics(store, log, judge=model_at(server), **options)
    assert work is None or work.finished.wait(120)
    return planned
