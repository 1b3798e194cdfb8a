"""Tasks whose scores a test dictates."""

import json

from tests.support import error, make_task, run_task
from turnscore.core.values.cases import Case, ScriptTurn


def scripted(scores):
    """A handler for a bot whose reply to "question N" earns `scores[N]`, and its judge. None is a failed call."""

    def handler(request):
        if request.model == "bot":
            score = scores[int(request.last.split()[1])]
            return error(400, "no") if score is None else f"worth {score} points"
        grade = {"reason": "As it says.", "score": int(request.last.split("worth ")[1][0])}
        return json.dumps({"turns": [{"turn": 1, **grade}], "session": grade})

    return handler


def cases(count):
    tags = ("refunds",), ("delivery",)
    return [Case((ScriptTurn(f"question {n}"),), session_id=f"s{n}", tags=tags[n % 2]) for n in range(count)]


def scored_tasks(store, serve, *score_lists):
    """A finished task for each list, all by one rule and judge. Returns their IDs."""
    server, task_ids = serve(), []
    for scores in score_lists:
        server.handler = scripted(scores)
        task_ids.append(make_task(store, cases(len(scores)), server.url, name=f"Bot {len(task_ids) + 1}"))
        run_task(store, task_ids[-1])
    return task_ids
