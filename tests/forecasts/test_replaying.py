"""A replay is not the live day: tools, greetings and last words."""

import json
from pathlib import Path

import pytest

import turnscore
from tests.logs.support import at, judge, log_with
from tests.support import Response
from turnscore.core.judging.prompt import MASKED, REPLAYED
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, ToolCall
from turnscore.core.values.logs import Conversation, LogTurn
from turnscore.core.values.recorded import RecordedTools


def order(number, status):
    return ToolCall("order", {"id": number}, status)


TURNS = (
    ScriptTurn(None, None, "Hello!"),
    ScriptTurn("A1? Call [PHONE]", None, "packed", Evidence(tools=(order("A1", "packed"),))),
    ScriptTurn("A1 now?", None, "shipped", Evidence(tools=(order("A1", "shipped"),))),
    ScriptTurn("Thanks"),
)


@pytest.fixture
def logged(store):
    return log_with(store, [Conversation("c1", at(0), tuple(map(LogTurn, TURNS)))])


def agent(request):
    if request.model == "judge":
        return judge(request)
    if request.body["messages"][-1]["role"] == "tool":
        return request.last
    call = {"id": "1", "type": "function", "function": {"name": "order", "arguments": '{"id": "A1"}'}}
    return Response(200, {"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})


@pytest.mark.parametrize(
    ("turn", "calls", "results"),
    [
        (0, [("order", "A1")], ["packed"]),
        (2, [("order", "A1")], ["shipped"]),
        (0, [("order", "B2")], ["lost"]),
        (1, [("order", "other"), ("order", "other"), ("order", "other")], ["shipped", "lost", None]),
        (2, [("order", "other"), ("refund", "A1")], [None, None]),
    ],
)
def test_a_call_gets_the_nearest_equal_calls_result_or_else_its_turns(turn, calls, results):
    recorded = RecordedTools([[order("A1", "packed")], [order("A1", "shipped"), order("B2", "lost")], []], turn)
    assert [recorded.result(name, {"id": number}) for name, number in calls] == results


def test_a_bot_with_our_tool_loop_gets_the_days_results_and_is_the_same_conversation(logged, command, server):
    server.handler = agent
    found = command.forecast("--bot-tools", json.dumps([{"name": "order"}]))
    assert (found["paired"], len(server.calls("new"))) == (1, 4)
    (asked,) = server.calls("judge")
    assert REPLAYED in asked.body["messages"][0]["content"]
    assert MASKED in asked.body["messages"][0]["content"]


def test_a_call_that_the_day_has_no_result_for_is_warned_of(store, command, server):
    log_with(store, [Conversation("c1", at(0), (LogTurn(ScriptTurn("A1?", None, "No idea.")),))])
    server.handler = agent
    (warning,) = command.forecast("--bot-tools", json.dumps([{"name": "order"}]))["warnings"]
    assert warning.startswith("In 1 conversation, Shop v1 called a tool whose result the log does not have")


def test_a_bot_with_its_own_tools_is_not_called_until_it_is_confirmed(logged, command, server):
    server.handler = agent
    assert "--test-system" in command.forecast(exits=2)["error"]
    assert server.requests == []
    assert command.forecast("--test-system")["paired"] == 1


def test_a_function_that_asks_for_them_gets_the_days_results(store, logged, server):
    def answer(messages, tool_result=None):
        status = tool_result("order", {"id": "A1"})
        return {"reply": status, "tools": [{"name": "order", "arguments": {"id": "A1"}, "result": status}]}

    store.close()
    judged = {"judge_url": server.url, "judge_model": "judge"}
    with pytest.raises(turnscore.UserError, match="test system"):
        turnscore.forecast("Shop", bot=lambda messages: "Done.", **judged)
    result = turnscore.forecast("Shop", bot=answer, **judged)
    assert (result.passed, result.verdict, len(server.requests)) == (True, "unclear", 1)
    assert list(result.turns["reply"]) == ["Hello!", "packed", "shipped"]
    assert "usable goes from 100.0% to 100.0%" in result.markdown


def test_both_sides_can_be_functions(logged, command):
    Path("shop.py").write_text("def old(messages):\n    return 'Sorry'\n\n\ndef new(messages):\n    return 'Yes'\n")
    bots = ("--bot", "shop.py:new", "--against", "shop.py:old", "--test-system")
    assert command("forecast", "--log", "Shop", *bots, *command.judge, "--json")["fixed"] == ["c1"]
