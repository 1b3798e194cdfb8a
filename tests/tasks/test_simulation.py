import csv
import json
import threading
from collections import Counter

import pytest

from tests.support import Response, endpoint_flags, error, make_task, run_task, scoring_of, scripts, sessions_of, until
from tests.tasks.simulating import cast, invented, says, two_turns
from turnscore.core.analysis.export import export_results
from turnscore.core.analysis.figures import figures_of
from turnscore.core.background.lifecycle import interrupt_all, resume_all
from turnscore.core.bots import tidy_bot
from turnscore.core.endpoints.keys import Keys
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store.endpoints import set_key
from turnscore.core.store.planning import simulator_usage, situations
from turnscore.core.store.sets import delete_set, get_set, list_sets
from turnscore.core.store.tallies import costs_of
from turnscore.core.store.tasks import get_task, list_tasks
from turnscore.core.tasks import control, jobs
from turnscore.core.tasks.simulating.scenarios import draw_up
from turnscore.core.tasks.simulating.user import is_out_of_role
from turnscore.core.testsets.appending import cases_from
from turnscore.core.values.cases import Case, Scenario
from turnscore.core.values.endpoints import Endpoint, Price, Target
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import Business
from turnscore.core.values.sessions import Turn, Usage
from turnscore.core.workspace import default_rule

REFUND = Scenario("My kettle arrived broken.", "The bot explains the refund steps and confirms the order.", "Curt")
RETURN = Scenario("用户想退掉上个月买的水壶", "成功提供退货流程并确认订单编号")


def simulate(serve, *answers, max_turns=8):
    """A session whose simulated user gives these answers in turn, the last one for ever."""
    left = list(answers)
    server = serve(cast(user=lambda request: left.pop(0) if left[1:] else left[0]))
    bot, model = (Target(Endpoint(url=server.url, model=name, retries=0)) for name in ("bot", "user"))
    transcript, _ = jobs.simulate(bot, model, REFUND, max_turns, threading.Event())
    assert [request.last for request in server.calls("bot")] == [turn.question for turn in transcript.turns]
    return transcript


def described(store, url, sessions, description="A shop that sells kettles", **plan):
    return make_task(store, [], url, type="simulation", business=Business(description, sessions), **plan)


def test_scenarios_are_played_judged_and_can_become_scripts(store, serve):
    server = serve(cast())
    cases = [Case(scenario=REFUND, checks=("contains: kettle",)), Case(scenario=RETURN, enabled=False), *scripts(1)]
    task_id = make_task(store, cases, server.url, type="simulation")
    (session,) = run_task(store, task_id)
    asked = [f"{REFUND.situation} ({n})" for n in (1, 2)]
    assert [turn.question for turn in session.transcript.turns] == asked
    assert (session.transcript.ending, session.score) == ("satisfied", 2)
    *_, last_look, judged = server.calls("judge")
    assert last_look.data["persona"] == "Curt"
    assert last_look.data["conversation"] == [{"user": text, "bot": f"About {text}"} for text in asked]
    assert judged.data["expected"] == REFUND.outcome
    assert (session.transcript.situation, session.transcript.checks) == (REFUND.situation, ("contains: kettle",))
    assert session.passed_checks == ["contains: kettle"]
    assert [request for request in server.requests if REFUND.outcome in str(request.body)] == [judged]
    scoring = scoring_of(store, task_id)
    assert (costs_of(store, scoring).bot, simulator_usage(store, task_id)) == (Usage(2, 20, 10), Usage(3, 30, 15))
    assert [turn.question for turn in cases_from(store, scoring, [1]).cases[0].turns] == asked


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        (says("Bye", done=True, satisfied=True), "satisfied"),
        (says("", done="True", satisfied="false"), "gave_up"),
        (says("Bye", done=True), "left"),
        (says("Bye", done=True, satisfied="perhaps"), "left"),
        (says("More", satisfied=True), "turn_limit"),
        (says("How can I help you?"), "turn_limit"),
    ],
)
def test_the_last_reply_at_the_limit_still_decides_the_ending(serve, last, ending):
    transcript = simulate(serve, says("Hi"), says(12345), last, max_turns=2)
    assert ([turn.question for turn in transcript.turns], transcript.ending) == (["Hi", "12345"], ending)
    assert transcript.failure is None


@pytest.mark.parametrize(
    "bad",
    [
        says("Bye", done=True),
        says("Hello! How can I help you today?"),
        says(" "),
        says(None),
        says("Hi", done="maybe"),
        "Sure, I will play the customer.",
        '{"message": "Hi, my ket',
    ],
)
def test_a_bad_message_is_asked_again_and_never_sent(serve, bad):
    mended = simulate(serve, bad, says("Customer: it is broken"), says("", done=True))
    assert [turn.question for turn in mended.turns] == ["it is broken"]
    failed = simulate(serve, bad)
    assert (failed.turns, failed.failure.party, failed.failure.cause) == ((), "simulator", Cause.UNREADABLE)


def test_no_prompt_passes_the_models_limit(serve):
    server = serve(cast(user=lambda request: says("Go on"), bot=lambda request: 'Say "so".\n' * 300))
    bot, model = (Target(Endpoint(url=server.url, model=name, context_chars=3500)) for name in ("bot", "user"))
    assert len(jobs.simulate(bot, model, REFUND, 8, threading.Event())[0].turns) == 8
    assert draw_up(model, "A shop", range(1, 9), ["A long story. " * 20] * 30, threading.Event()).cases
    assert max(sum(len(m["content"]) for m in request.body["messages"]) for request in server.calls("user")) <= 3500
    assert len(server.calls("user")[-2].data["conversation"][-1]["bot"]) > 500


def test_a_failure_belongs_to_whoever_failed(store, serve):
    failed = simulate(serve, says("Hi"), error(500, "down"))
    assert (len(failed.turns), str(failed.failure.message).partition(":")[0]) == (1, "Simulated user")
    server = serve(cast(bot=lambda request: error(400, "no")))
    (session,) = run_task(store, make_task(store, [Case(scenario=REFUND)], server.url, type="simulation"))
    assert (session.failure.party, session.score) == ("bot", None)


def test_a_session_that_starts_over_is_played_from_its_first_message(serve):
    answers = [{"answer": "One"}, None, {"answer": "Two"}, {"answer": "Three"}]
    bot = serve(lambda request: Response(200 if (body := answers.pop(0)) else None, body))
    targets = Target(tidy_bot(Endpoint("http", bot.url))), Target(Endpoint(url=serve(two_turns).url))
    transcript, _ = jobs.simulate(*targets, REFUND, 2, threading.Event())
    assert [(turn.question[-3:], turn.reply) for turn in transcript.turns] == [("(1)", "Two"), ("(2)", "Three")]
    assert transcript.ending == "satisfied"


@pytest.mark.parametrize(
    "message",
    [
        "Assistant: Your refund is on its way.",
        "It is broken.\nBot: I am sorry to hear that.",
        "Done. Is there anything else I can help you with?",
        "I’d be happy to help you with that refund.",
        "您好，请问有什么可以帮您？",
        "好的，馬上為您查詢訂單。",
    ],
)
def test_speaking_as_the_assistant_is_caught(message):
    assert is_out_of_role(message, [])


@pytest.mark.parametrize(
    "message",
    [
        "Can you explain the refund steps? And confirm my order please",
        'Stop saying "How can I help you?" and refund me',
        "how can I help you find my order? is there anything else I can do",
        "As an AI you probably don't care. Thanks for your help",
        "退货流程是什么？订单编号是12345，你可以帮我吗",
        "客服：你好，有什么可以推荐的吗？我以为您已经退款了",
        "已为您退款是什么意思？钱没到",
    ],
)
def test_ordinary_messages_pass(message):
    assert not is_out_of_role(message, [])


def test_a_customer_may_repeat_the_bot_but_not_parrot_it():
    turns = [Turn("Hi", "Items can be returned within 30 days, as long as they are unused.")]
    assert not is_out_of_role("So items can be returned within 30 days?", turns)
    assert is_out_of_role(turns[0].reply, turns)


def test_drawn_scenarios_are_drawn_once_and_tried_several_times(store, serve):
    task_id = described(store, serve(cast()).url, 3, repeats=2)
    sessions = run_task(store, task_id)
    assert [(s.session_id, s.attempt, s.score) for s in sessions] == [(n, k, 2) for k in (1, 2) for n in "123"]
    assert [s.case for s in sessions[:3]] == [s.case for s in sessions[3:]]
    assert get_set(store, get_task(store, task_id).set_id).scenarios == 3


def test_drawn_scenarios_are_varied_saved_and_run_again(store, serve):
    server = serve(cast())
    first = described(store, server.url, 20, "卖水壶的网店客服")
    sessions = run_task(store, first)
    assert {session.score for session in sessions} == {2}
    assert len({session.case_key for session in sessions}) == 20
    assert Counter(tag for session in sessions for tag in session.tags)["情绪激动"] == 2
    assert len({session.case.scenario.persona for session in sessions}) == 8
    task = get_task(store, first)
    assert (task.status, task.set_name, get_set(store, task.set_id).scenarios) == ("done", "卖水壶的网店客服", 20)
    assert simulator_usage(store, first).calls == 3 + 20 * 3

    again = make_task(store, [], serve(cast()).url, type="simulation", set_id=task.set_id)
    assert get_task(store, again).cases_hash == task.cases_hash


def test_repeats_and_other_languages_are_dropped_and_too_few_is_a_gap(store, serve):
    def stale(request):
        texts = ("Where is order 17?", "where is ORDER 18", "我的订单在哪里", "The lid leaks", "")
        return json.dumps({"scenarios": [{"situation": text, "expected_outcome": "Helped."} for text in texts]})

    server = serve(cast(designer=stale))
    task_id = described(store, server.url, 6)
    sessions = run_task(store, task_id)
    assert situations(store, task_id) == ["Where is order 17?", "The lid leaks"]
    assert [session.failure.party for session in sessions if session.score is None] == ["simulator"] * 4
    assert figures_of(store, scoring_of(store, task_id)).missing == 4
    assert b"".join(export_results(store, scoring_of(store, task_id), "jsonl")).count(b"Simulated user") == 4

    server.handler = cast()
    delete_set(store, get_task(store, task_id).set_id)
    assert [session.score for session in run_task(store, task_id)] == [2] * 6


def test_drawing_goes_on_after_a_restart(store, serve, monkeypatch):
    monkeypatch.setattr("turnscore.core.calls.pacing.LEAST_RATE", 1000)

    def designer(request):
        return error(429, "wait", Retry_After="30") if request.data["already_covered"] else invented(request)

    server = serve(cast(designer=designer))
    task_id = described(store, server.url, 10)
    control.start(store, task_id)
    until(lambda: len(server.requests) == 2)
    interrupt_all(store)
    kept = situations(store, task_id)
    assert (len(kept), figures_of(store, scoring_of(store, task_id)).waiting) == (8, 10)

    server.handler = cast()
    resume_all(store)
    until(lambda: get_task(store, task_id).status == "done")
    assert situations(store, task_id)[:8] == kept == server.requests[2].data["already_covered"]
    assert [session.score for session in sessions_of(store, task_id)] == [2] * 10


def test_a_deleted_task_leaves_its_set_only_if_it_holds_scenarios(store, serve):
    url = serve(cast()).url
    drawn, undrawn = described(store, url, 2, "Kettles"), described(store, url, 2, "Toasters")
    run_task(store, drawn)
    for task_id in (drawn, undrawn):
        control.delete(store, task_id)
    assert {"Kettles", "Toasters"} & {each.name for each in list_sets(store)} == {"Kettles"}


def test_the_cap_stops_the_drawing_and_a_higher_one_lets_it_go_on(store, serve):
    server = serve(cast())
    task_id = described(store, server.url, 40, limits={"price": Price(50_000, 100_000)}, max_cost=1.5)  # 1 a call
    assert {session.state for session in run_task(store, task_id)} == {"to_play"}
    task = get_task(store, task_id)
    assert (task.status, task.failure.cause, len(server.requests)) == ("stopped", Cause.SPENDING_CAP, 2)
    control.resume(store, task_id, limits={"max_cost": 2.5}).finished.wait()
    assert (len(situations(store, task_id)), len(server.requests)) == (24, 3)


def test_a_wrong_key_stops_the_drawing_at_once(store, serve):
    server = serve(lambda request: error(401, "Incorrect API key"))
    task_id = described(store, server.url, 200)
    run_task(store, task_id)
    task = get_task(store, task_id)
    assert (task.status, task.failure.party, task.failure.cause) == ("failed", "simulator", Cause.KEY)
    assert len(server.requests) == 1


def test_a_commands_judge_key_goes_only_to_the_judges_address(store, serve):
    server, elsewhere = serve(cast()), serve(cast())
    simulator = version_for(store, "judge", Endpoint(url=elsewhere.url, model="user"), "user")
    set_key(store, simulator.endpoint_id, elsewhere.url, "own")
    task_id = described(store, server.url, 1, simulator=simulator)
    assert control.start(store, task_id, Keys(judge="secret")).finished.wait(60)
    assert {request.headers["Authorization"] for request in elsewhere.requests} == {"Bearer own"}
    assert [request.headers["Authorization"] for request in server.calls("judge")] == ["Bearer secret"]

    calls, judge = len(elsewhere.requests), scoring_of(store, task_id).judge
    assert control.rescore(store, task_id, default_rule(store), judge).finished.wait(60)
    assert (len(elsewhere.requests), len(server.calls("judge"))) == (calls, 2)


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"business": Business(" \n")}, "Describe"),
        ({"business": Business("x" * 2001)}, "2,000 characters"),
        ({"business": Business("Shop", 0)}, "1 to 200"),
        ({"business": Business("Shop", 201)}, "1 to 200"),
        ({"business": Business("Shop"), "type": "replay"}, "Only AI simulation"),
        ({"business": Business("Shop"), "judge": False}, "needs a judge model"),
        ({"max_turns": 0}, "turn limit"),
        ({"type": "replay"}, "only scenarios"),
    ],
)
def test_a_bad_plan_is_refused(store, serve, plan, words):
    with pytest.raises(UserError, match=words):
        make_task(store, [Case(scenario=REFUND)], serve().url, **{"type": "simulation"} | plan)
    assert (list_tasks(store), get_set(store, 2)) == ([], None)


def test_the_command_simulates_a_file_or_a_description(turnscore, serve):
    server = serve(cast())
    with (turnscore.folder / "scenarios.csv").open("w") as file:
        csv.writer(file).writerows([("scenario", "expected_outcome"), (REFUND.situation, REFUND.outcome)])
    flags = [*endpoint_flags(server.url), "--simulate"]
    arguments = ("scenarios.csv", *flags, "--simulator-model", "user", "--max-turns", 1)
    assert turnscore.json("run", *arguments, TURNSCORE_JUDGE_KEY="secret")["replies"]["scored"] == 1
    assert [request.headers["Authorization"] for request in server.calls("user")] == ["Bearer secret"] * 2
    assert server.calls("bot")[0].headers["Authorization"] is None

    drawn = turnscore.json("run", *flags, "--business", "A kettle shop", "--sessions", 3)
    again = turnscore.json("run", drawn["set"], *flags)
    assert turnscore.json("compare", drawn["task"], again["task"])["paired"] == 3
    assert "--business" in turnscore("run", *flags, exits=2).stderr
