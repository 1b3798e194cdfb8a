"""Every billed call counts against the cap, at the right price."""

import threading
from collections import Counter

import pytest
from msgspec.structs import replace

from tests.support import Response, completion, error, make_task, run_task, scoring_of, scripts, tagged, until
from turnscore.core.calls.metering import read_usage
from turnscore.core.calls.settings import read_price
from turnscore.core.store.endpoints import save_draft
from turnscore.core.store.tasks import get_task
from turnscore.core.store.usage import usage_of
from turnscore.core.tasks import control
from turnscore.core.tasks.costs import Spending
from turnscore.core.values.endpoints import Price
from turnscore.core.values.failures import Cause
from turnscore.core.values.sessions import Usage

A_CALL_COSTS_1 = {"price": Price(50_000, 100_000)}  # each is of 10 tokens in and 5 out


def spent(store):
    return control.spent_of_cap(store, scoring_of(store, 1))


@pytest.mark.parametrize(
    ("told", "counts"),
    [
        ({"prompt_tokens": 9, "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 40}}, (9, 50)),
        ({"prompt_tokens": 9, "completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 40}}, (9, 45)),
        ({"prompt_tokens": 9, "completion_tokens": 50, "total_tokens": 99}, (9, 90)),
        ({"promptTokenCount": 9, "candidatesTokenCount": 50, "thoughtsTokenCount": 40}, (9, 90)),
        ({"prompt_tokens": 9, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 4}}, (9, 5, 4)),
        ({"prompt_tokens": 9, "completion_tokens": 5, "prompt_cache_hit_tokens": 4}, (9, 5, 4)),
        ({"input_tokens": 5, "output_tokens": 5, "cache_read_input_tokens": 4}, (9, 5, 4)),
        ({"prompt_tokens": 9, "completion_tokens": 5, "cache_read_input_tokens": 4}, (9, 5, 4)),
        ({"total_tokens": 9, "prompt_tokens_details": None}, ()),
    ],
)
def test_reasoning_and_cached_input_count_once(told, counts):
    assert read_usage(told) == Usage(1, *counts)


def test_cached_input_has_its_own_price_and_an_uncounted_call_the_mean():
    usage = Usage(2, 10**6, 10**6, 500_000)
    assert (read_price("2,8").of(usage), read_price("2,8,0").of(usage)) == (10, 9)
    assert read_price("2,8").of(usage + Usage(1, calls_uncounted=1)) == 15


def test_no_session_is_bought_while_the_cost_of_scoring_it_is_unknown(store, serve):
    task = get_task(store, make_task(store, scripts(1), serve().url))
    accounts = [(task.id, "bot"), (task.id, "judge")]
    spending = Spending(9, dict.fromkeys(accounts, A_CALL_COSTS_1["price"]), dict.fromkeys(accounts, Usage()))
    spending.add("bot", Usage(1, 10, 5), True, task)
    assert not spending.allows_more(["bot"], Counter(judge=1))
    spending.add("judge", Usage(1, 10, 5), True, task)
    assert spending.allows_more(["bot"], Counter(judge=1))


def test_a_slow_judge_gets_its_share_of_the_cap(store, serve):
    def handler(request):
        if request.model == "judge" and len(server.calls("judge")) == 1:
            threading.Event().wait(0.5)  # room for the bot to run ahead, as it must not
        return tagged(request)

    server = serve(handler)
    sessions = run_task(store, make_task(store, scripts(30), server.url, limits=A_CALL_COSTS_1, max_cost=10))
    assert Counter(session.state for session in sessions) == {"scored": 5, "to_play": 25}


@pytest.mark.parametrize("party", ["bot", "judge"])
def test_calls_that_are_tried_again_count(store, serve, monkeypatch, party):
    def handler(request):
        return (
            completion("Half", "error") if request.model == party and len(server.calls(party)) % 3 else tagged(request)
        )

    monkeypatch.setattr("turnscore.core.calls.retrying.FIRST_WAIT", 0)
    server, limits = serve(handler), A_CALL_COSTS_1 | {"retries": 6}
    run_task(store, make_task(store, scripts(9), server.url, limits=limits, max_cost=8, concurrency=1))
    assert get_task(store, 1).failure.cause is Cause.SPENDING_CAP
    assert spent(store) == len(server.requests) == 8


def test_a_reply_that_breaks_off_counts(store, serve):
    half = b'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n'
    server = serve(lambda request: Response(200, iter([half])))
    run_task(store, make_task(store, scripts(1), server.url, limits={"retries": 0}))
    assert usage_of(store, scoring_of(store, 1)) == (Usage(1, calls_uncounted=1), Usage())


def test_what_failed_sessions_cost_outlives_their_retry(store, serve):
    def handler(request):
        if request.model == "judge":
            return "No verdict"
        return error(400, "No") if request.last == "question 0.1" else "A reply"

    server = serve(handler)
    run_task(store, make_task(store, scripts(2, turns=2), server.url, limits=A_CALL_COSTS_1, max_cost=99))
    assert spent(store) == 6
    run_task(store, 1)
    assert spent(store) == 10


def test_a_session_that_is_stopped_halfway_counts(store, serve):
    server = serve(lambda request: until(lambda: control.work_on(store, 1).stop.is_set()) or "A reply")
    control.start(store, make_task(store, scripts(1, turns=2), server.url, limits=A_CALL_COSTS_1, max_cost=99))
    until(lambda: server.requests)
    control.stop(store, 1, wait=True)
    assert (len(server.requests), spent(store)) == (1, 1)


def test_a_resume_takes_a_corrected_price(store, serve, command):
    server = serve()
    run_task(store, make_task(store, scripts(9), server.url, limits=A_CALL_COSTS_1, max_cost=4, concurrency=1))
    judge = scoring_of(store, 1).judge
    save_draft(store, "judge", judge.endpoint_id, judge.name, replace(judge.endpoint, price=Price(0, 0)))
    assert command("resume", exits=1)["cost"] == {"bot": 4, "judge": 0}
    assert command("resume", "--bot-price", "5000,10000", "--judge-price", "5000,10000")["status"] == "done"
    assert command("resume")["cost"] == pytest.approx({"bot": 0.9, "judge": 0.9})


def test_a_judge_that_is_stopped_between_its_calls_counts(store, serve):
    def handler(request):
        return "A reply" if request.model == "bot" else until(lambda: control.work_on(store, 1).stop.is_set()) or "?"

    server = serve(handler)
    control.start(store, make_task(store, scripts(1), server.url, limits=A_CALL_COSTS_1, max_cost=99))
    until(lambda: server.calls("judge"))
    control.stop(store, 1, wait=True)
    assert (len(server.requests), spent(store)) == (2, 2)
