"""A function as the bot and as a check, in this process and through a server."""

import asyncio
import json
import signal
import sys
import threading
import traceback
from pathlib import Path

import httpx2
import pandas as pd
import pytest

import turnscore
from tests.python import shop
from tests.python.shop import CASES, answer, refunds_twice, right_amount
from tests.support import Command, until
from tests.tasks.simulating import cast
from turnscore.core.analysis.trends import all_points
from turnscore.core.store.tasks import get_task, list_tasks

SHOP = shop.__file__


def test_a_check_sees_the_tools_and_fields_and_a_failed_test_says_why(where):
    handler = signal.getsignal(signal.SIGINT)
    good = turnscore.run(CASES, bot=answer, checks=[right_amount, "latency: 60000"], **where)
    good.assert_passed()
    assert (good.usable_rate, list(good.turns.reply)) == (1, ["Refunded 7.", "Refunded 12.", "Refunded 30."])

    bad = turnscore.run(CASES, bot=refunds_twice, checks=[right_amount, "latency: 60000"], baseline=good, **where)
    assert (bad.passed, bad.figures["failed_gates"], list(bad.sessions.score)) == (
        False,
        ["checks", "baseline"],
        [2, 0, 2],
    )
    with pytest.raises(AssertionError) as failure:
        bad.assert_passed()
    for words in ("Gate checks failed", "Refund order A2", "Done, twice.", "wrong amount", "/task?id=2"):
        assert words in str(failure.value)
    assert turnscore.compare(good, bad).cases[["reply_a", "reply_b"]].values.tolist() == [
        ["Refunded 12.", "Done, twice."]
    ]
    assert turnscore.task(2, **where).figures["sessions"] == bad.figures["sessions"]
    assert signal.getsignal(signal.SIGINT) is handler


def test_an_async_bot_gets_the_history_side_by_side_inside_a_running_loop():
    heard, everyone = [], asyncio.Barrier(3)

    async def bot(messages):
        await asyncio.wait_for(everyone.wait(), 60)
        heard.append(list(messages))
        messages.clear()
        return f"Reply {len(heard[-1])}"

    async def short(turn):
        return turn.messages[-1]["content"] == turn.reply and len(turn.messages) < 3

    async def notebook():
        cases = pd.DataFrame({"session_id": [1, 1, 2, 2, 3, 3], "question": ["你好", "And?"] * 3})
        return turnscore.run(cases, bot=bot, checks=[short])

    assert list(asyncio.run(notebook()).turns.score) == [2, 0] * 3
    assert [(each["role"], each["content"]) for each in heard[-1]] == [
        ("user", "你好"),
        ("assistant", "Reply 1"),
        ("user", "And?"),
    ]


def test_a_fault_in_the_code_is_never_a_score():
    def bot(messages):
        replies = {"raises": lambda: {}["x"], "exits": sys.exit, "nothing": lambda: None}
        return replies.get(messages[0]["content"], lambda: "Hello")()

    def check(turn):
        return {"tool": lambda: turn.tools[0], "reason": lambda: "too dear", "no": lambda: False}[turn.question]()

    questions = ["raises", "exits", "nothing", "tool", "reason", "no"]
    result = turnscore.run([{"question": each} for each in questions], bot=bot, checks=[check])
    causes = ["KeyError: 'x', at test_functions.py", "SystemExit", "None", "IndexError", "too dear"]
    assert all(cause in error for cause, error in zip(causes, result.sessions.error[:5], strict=True))
    assert (result.figures["failed"], result.figures["unscored"], result.sessions.score.dropna().tolist()) == (
        3,
        2,
        [0],
    )
    assert list(result.sessions.question) == questions


def test_changed_code_is_another_check_and_costs_no_judge_call(serve):
    def at_most(limit):
        return lambda turn: turn.tools[0].arguments["amount"] <= limit

    judge = serve(lambda request: json.dumps({"reason": "Fine.", "score": 2}))
    by = {"judge_url": judge.url, "judge_model": "judge"}
    first = turnscore.run(CASES, bot=answer, checks=[at_most(30)], **by)
    with pytest.raises(turnscore.UserError, match="scored by other criteria"):
        turnscore.run(CASES, bot=answer, checks=[at_most(10)], baseline=first, **by)
    second = turnscore.run(CASES, bot=answer, checks=[at_most(12)], **by)
    assert [list(each.sessions.score) for each in (first, second)] == [[2, 2, 2], [2, 2, 0]]
    with pytest.raises(turnscore.UserError, match="has changed, so it is another check"):
        turnscore.resume(first, bot=answer, checks=[at_most(7)])
    assert list(turnscore.rescore(first, checks=[at_most(7)]).sessions.score) == [2, 0, 0]
    assert len(judge.requests) == 3


def test_a_function_answers_a_simulated_user(serve):
    model = {"judge_url": serve(cast()).url, "judge_model": "judge"}
    scenario = [{"scenario": "A parcel is late", "expected_outcome": "A new date"}]
    result = turnscore.run(scenario, bot=lambda messages: f"Turn {len(messages)}", simulate=True, max_turns=2, **model)
    assert (result.figures["sessions"]["scored"], result.turns.reply[0]) == (1, "Turn 1")


def test_code_checks_live_traffic():
    day = {"time": "2026-12-07 09:00", "question": "Refund me", "reply": "Done."}
    refund = [{"name": "refund", "arguments": {"amount": 7}}]
    talks = [day | {"session_id": order, "order": order, "tools": refund} for order in ("A1", "A2")]
    assert turnscore.log(talks, bot="Shop")["added"] == 2
    result = turnscore.score_log("Shop", checks=[right_amount], from_="2026-12-07")
    assert dict(zip(result.sessions.session_id, result.sessions.score, strict=True)) == {"A1": 2, "A2": 0}


def test_nothing_stored_or_imported_runs_code(store, dashboard, project):
    (project / "trap.py").write_text("open('sprung', 'w')\ndef check(turn): ...\n")
    (project / "rule.toml").write_text(
        'name="R"\nusable="a"\nbasic="b"\nunusable="c"\nchecks=["python: trap.py:check"]'
    )
    with pytest.raises(turnscore.UserError, match="cannot name Python code"):
        turnscore.run(CASES, bot=answer, rule="rule.toml")
    with pytest.raises(turnscore.UserError, match="cannot name Python code"):
        turnscore.run([{"question": "Hi", "checks": "python: trap.py:check"}], bot=answer)
    result = turnscore.run(CASES, bot=answer, checks=[right_amount], bot_name="Shop")
    with httpx2.Client(base_url=f"{dashboard}/api", trust_env=False) as api:
        new = {"set_id": get_task(store, 1).set_id}
        refusals = [
            api.post("/tasks/1/start"),
            api.post("/tasks/1/rescore"),
            api.post("/tasks", json=new | {"bot": "Shop"}),
            api.post("/tasks", json=new | {"type": "recorded", "checks": ["python: trap.py:check"]}),
            api.post("/schedules", json={"task": 1, "name": "Nightly"}),
        ]
        assert api.get("/tasks/1/figures").json()["sessions"] == result.figures["sessions"]
    assert ["needs Python code" in each.text for each in refusals] == [True] * 5
    assert (len(list_tasks(store)), (project / "sprung").exists()) == (1, False)


SLOW_BOT = """
import pathlib, time
def answer(messages):
    print("thinking")
    while messages[-1]["content"] == "Second" and not pathlib.Path("mended").exists():
        pathlib.Path("stuck").touch()
        time.sleep(0.02)
    return "Hello"
def polite(turn):
    return turn.reply == "Hello"
"""


@pytest.mark.slow
@pytest.mark.parametrize("served", [False, True])
def test_a_caller_that_dies_leaves_a_stopped_task_to_resume(request, tmp_path, served):
    command = Command(tmp_path)
    store = served and request.getfixturevalue("dashboard") and request.getfixturevalue("store")
    (tmp_path / "slow.py").write_text(SLOW_BOT)
    (tmp_path / "cases.csv").write_text("question\nFirst\nSecond\n")
    code = "--bot", "slow.py:answer", "--check", "python: slow.py:polite"
    with command.start("run", "cases.csv", *code) as process:
        until((tmp_path / "stuck").exists)
        process.kill()
    until(lambda: not store or get_task(store, 1).status != "running")
    assert turnscore.task(1).figures["status"] == "stopped"
    with pytest.raises(turnscore.UserError, match=r"needs Python code.*slow\.answer, python: polite@"):
        turnscore.resume(1)
    (tmp_path / "mended").touch()
    assert command.json("resume", 1, *code)["sessions"]["distribution"] == {"0": 0, "1": 0, "2": 2}


def test_ctrl_c_stops_the_task_and_reaches_the_caller(where):
    def bot(messages):
        until(lambda: any("progress" in each for each in stack_of(threading.main_thread())))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        until(lambda: turnscore.task(1, **where).figures["status"] == "stopped")
        return "Hello"

    with pytest.raises(KeyboardInterrupt):
        turnscore.run(CASES, bot=bot, checks=["contains: Hello"], concurrency=1, **where)
    assert turnscore.task(1, **where).figures["status"] == "stopped"


def stack_of(thread):
    return [frame.name for frame in traceback.extract_stack(sys._current_frames()[thread.ident])]


def test_a_test_stays_off_the_trends_unless_it_says_otherwise(store, dashboard):
    for flags in ({}, {"no_trend": False}, {}):
        turnscore.run(CASES, bot=answer, checks=[right_amount], **flags)
    assert [point.task.id for point in all_points(store)] == [2]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"bot": answer, "min_usble": 0.9}, "Did you mean --min-usable"),
        ({"bot": answer, "min_usable": 90}, "not a clear rate"),
        ({"bot": "absent.py:answer"}, "There is no file absent.py"),
        ({"bot": f"{SHOP}:PRICES"}, "has no function “PRICES”"),
        ({"bot": "broken.py:answer"}, "ZeroDivisionError: division by zero, at broken.py:1"),
        ({"bot": answer, "checks": ["python: right_amount"]}, "Write it like shop.py:answer"),
    ],
)
def test_bad_usage_is_refused_in_words(flags, words, monkeypatch):
    monkeypatch.syspath_prepend(".")  # so that what loading adds is undone
    Path("broken.py").write_text("1 / 0")
    with pytest.raises(turnscore.UserError, match=words):
        turnscore.run(CASES, **flags)
