"""What holds a run back: the two limits of concurrency, refusals, and the spending cap."""

import threading
from itertools import count

import pytest
from msgspec.structs import replace

from tests.support import (
    Response,
    endpoint_flags,
    error,
    make_task,
    run_task,
    scoring_of,
    scripts,
    sessions_of,
    tagged,
    until,
)
from turnscore.core.actions.specs import plan_of, spec_of
from turnscore.core.store.endpoints import publish
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks import control, runner
from turnscore.core.tasks.planning import create_task
from turnscore.core.values.endpoints import Endpoint, Price
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import calls_at_once
from turnscore.core.values.records import KEY_CONTENT_JUDGE

A_CALL_COSTS_1 = {"price": Price(50_000, 100_000)}  # each is of 10 tokens in and 5 out


@pytest.mark.parametrize(
    ("saved", "concurrency", "own", "limit"),
    [
        (None, None, None, 64),
        (None, 8, None, 8),
        (2, None, None, 2),
        (2, 8, None, 2),
        (100, None, None, 100),
        (2, 8, 30, 30),
    ],
)
def test_the_judges_limit(saved, concurrency, own, limit):
    assert calls_at_once(replace(KEY_CONTENT_JUDGE, endpoint=Endpoint(concurrency=saved)), concurrency, own) == limit


@pytest.mark.parametrize(("own", "rescore"), [(None, False), (64, False), (64, True)])
def test_lowering_the_saved_judges_limit_holds_for_a_task_that_goes_on(store, serve, own, rescore):
    def limit():
        task = get_task(store, 1)
        return calls_at_once(scoring_of(store, 1).judge, task.concurrency, task.judge_concurrency)

    run_task(store, make_task(store, scripts(1), serve().url, judge_concurrency=own))
    before = scoring_of(store, 1)
    saved = publish(store, before.judge.endpoint_id, endpoint=replace(before.judge.endpoint, concurrency=2, retries=9))
    plan = plan_of(store, spec_of(store, get_task(store, 1)))
    assert calls_at_once(plan.judge, plan.concurrency, plan.judge_concurrency) == 2
    (control.rescore(store, 1, before.rule, saved) if rescore else control.resume(store, 1)).finished.wait()
    assert (limit(), scoring_of(store, 1).judge.number) == (2, 1 + rescore)
    for limits in ({"judge_concurrency": 5}, None):
        control.resume(store, 1, limits=limits).finished.wait()
        assert limit() == 5


def test_a_slow_judge_holds_its_own_places_and_only_a_bounded_backlog(store, serve, monkeypatch):
    monkeypatch.setattr(runner, "BACKLOG", 7)
    gate = threading.Event()
    server = serve(lambda request: (request.model == "bot" or gate.wait(60)) and tagged(request))
    task_id = make_task(store, scripts(20), server.url, concurrency=1, judge_concurrency=5)
    work = control.start(store, task_id)
    until(
        lambda: len(server.calls("judge")) == 5 and sum(bool(s.transcript) for s in sessions_of(store, task_id)) >= 12
    )
    assert (len(server.calls("bot")), len(server.calls("judge"))) == (12, 5)
    gate.set()
    work.finished.wait()
    assert {session.state for session in sessions_of(store, task_id)} == {"scored"}


@pytest.mark.parametrize(
    ("party", "status", "first"),
    [("bot", 403, [200] * 5), ("judge", 403, [200] * 5), ("bot", 404, [400]), ("bot", 400, []), ("judge", 404, [200])],
)
def test_a_refusal_that_every_session_meets_stops_the_task(store, serve, party, status, first):
    numbers = count()

    def handler(request):
        if request.model != party or ((n := next(numbers)) < len(first) and first[n] == 200):
            return tagged(request)
        return error(first[n], "An odd question") if n < len(first) else error(status, f"No more (request a{n}f)")

    server = serve(handler)
    task_id = make_task(store, scripts(60), server.url, concurrency=2)
    run_task(store, task_id)
    task = get_task(store, task_id)
    assert (task.status, task.failure.party, "No more" in task.failure.detail) == ("failed", party, True)
    assert len(server.calls(party)) <= len(first) + 14


def test_quick_refusals_wait_for_the_slow_answers_beside_them(store, serve):
    def handler(request):
        if request.last != "question 0.0":
            return error(400, "Filtered")
        until(lambda: sum(session.state == "failed" for session in sessions_of(store, 1)) == 11)
        return "A reply"

    run_task(store, make_task(store, scripts(12), serve(handler).url, judge=False))
    assert get_task(store, 1).status == "done"


@pytest.mark.slow
def test_the_cap_stops_a_task_and_a_higher_one_lets_it_finish(store, serve, command, tmp_path):
    server = serve()
    (tmp_path / "set.csv").write_text("question\n" + "".join(f"Question {n}\n" for n in range(20)))
    flags = ("set.csv", *endpoint_flags(server.url), "--judge-price", "50000,100000")
    capped = command("run", *flags, "--max-cost", 5.5, exits=1)
    assert "judge unknown" in command.notes
    assert (capped["status"], capped["cost"]["judge"], "spending cap" in capped["error"]) == ("stopped", 6, True)
    assert command("resume", exits=1)["cost"]["judge"] == 6
    assert command("resume", "--max-cost", 20)["cost"]["judge"] == 20
    assert len(server.requests) == 40
    command("run", *flags, "--repeats", 2)
    assert "Estimated cost: bot unknown, judge 40.00" in command.notes


def test_the_cap_counts_the_bot_too(store, serve):
    server = serve()
    run_task(store, make_task(store, scripts(30), server.url, limits=A_CALL_COSTS_1, max_cost=10))
    assert (get_task(store, 1).failure.cause, 10 <= len(server.requests) <= 11) == (Cause.SPENDING_CAP, True)


def test_the_cap_does_not_hold_back_a_judge_that_costs_nothing(store, serve):
    server = serve()
    task_id = make_task(store, scripts(30), server.url, judge=False, limits=A_CALL_COSTS_1, max_cost=9.5)
    states = [session.state for session in run_task(store, task_id)]
    assert (states.count("to_play"), states.count("to_score"), len(server.requests)) == (20, 0, 10)


def test_a_cap_does_not_slow_a_run_whose_verdicts_are_all_reused(store, serve):
    server, together = serve(), threading.Barrier(4)
    run_task(store, make_task(store, scripts(4), server.url))
    judge = scoring_of(store, 1).judge
    priced = replace(judge, endpoint=replace(judge.endpoint, **A_CALL_COSTS_1))
    server.handler = lambda request: together.wait(30) >= 0 and tagged(request)
    plan = replace(plan_of(store, spec_of(store, get_task(store, 1))), judge=priced, max_cost=1)
    assert all(session.verdict.reused for session in run_task(store, create_task(store, plan)))


def test_a_cap_is_never_kept_blindly(store, serve):
    server = serve(lambda request: Response(200, {"choices": [{"message": {"content": "Hi"}}]}))
    with pytest.raises(UserError, match="needs the price of “judge”"):
        make_task(store, scripts(1), server.url, max_cost=1)
    task_id = make_task(store, scripts(5), server.url, judge=False, limits=A_CALL_COSTS_1, max_cost=1)
    run_task(store, task_id)
    assert ("no token counts" in get_task(store, task_id).failure.detail, len(server.requests)) == (True, 1)
