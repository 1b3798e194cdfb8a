import json
import threading

import pytest
from msgspec.structs import replace

from tests.support import error, group_by_reply, make_task, run_task, scoring_of, sessions_of, until
from turnscore.core.background.lifecycle import resume_all
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.findings import runner
from turnscore.core.findings.asking import sketch
from turnscore.core.findings.summary import grouped
from turnscore.core.reports.task import task_report
from turnscore.core.store import tallies
from turnscore.core.store.findings import get_findings, latest_findings, unassigned
from turnscore.core.store.sessions import Filter, session_numbers
from turnscore.core.store.tasks import get_task
from turnscore.core.store.verifications import verify
from turnscore.core.tasks import control
from turnscore.core.values.cases import Case, Marks, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.failures import Cause
from turnscore.core.values.records import KEY_CONTENT_JUDGE

GOOD, SORRY, WRONG = (ScriptTurn("Days?", "7 days", reply) for reply in ("7 days", "Sorry <b>", "30 days"))


def scored(store, *scripts):
    task_id = make_task(store, [Case(turns) for turns in scripts])
    run_task(store, task_id)
    return scoring_of(store, task_id)


def group(store, scoring, server, **limits):
    model = version_for(store, "judge", Endpoint(url=server.url, model="m", **limits), "m")
    return runner.start(store, scoring, model, "en")


def counts(store, scoring):
    result = grouped(store, scoring, get_findings(store, scoring.id))
    return [(str(each.name), each.sessions) for each in result.problems], [str(each) for each in result.caveats]


def test_counts_come_from_the_sessions_and_follow_verification(store, serve):
    scoring = scored(
        store, (GOOD,), (SORRY,), (GOOD, SORRY), (WRONG,), (SORRY,), (replace(WRONG, historical_reply="?"),)
    )
    group(store, scoring, serve(group_by_reply)).finished.wait()
    assert counts(store, scoring) == ([("Gives up <b>", 3), ("Wrong number", 1), ("Other problems", 1)], [])
    verify(store, scoring.task_id, 2, Marks(2))
    assert counts(store, scoring)[0][0] == ("Gives up <b>", 2)
    assert session_numbers(store, scoring, Filter(problem=1)) == [3, 5]
    assert b"Gives up &lt;b&gt;" in task_report(store, get_task(store, scoring.task_id), scoring)


@pytest.mark.slow
def test_a_large_task_is_sampled_within_the_budget_and_the_context(store, serve, monkeypatch):
    scoring, server = scored(store, *[(replace(SORRY, question="Days? " * 99),)] * 300), serve(group_by_reply)
    group(store, scoring, server, context_chars=4000).finished.wait()
    problems, (caveat,) = counts(store, scoring)
    assert problems == [("Gives up <b>", 50)] and len(server.requests) <= 26
    assert "50 of the 300" in caveat
    assert max(len(request.last) for request in server.requests) <= 4000

    monkeypatch.setattr(runner, "MOST_CALLS", 4)
    server = serve(lambda request: error(500, "down") if "groups" in request.data else group_by_reply(request))
    group(store, scoring, server, context_chars=4000).finished.wait()
    assert (len(server.requests), latest_findings(store, scoring.id).status) == (runner.MOST_CALLS, "failed")


@pytest.mark.parametrize("ending", ["fails", "stop", "rescore", "restart"])
def test_earlier_findings_stand_until_new_ones_are_whole(store, serve, ending, monkeypatch):
    def renaming(request):
        gate.wait()
        if ending == "fails" and "groups" in request.data and request.data["items"]["1"]["bot"] == "30 days":
            return error(400, "no")
        return group_by_reply(request).replace("Gives up", "Quits")

    scoring, gate, server = scored(store, (SORRY,), (WRONG,)), threading.Event(), serve(renaming)
    group(store, scoring, serve(group_by_reply)).finished.wait()
    earlier = [("Gives up <b>", 1), ("Wrong number", 1)], []
    monkeypatch.setattr(runner, "PROBLEMS", replace(runner.PROBLEMS, largest_batch=1))
    work = group(store, scoring, server)
    until(lambda: server.requests)
    assert counts(store, scoring) == earlier
    if ending == "stop":
        runner.stop(store, scoring.id)
    elif ending == "rescore":
        control.rescore(store, scoring.task_id, scoring.rule, KEY_CONTENT_JUDGE).finished.wait()
    elif ending == "restart":
        work.stop.set()
    gate.set()
    work.finished.wait()
    assert (counts(store, scoring), session_numbers(store, scoring, Filter(problem=2))) == (earlier, [2])
    if ending == "restart":
        resume_all(store)
        until(lambda: not runner.work_on(store, scoring.id))
        assert counts(store, scoring) == ([("Quits <b>", 1), ("Wrong number", 1)], [])
    statuses = {"fails": "failed", "stop": "stopped", "rescore": "done", "restart": "done"}
    assert latest_findings(store, scoring.id).status == statuses[ending]


def test_a_model_is_not_given_the_reason_for_a_score_that_was_overruled(store):
    task_id = scored(store, (GOOD,), (WRONG,)).task_id
    verify(store, task_id, 1, Marks(0))
    overruled, judged = map(sketch, sessions_of(store, task_id))
    assert ("why" in overruled, judged["why"][:15]) == (False, "Expected 7 days")


@pytest.mark.parametrize("choices", [[], {"1": 9}, {"1": 1, "2": 1}])
def test_a_bad_assignment_is_no_count(store, serve, choices):
    scoring = scored(store, (SORRY,))
    server = serve(lambda r: json.dumps({"sorted": choices}) if "groups" in r.data else group_by_reply(r))
    group(store, scoring, server).finished.wait()
    problems, caveats = counts(store, scoring)
    assert (problems, get_findings(store, scoring.id).failure.cause) == ([], Cause.UNREADABLE)
    assert "incomplete" in caveats[0]


def test_it_goes_on_after_a_restart(store, serve):
    scoring, gate = scored(store, (SORRY,)), threading.Event()
    server = serve(lambda request: gate.wait() and group_by_reply(request))
    work = group(store, scoring, server)
    until(lambda: server.requests)
    work.stop.set()
    gate.set()
    work.finished.wait()
    resume_all(store)
    until(lambda: get_findings(store, scoring.id).status == "done")
    assert (counts(store, scoring), len(server.requests)) == (([("Gives up <b>", 1)], []), 2)


@pytest.mark.parametrize("action", ["delete", "rescore"])
def test_deleting_or_rescoring_the_task_ends_it_and_leaves_nothing(store, serve, caplog, action):
    scoring, gate = scored(store, (SORRY,)), threading.Event()
    server = serve(lambda request: gate.wait() and group_by_reply(request))
    work = group(store, scoring, server)
    until(lambda: server.requests)
    if action == "delete":
        control.delete(store, scoring.task_id)
    else:
        control.rescore(store, scoring.task_id, scoring.rule, KEY_CONTENT_JUDGE).finished.wait()
    assert work.stop.is_set()
    gate.set()
    work.finished.wait()
    assert (get_findings(store, scoring.id), unassigned(store, scoring.id), len(server.requests)) == (None, [], 1)
    assert not caplog.records


def test_a_repeated_reply_counts_only_in_the_low_sessions_that_its_link_opens(store):
    scoring = scored(store, (SORRY,), (SORRY,), (GOOD, SORRY))
    verify(store, scoring.task_id, 3, Marks(2))
    (repeated,) = tallies.repeated_failures(store, scoring, 9)
    assert repeated.times == len(session_numbers(store, scoring, Filter(search=repeated.reply, scores=(0, 1)))) == 2


def test_weak_spots_need_no_model(store):
    scoring = scored(store, (GOOD,), (GOOD, SORRY), (WRONG, SORRY), (SORRY,), (SORRY, SORRY, SORRY))
    verify(store, scoring.task_id, 5, Marks(), excluded=True)
    assert tallies.worst_sessions(store, scoring, 9) == [3, 2, 4]
    assert [(slip.turn, slip.sessions) for slip in tallies.first_slips(store, scoring)] == [(1, 2), (2, 1)]
    assert [(each.reply, each.times) for each in tallies.repeated_failures(store, scoring, 9)] == [("Sorry <b>", 3)]
