"""Prose stops no task by itself, and only what a server refuses is left out."""

import pytest

from tests.calls.test_calls import ask
from tests.support import Response, error, make_task, run_task, scoring_of, scripts, tagged
from turnscore.core.judging.prompt import read_grade
from turnscore.core.store.tallies import MOST_FAILURE_KINDS, failure_counts
from turnscore.core.store.tasks import get_task
from turnscore.core.values.failures import Cause


def refusing(party, response, *questions):
    def handler(request):
        refused = request.model == party and any(each in request.last for each in questions)
        return response if refused else tagged(request)

    return handler


@pytest.mark.parametrize(
    ("party", "response", "cause"),
    [
        ("bot", error(400, "transfer failed: insufficient funds"), Cause.REJECTED),
        ("bot", Response(422, {"error": {"code": "insufficient_balance", "message": "余额不足"}}), Cause.REJECTED),
        ("bot", error(400, "Phone model X9 not found"), Cause.MODEL),
        ("judge", error(400, "Insufficient balance"), Cause.QUOTA),
    ],
)
def test_prose_about_one_session_costs_that_session_alone(store, serve, party, response, cause):
    server = serve(refusing(party, response, "question 0.0"))
    first, *others = run_task(store, make_task(store, scripts(3), server.url, concurrency=1))
    assert (first.failure.cause, [each.state for each in others]) == (cause, ["scored"] * 2)
    assert get_task(store, 1).status == "done"


@pytest.mark.parametrize(
    ("response", "cases", "calls"),
    [
        (error(400, "You have reached your specified API usage limits."), 2, 2),
        (error(400, "You have reached your specified API usage limits."), 15, 10),
        (error(402, "Insufficient Balance"), 15, 1),
        (Response(400, {"error": {"code": "insufficient_quota"}}), 15, 1),
    ],
)
def test_a_status_or_a_code_stops_a_task_at_once_and_prose_when_all_get_it(store, serve, response, cases, calls):
    server = serve(refusing("judge", response, "question"))
    run_task(store, make_task(store, scripts(cases), server.url, concurrency=1))
    task = get_task(store, 1)
    assert (task.status, task.failure.cause, len(server.calls("judge"))) == ("failed", Cause.QUOTA, calls)


@pytest.mark.parametrize("words", ["Bad request", "Invalid input: {'response_format': …, 'temperature': 0}"])
@pytest.mark.parametrize("refused", [{"response_format"}, {"temperature"}, {"response_format", "temperature"}])
def test_only_what_is_refused_is_left_out(serve, refused, words):
    server = serve(lambda request: error(400, words) if refused & request.body.keys() else '{"a": 1}')
    assert ask(server.url) == {"a": 1}
    server.requests.clear()
    assert ask(server.url) == {"a": 1}
    (request,) = server.requests
    assert {"response_format", "temperature"} - request.body.keys() == refused


@pytest.mark.parametrize(("written", "score"), [("2分", 2), ("1 分", 1), ("0/2分", 0), ("2 points", 2)])
def test_a_score_may_have_its_unit(written, score):
    assert read_grade({"score": written}).score == score


def test_failures_are_counted_under_their_own_words(store, serve):
    words = iter(["No order 1", "Locked", "No order 22", "Locked", "No order a3"])
    server = serve(lambda request: error(400, next(words)))
    run_task(store, make_task(store, scripts(5), server.url, concurrency=1))
    counts = [(failure.detail, count) for failure, count in failure_counts(store, scoring_of(store, 1))]
    assert counts == [("HTTP 400: No order 1", 3), ("HTTP 400: Locked", 2)]

    words = iter("abcdefghijkl")
    run_task(store, make_task(store, scripts(12), server.url))
    *shown, (rest, count) = failure_counts(store, scoring_of(store, 2))
    assert (len(shown), rest.detail, count) == (MOST_FAILURE_KINDS, "", 2)
