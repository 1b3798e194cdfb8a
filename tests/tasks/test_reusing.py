"""A check that needs no model asks the judge nothing again."""

from itertools import cycle

import pytest

from tests.support import make_task, run_task, scoring_of, scripts, serve_verdict, sessions_of
from turnscore.core.tasks import control
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.workspace import default_rule


@pytest.fixture
def server(serve):
    return serve(lambda request: "A reply" if request.model == "bot" else serve_verdict(request, 1))


def rescore(store, *checks):
    before = scoring_of(store, 1)
    control.rescore(store, 1, before.rule.with_checks(checks), before.judge).finished.wait()
    return [session.score for session in sessions_of(store, 1)]


def test_a_rescore_applies_changed_checks_to_the_stored_verdicts(store, server):
    run_task(store, make_task(store, scripts(2), server.url))
    assert [rescore(store, "contains: nope"), rescore(store, "contains: reply"), rescore(store)] == [
        [0, 0],
        [1, 1],
        [1, 1],
    ]
    assert len(server.calls("judge")) == 2
    rescore(store)
    assert len(server.calls("judge")) == 4
    rescore(store, "llm-rubric: is polite")
    assert len(server.calls("judge")) > 4


def test_each_try_keeps_its_own_verdict(store, server):
    scores = cycle([2, 0])
    server.handler = lambda request: "A reply" if request.model == "bot" else serve_verdict(request, next(scores))
    before = [session.score for session in run_task(store, make_task(store, scripts(1), server.url, repeats=2))]
    assert (sorted(before), rescore(store, "contains: reply")) == ([0, 2], before)


def test_the_next_run_reuses_verdicts_whatever_the_rules_or_the_cases_checks(store, server):
    def run(of_case, *of_rule):
        cases, rule = [Case((ScriptTurn("Hello?", checks=(of_case,)),))], default_rule(store).with_checks(of_rule)
        return run_task(store, make_task(store, cases, server.url, rule=rule))[0].score

    assert [run("contains: nope"), run("contains: reply"), run("contains: A", "not-contains: reply")] == [0, 1, 0]
    assert len(server.calls("judge")) == 1
