import random

import pytest

from tests.support import error, make_task, run_task, scoring_of, serve_verdict
from turnscore.core.analysis.figures import figures_of
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Case, Marks, ScriptTurn


def handler(request):
    """Each question names the score of its reply, or how the session fails. A session scores as its last reply."""
    if request.model == "bot":
        return error(400, "no") if request.last == "fail" else request.last
    replies = [turn["bot"] for turn in request.data["conversation"]]
    return "?" if "unscored" in replies else serve_verdict(request, *map(int, replies))


def three(scores, flaky):
    steady = [score for score, unsteady in zip(scores, flaky, strict=True) if not unsteady]
    return (
        len(scores),
        sum(s >= 1 for s in steady) / len(steady),
        steady.count(2) / len(steady),
        sum(scores) / len(scores),
    )


@pytest.mark.parametrize("seed", range(3))
def test_figures_match_their_definitions(store, serve, seed):
    pick = random.Random(seed)
    plans = [
        pick.choices(["0", "1", "2", "fail", "unscored"], [4, 4, 4, 1, 1], k=pick.randint(1, 3)) for _ in range(50)
    ]
    cases = [Case(tuple(map(ScriptTurn, plan)), flaky=pick.random() < 0.2) for plan in plans]
    task_id = make_task(store, cases, serve(handler).url)
    run_task(store, task_id)
    kept, counted = [], []
    for number, (plan, case) in enumerate(zip(plans, cases, strict=True), 1):
        scores = None if {"fail", "unscored"} & set(plan) else list(map(int, plan))
        if pick.random() < 0.15:
            verify(store, task_id, number, Marks(), excluded=True)
            continue
        if "fail" not in plan and pick.random() < 0.3:
            scores = [pick.randrange(3) for _ in plan]
            verify(store, task_id, number, Marks(scores[-1], "", tuple(scores)))
        kept.append(plan)
        counted += [(scores, case.flaky)] * bool(scores)

    figures = figures_of(store, scoring_of(store, task_id))
    for quality, rows in (
        (figures.sessions, [(scores[-1], flaky) for scores, flaky in counted]),
        (figures.replies, [(score, flaky) for scores, flaky in counted for score in scores]),
    ):
        found = quality.scored, quality.usable.value, quality.high_usable.value, quality.mean
        assert found == pytest.approx(three(*zip(*rows, strict=True)))
    played = [plan for plan in kept if "fail" not in plan]
    assert figures.test_success_rate == len(played) / len(kept)
    assert figures.scoring_success_rate == sum("unscored" not in plan for plan in played) / len(played)
    assert (figures.missing, figures.excluded) == (len(kept) - len(counted), 50 - len(kept))


def test_a_rate_over_nothing_is_empty(store, serve):
    task_id = make_task(store, [Case((ScriptTurn("fail"),))], serve(handler).url)
    run_task(store, task_id)
    figures = figures_of(store, scoring_of(store, task_id))
    assert figures.sessions.usable.value is figures.replies.mean is figures.scoring_success_rate is None
    assert figures.test_success_rate == 0
