"""A new scoring stands only when it should, and never mixes two prompts' verdicts."""

import pytest
from msgspec.structs import replace

from tests.support import error, make_task, run_task, scoring_of, scripts, serve_verdict, sessions_of, tagged
from tests.tasks.simulating import cast
from turnscore.core.store.history import complete_scorings
from turnscore.core.store.tallies import costs_of
from turnscore.core.store.tasks import get_task, let_current_play, pending_rescore, scorings_of, update_scoring
from turnscore.core.tasks import control
from turnscore.core.values.cases import Case, Scenario
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import KEY_CONTENT_JUDGE

HARD = ("question 7.0", "question 8.0", "question 9.0")


def seventy_percent(request):
    hard = any(question in request.last for question in HARD)
    if request.model == "picky" and hard:
        return error(400, "Refused")
    return "A reply" if request.model == "bot" else serve_verdict(request, 0 if hard else 2)


@pytest.fixture
def server(store, serve, command):
    """Task 1 is 70% usable, and a re-score of it has lost the three hard sessions."""
    server = serve(seventy_percent)
    run_task(store, make_task(store, scripts(10), server.url))
    flags = ("--judge-url", server.url, "--judge-model", "picky", "--max-missing", 5)
    failed = command("rescore", 1, *flags, exits=1)
    assert (failed["status"], failed["judge"], failed["failed_gates"]) == ("failed", "picky", ["finished"])
    return server


def test_a_rescore_with_gaps_neither_replaces_nor_fails_the_task(store, server, command):
    assert "The re-score by picky" in command.notes
    assert "lacks 3 of the task's 10 scores" in command.notes
    (listed,) = command("tasks")
    assert (listed["status"], listed["usable_rate"]) == ("done", 0.7)
    assert complete_scorings(store) == [scoring_of(store, 1)]


def test_a_retry_asks_only_for_what_it_lacks_and_then_stands(store, server, command):
    server.handler, server.requests = lambda request: serve_verdict(request, 1), []
    assert command("resume", 1, "--concurrency", 100)["sessions"]["usable_rate"] == 1
    assert (get_task(store, 1).concurrency, get_task(store, 1).judge_concurrency) == (None, 100)
    assert [request.model for request in server.requests] == ["picky"] * 3
    assert (scoring_of(store, 1).judge.name, scoring_of(store, 1).failure) == ("picky", None)


def test_it_can_be_chosen_with_its_gaps(store, server, command):
    chosen = command("rescore", 1, "--accept", "--max-missing", 3)
    assert (chosen["status"], chosen["judge"], chosen["unscored"]) == ("done", "picky", 3)
    assert len(complete_scorings(store)) == 2


def test_it_can_be_discarded(store, server, command):
    assert command("rescore", 1, "--discard")["sessions"]["usable_rate"] == 0.7
    assert len(scorings_of(store, 1)) == 1
    assert "no unfinished re-score" in command("rescore", 1, "--discard", exits=2)["error"]


def test_a_wrong_key_fails_the_rescore_alone(store, serve):
    server = serve()
    run_task(store, task_id := make_task(store, scripts(2), server.url))
    before, server.handler = scoring_of(store, task_id), lambda request: error(401, "Who?")
    control.rescore(store, task_id, before.rule, before.judge).finished.wait()
    task = get_task(store, task_id)
    assert (task.status, task.failure, scoring_of(store, task_id)) == ("done", None, before)
    assert pending_rescore(store, task).failure.cause is Cause.KEY
    with pytest.raises(UserError, match="scored no session"):
        control.accept_rescore(store, task_id)


def test_a_failed_rescore_of_a_task_with_no_scores_speaks_of_no_earlier_figures(store, serve, command):
    server = serve(lambda request: "A reply" if request.model == "bot" else error(401, "Who?"))
    run_task(store, make_task(store, scripts(1), server.url))
    command("rescore", 1, exits=1)
    assert ("The re-score by judge" in command.notes, "earlier figures" in command.notes) == (True, False)


def test_the_key_content_judge_says_why_it_cannot_rescore_a_simulation(store, serve):
    run_task(store, make_task(store, [Case(scenario=Scenario("Asks", "Told"))], serve(cast()).url, type="simulation"))
    with pytest.raises(UserError, match="no expected answers"):
        control.rescore(store, 1, scoring_of(store, 1).rule, KEY_CONTENT_JUDGE)


def outdate(store, task_id, **changes):
    scoring = scoring_of(store, task_id)
    update_scoring(store, scoring.id, fingerprint=replace(scoring.fingerprint, revision=0), **changes)
    return scoring.fingerprint


@pytest.mark.parametrize("changes", [{}, {"completed_at": None}], ids=["retried", "resumed"])
def test_going_on_after_the_prompt_has_changed_scores_every_session_anew(store, serve, changes):
    server = serve(lambda request: error(400, "no") if request.last == "question 0.0" else seventy_percent(request))
    run_task(store, task_id := make_task(store, scripts(3), server.url))
    present = outdate(store, task_id, **changes)
    server.handler, server.requests = lambda r: "A reply" if r.model == "bot" else serve_verdict(r, 1), []
    assert [session.score for session in run_task(store, task_id)] == [1, 1, 1]
    assert [each.fingerprint.revision for each in scorings_of(store, task_id)] == [present.revision, 0]
    assert (len(server.calls("bot")), get_task(store, task_id).status) == (1, "done")


def test_verdicts_of_an_earlier_prompt_are_kept_but_not_reused(store, serve):
    server = serve(tagged)
    run_task(store, done := make_task(store, scripts(3), server.url))
    ready = make_task(store, scripts(3), server.url)
    outdate(store, done)
    present, before = outdate(store, ready), sessions_of(store, done)
    assert run_task(store, done) == before
    run_task(store, ready)
    (scoring,) = scorings_of(store, ready)
    assert (scoring.fingerprint, costs_of(store, scoring).reused, len(server.calls("judge"))) == (present, 0, 6)


def test_each_scoring_keeps_its_own_status_and_failure(store, serve):
    server = serve(lambda request: "A reply" if request.model == "bot" else error(401, "Who?"))
    run_task(store, make_task(store, scripts(1), server.url))
    first, server.handler = scoring_of(store, 1), lambda request: error(402, "Pay")
    control.rescore(store, 1, first.rule, first.judge).finished.wait()
    states = [(each.status, each.failure.cause) for each in (*scorings_of(store, 1), get_task(store, 1))]
    assert states == [("failed", Cause.QUOTA), ("failed", Cause.KEY), ("failed", Cause.KEY)]


def test_the_tasks_cap_holds_when_it_is_retried_under_a_rescore(store, serve):
    run_task(store, make_task(store, scripts(1), serve().url, judge=False))
    first = scoring_of(store, 1)
    update_scoring(store, first.id, max_cost=3)
    control.rescore(store, 1, first.rule.with_checks(["latency: 60000"]), first.judge).finished.wait()
    assert (scoring_of(store, 1).max_cost, get_task(store, 1).max_cost) == (None, 3)
    let_current_play(store, get_task(store, 1))
    assert (scoring_of(store, 1).max_cost, get_task(store, 1).max_cost) == (3, 3)
