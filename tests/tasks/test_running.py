import threading

import pytest

from benchmarks.fake_endpoint import score_of, tag_of
from tests.support import (
    Response,
    error,
    make_task,
    run_task,
    scoring_of,
    scripts,
    serve_verdict,
    sessions_of,
    tagged,
    until,
)
from turnscore.core import demo
from turnscore.core.actions.specs import plan_like
from turnscore.core.analysis.figures import figures_of
from turnscore.core.background.lifecycle import interrupt_all, resume_all
from turnscore.core.endpoints.keys import target_for
from turnscore.core.store import endpoints, rules, sets
from turnscore.core.store.database import StoreError
from turnscore.core.store.endpoints import set_key
from turnscore.core.store.planning import size_of
from turnscore.core.store.sessions import Filter, session_numbers
from turnscore.core.store.tallies import costs_of
from turnscore.core.store.tasks import get_task, list_tasks, pick_scoring, record_status, scorings_of
from turnscore.core.tasks import control, jobs
from turnscore.core.tasks.planning import create_task
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.evidence import Evidence, ToolCall
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import Plan, Size
from turnscore.core.values.records import KEY_CONTENT_JUDGE


def expected_scores(case):
    questions = [turn.question for turn in case.turns]
    return [score_of(tag_of(questions[: n + 1])) for n in range(len(questions))]


def test_tasks_run_side_by_side_each_session_with_its_own_history(store, fake):
    url, cases = fake("--faults", 0.1, "--untidy"), scripts(60, 3)
    task_ids = [make_task(store, part, url) for part in (cases[:30], cases[30:])]
    for work in [control.start(store, task_id) for task_id in task_ids]:
        work.finished.wait()
    sessions = [session for task_id in task_ids for session in sessions_of(store, task_id)]
    assert [session.replies for session in sessions] == [expected_scores(case) for case in cases]
    assert {task.status for task in list_tasks(store)} == {"done"}


def test_no_more_than_the_concurrency_is_in_flight(store, serve):
    places, together = threading.BoundedSemaphore(4), threading.Barrier(4)

    def handler(request):
        if not places.acquire(blocking=False):
            return error(400, "too many at once")
        together.wait(30)
        places.release()
        return "reply"

    sessions = run_task(store, make_task(store, scripts(24), serve(handler).url, judge=False, concurrency=4))
    assert [session.bot_turns for session in sessions] == [1] * 24


def test_a_rate_limit_slows_a_task_and_costs_no_session(store, fake):
    sessions = run_task(store, make_task(store, scripts(40), fake("--rate", 30), concurrency=40))
    assert {session.state for session in sessions} == {"scored"}


def test_failures_are_no_scores_and_a_retry_repeats_only_them(store, serve):
    def faulty(request):
        if request.model == "bot" and request.last == "question 1.0":
            return error(500, "down")
        return "no idea" if request.model == "judge" and "question 2.0" in request.last else tagged(request)

    server = serve(faulty)
    task_id = make_task(store, scripts(4), server.url)
    sessions, figures = run_task(store, task_id), figures_of(store, scoring_of(store, task_id))
    assert [(s.state, s.score is None) for s in sessions[1:3]] == [("failed", True), ("unscored", True)]
    assert (figures.sessions.scored, figures.test_success_rate, figures.scoring_success_rate) == (2, 3 / 4, 2 / 3)
    server.handler, server.requests = tagged, []
    assert {session.state for session in run_task(store, task_id)} == {"scored"}
    assert (len(server.calls("bot")), len(server.calls("judge"))) == (1, 2)


@pytest.mark.parametrize("party", ["bot", "judge"])
@pytest.mark.slow
def test_a_wrong_key_stops_the_task_and_a_new_key_lets_it_finish(store, serve, party):
    def guarded(request):
        refused = request.model == party and request.headers["Authorization"] != "Bearer right"
        return error(401, "who?") if refused else tagged(request)

    server = serve(guarded)
    task_id = make_task(store, scripts(200), server.url, concurrency=3)
    run_task(store, task_id)
    task = get_task(store, task_id)
    assert (task.status, task.failure.party, task.failure.cause) == ("failed", party, Cause.KEY)
    assert len(server.calls(party)) <= 3
    set_key(store, endpoints.find_version(store, party, party).endpoint_id, server.url, "right")
    assert {session.state for session in run_task(store, task_id)} == {"scored"}


@pytest.mark.parametrize("status", [403, 404, 405])
def test_a_firewall_that_blocks_some_questions_costs_those_sessions_alone(store, serve, status):
    blocked = {f"question {n}.0" for n in (0, 1, *range(5, 25))}
    server = serve(lambda request: error(status, "Blocked") if request.last in blocked else tagged(request))
    task_id = make_task(store, scripts(30), server.url, concurrency=1)
    for _ in range(2):
        assert sum(session.state == "scored" for session in run_task(store, task_id)) == 8
        assert get_task(store, task_id).status == "done"


@pytest.mark.parametrize("count", [2, 40])
def test_a_task_that_is_refused_from_the_start_stops_and_a_resume_tries_every_session(store, serve, count):
    server = serve(lambda request: tagged(request) if "39.0" in request.last else error(404, "Not found"))
    task_id = make_task(store, scripts(count), server.url, concurrency=1)
    run_task(store, task_id)
    assert (get_task(store, task_id).failure.cause, len(server.requests)) == (Cause.ADDRESS, min(count, 10))
    assert run_task(store, task_id)[-1].state == ("scored" if count == 40 else "failed")


@pytest.mark.parametrize("how", ["stopped", "running"])
def test_a_stopped_or_interrupted_task_goes_on_without_repeating_a_call(store, serve, how):
    gate = threading.Event()
    server = serve(lambda request: (len(server.requests) < 20 or gate.wait()) and tagged(request))
    task_id = make_task(store, scripts(30), server.url, concurrency=2)
    work = control.start(store, task_id)
    until(lambda: len(server.requests) >= 20)
    control.stop(store, task_id) if how == "stopped" else work.stop.set()
    gate.set()
    work.finished.wait()
    assert get_task(store, task_id).status == how
    assert figures_of(store, scoring_of(store, task_id)).waiting > 0
    resume_all(store)
    assert how == "running" or control.work_on(store, task_id) is None
    until(lambda: control.work_on(store, task_id) is None)
    assert {session.state for session in run_task(store, task_id)} == {"scored"}
    assert len(server.requests) == 60


def test_an_interrupted_task_with_a_malformed_key_is_stopped_and_says_why(store, serve, monkeypatch):
    url = serve().url
    task_id = make_task(store, scripts(1), url)
    record_status(store, task_id, "running", None)
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", "密钥")
    resume_all(store)
    assert get_task(store, task_id).status == "stopped"
    with pytest.raises(UserError, match="key"):
        control.start(store, task_id)


def test_a_fault_of_ours_costs_one_session_only(store, serve, monkeypatch):
    real = jobs.talk
    monkeypatch.setattr(
        jobs, "talk", lambda bot, user, *rest: 1 / 0 if "1.0" in user([]).question else real(bot, user, *rest)
    )
    sessions = run_task(store, make_task(store, scripts(3), serve().url))
    assert [session.failure and session.failure.cause for session in sessions] == [None, Cause.INTERNAL, None]


def test_a_refused_write_stops_the_task(store, serve, monkeypatch):
    def refuse(*_):
        raise StoreError("No space left on device")

    task_id = make_task(store, scripts(3), serve().url)
    monkeypatch.setattr(store, "insert_many", refuse)
    run_task(store, task_id)
    assert get_task(store, task_id).failure.cause is Cause.STORE


def test_an_identical_conversation_reuses_its_verdict(store, serve):
    server = serve()
    first = run_task(store, make_task(store, scripts(5), server.url))
    server.handler, server.requests = lambda r: "new" if r.last == "question 0.0" else tagged(r), []
    again = make_task(store, scripts(5), server.url)
    assert [s.score for s in run_task(store, again)[1:]] == [s.score for s in first[1:]]
    assert (len(server.calls("judge")), costs_of(store, scoring_of(store, again)).reused) == (1, 4)
    other_rule = make_task(store, scripts(5), server.url, rule=rules.list_rules(store)[1])
    run_task(store, other_rule)
    assert costs_of(store, scoring_of(store, other_rule)).reused == 0


def test_a_rescore_asks_anew_calls_no_bot_and_stands_only_when_complete(store, serve):
    server, gate = serve(), threading.Event()
    run_task(store, make_task(store, scripts(4), server.url))
    task_id = make_task(store, scripts(5), server.url)
    server.handler = lambda request: (
        error(400, "no") if request.model == "bot" and "4" in request.last else tagged(request)
    )
    run_task(store, task_id)
    old = scoring_of(store, task_id)
    server.handler, server.requests = lambda request: gate.wait() and serve_verdict(request, 1), []
    work = control.rescore(store, task_id, old.rule, old.judge)
    until(lambda: len(server.requests) == 4)
    assert scoring_of(store, task_id) == old
    gate.set()
    work.finished.wait()
    assert [session.score for session in sessions_of(store, task_id)] == [1, 1, 1, 1, None]
    assert (server.calls("bot"), scorings_of(store, task_id)[1]) == ([], old)


def test_a_rescore_that_scores_nothing_leaves_the_old_figures(store, serve):
    task_id = make_task(store, scripts(2), serve().url)
    before = run_task(store, task_id)
    control.rescore(store, task_id, scoring_of(store, task_id).rule, KEY_CONTENT_JUDGE).finished.wait()
    assert sessions_of(store, task_id) == before


@pytest.mark.parametrize("why", ["picked", "scored nothing"])
def test_a_retry_fills_the_gaps_of_the_scoring_that_stands_even_if_it_is_not_the_latest(store, serve, why):
    lost = {"bot": "question 0.0", "judge": "question 1.0"}
    server = serve(lambda request: error(400, "no") if lost[request.model] in request.last else tagged(request))
    task_id = make_task(store, scripts(3), server.url)
    assert [session.state for session in run_task(store, task_id)] == ["failed", "unscored", "scored"]
    first = scoring_of(store, task_id)
    control.rescore(store, task_id, first.rule, first.judge if why == "picked" else KEY_CONTENT_JUDGE).finished.wait()
    pick_scoring(store, first)
    server.handler = tagged
    assert [session.state for session in run_task(store, task_id)] == ["scored"] * 3
    assert (get_task(store, task_id).status, scoring_of(store, task_id)) == ("done", first)


def test_a_recorded_task_scores_the_historical_replies(store):
    log = (ScriptTurn(None, None, "Hello"), ScriptTurn("Days?", "7 days", "Within 7 days."), ScriptTurn("Bye"))
    cases = [Case(log), Case((ScriptTurn("Days?", "7"),)), Case((log[0], ScriptTurn("Days?", "7")))]
    scored, silent, greeted = run_task(store, make_task(store, cases))
    assert (scored.score, scored.replies, scored.user_turns, scored.bot_turns) == (2, [None, 2], 1, 2)
    assert (silent.failure, greeted.failure) == (Failure("bot", Cause.NO_HISTORY),) * 2
    with pytest.raises(UserError, match="no historical replies"):
        make_task(store, cases[1:])


def test_a_plans_size_counts_what_a_run_can_score(store):
    did = Evidence(tools=(ToolCall("get_order"),)), Evidence(tools=(), handed_over=True), Evidence(tools=())
    cases = [Case((ScriptTurn("Order 7?", evidence=each),), checks=("tool: get_order",)) for each in did]
    task = get_task(store, make_task(store, cases))
    assert size_of(store, plan_like(store, task)) == Size(3, 3, with_expected=3, with_history=2)
    assert [session.score for session in run_task(store, task.id)] == [2, 0, None]


def test_a_recording_that_ends_early_or_without_words_is_held_to_its_checks(store):
    cut = (ScriptTurn("Days?", "7 days", "7 days"), ScriptTurn("Order 7?", checks=("contains: shipped",)))
    calls = ScriptTurn("Order 7?", evidence=Evidence(tools=(ToolCall("get_order"),)), checks=("tool: get_order",))
    leaves = ScriptTurn("Order 8?", evidence=Evidence(handed_over=True), checks=("not-hand-over",))
    sessions = run_task(store, make_task(store, [Case(cut), Case((calls,)), Case((leaves,))]))
    assert [session.score for session in sessions] == [0, 2, 0]


def test_a_trial_and_a_run_of_the_cases_below_two(store, serve):
    url = serve().url
    assert len(run_task(store, make_task(store, scripts(30), url, scope="trial"))) == 10
    first = make_task(store, scripts(30), url)
    low = [session.session_id for session in run_task(store, first) if session.score < 2]
    again = make_task(store, scripts(30), url, scope="below_two", earlier_scoring_id=scoring_of(store, first).id)
    assert [session.session_id for session in sessions_of(store, again)] == low != []


def test_a_task_outlives_what_it_ran_on(store, serve):
    task_id = make_task(store, scripts(3), serve().url)
    before, task, scoring = run_task(store, task_id), get_task(store, task_id), scoring_of(store, task_id)
    sets.delete_set(store, task.set_id)
    rules.delete_rule(store, scoring.rule.rule_id)
    endpoints.delete_profile(store, task.bot.endpoint_id)
    assert (sessions_of(store, task_id), get_task(store, task_id)) == (before, task)
    with pytest.raises(UserError, match="has been deleted"):
        create_task(store, Plan(name="again", type="replay", set_id=task.set_id, rule=scoring.rule, bot=task.bot))


@pytest.mark.parametrize(("search", "found"), [("S1", [2]), ("N 2.0", [3]), ("%", []), ("seconds", []), ("'", [])])
def test_searching_sessions(store, serve, search, found):
    task_id = make_task(store, scripts(3), serve().url)
    run_task(store, task_id)
    assert session_numbers(store, scoring_of(store, task_id), Filter(search=search)) == found


@pytest.mark.parametrize(
    ("base", "url", "sent"),
    [
        ("", "https://api.openai.com/v1", True),
        ("", "https://api.openai.com.example.com/v1", False),
        ("", "http://api.openai.com/v1", False),
        ("http://localhost:9/v1/", "http://localhost:9/v1", True),
        ("http://localhost:9/v1", "http://localhost:9/v10", False),
        ("http://localhost:9/v1", "https://api.openai.com/v1", False),
    ],
)
def test_the_openai_key_goes_only_to_its_own_address(store, monkeypatch, base, url, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    monkeypatch.setenv("OPENAI_BASE_URL", base)
    assert target_for(store, None, Endpoint(url=url)).key == "sk-1" * sent


@pytest.mark.slow
def test_the_demo_runs_improves_by_version_and_leaves_nothing_behind(store, serve):
    starters = rules.list_rules(store)
    demo.add_to_new_store(store)
    until(lambda: {task.status for task in list_tasks(store)} == {"done"})
    figures = [figures_of(store, scoring_of(store, task.id)) for task in reversed(list_tasks(store)) if task.bot]
    assert all(each.total >= 40 and not each.missing and each.replies.scored > each.total for each in figures)
    for rates in ([each.sessions.usable.value for each in half] for half in (figures[:3], figures[3:])):
        assert rates[0] < rates[1] < rates[2]
    own = make_task(store, scripts(1), serve().url, set_id=sets.list_sets(store)[0].id)
    demo.remove(store)
    demo.add_to_new_store(store)
    interrupt_all(store)
    assert ([task.id for task in list_tasks(store)], rules.list_rules(store)) == ([own], starters)
    assert not demo.is_present(store)


def test_a_hand_over_does_not_escape_the_checks_of_later_turns(serve):
    server = serve(lambda request: Response(200, [{"text": "One moment"}] if len(server.requests) == 1 else []))
    kept = ("contains: shipped", "not-hand-over")
    case = Case((ScriptTurn("Hi"), ScriptTurn("A person"), ScriptTurn("Order 7?", checks=(*kept, "not-equals: x"))))
    transcript, _ = jobs.play_session(
        jobs.Participants(Target(Endpoint("rasa", server.url))), case, 8, threading.Event()
    )
    assert (transcript.turns[-1].evidence.handed_over, transcript.checks) == (True, kept)
