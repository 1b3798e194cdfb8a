"""Which turn a trace holds, and which conversation it joins. tests/integration has the real libraries."""

import random

import pytest

from tests.logs.spans import call, chain, deliver, plain, said, span, tool, trace
from tests.logs.support import on_disk, score, stored
from tests.pages.conftest import tab  # noqa: F401 - a fixture
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.scoring import delete_conversations
from turnscore.core.logs.traces.assembling import pick_answer_span
from turnscore.core.store.logs import list_logs
from turnscore.core.store.tasks import list_tasks
from turnscore.core.values.evidence import Passage, ToolCall
from turnscore.core.values.logs import Selection
from turnscore.core.workspace import default_rule

Q, A, SEARCH = "How long do refunds take?", "Refunds take 7 days.", "refund duration policy"
Q2, A2 = "And shipping?", "Shipping is free."
REWRITE, ANSWER, GUARD = call(Q, SEARCH), call(Q, A), call(f"Is this safe? {A}", "SAFE")
TITLE = call(f"Give this a title: {Q}", "The time of refunds", name="title")
ORDER = ToolCall("get_order", {"order_id": 7}, "sent")


def langchain(kind, content, **more):
    return {"type": kind, "data": {"type": kind, "content": content, **more}}


def langfuse(kind, given, returned, *children):
    told = {"type": kind, "input": given, "output": returned}
    return span("get_order", {f"langfuse.observation.{key}": value for key, value in told.items()}, *children)


def traceloop(kind, given, returned, *children):
    told = {"span.kind": kind, "entity.name": "get_order", "entity.input": given, "entity.output": returned}
    return span(kind, {f"traceloop.{key}": value for key, value in told.items()}, *children)


def vercel(operation, *children, **told):
    return span(
        operation, {"ai.operationId": operation} | {f"ai.{key}": value for key, value in told.items()}, *children
    )


STATE = {"messages": [langchain("human", Q), langchain("ai", SEARCH), langchain("ai", A)], "verdict": "SAFE"}
APPS = {
    "a chain's own words": (chain(Q, A, call(f"Context: … {Q}", "7 days"), TITLE), A),
    "a graph's state": (chain({"messages": [["user", Q]]}, STATE, chain(STATE, "SAFE", GUARD)), A),
    "a state that names no reply": (chain({"query": Q}, {"draft": A, "ok": "yes"}, ANSWER, chain(Q, "SAFE", GUARD)), A),
    "an ID as the input": (chain({"message_id": "m-1"}, A, ANSWER, TITLE), A),
    "a canned reply": (chain(Q, "I cannot help.", ANSWER, GUARD), "I cannot help."),
    "no span around the calls": (plain(REWRITE, ANSWER, GUARD), A),
    "the question inside a prompt": (plain(REWRITE, call(f"Context: … {Q}", A), GUARD), A),
    "only the rewording is answered": (plain(REWRITE, call(SEARCH, A), GUARD), A),
    "a label that is a word of the question": (plain(call(f"Label: {Q}", "refunds"), call(Q, "No.")), "No."),
    "a marked guardrail": (plain(ANSWER, chain(None, None, TITLE, kind="GUARDRAIL")), A),
    "a model inside a tool": (plain(ANSWER, tool("{}", "done", TITLE)), A),
    "Python objects": (chain({"ev": "StartEvent()"}, f"StopEvent(result={A!r})", ANSWER, TITLE), A),
    "a reply in JSON": (langfuse("generation", [{"role": "user", "content": Q}], '{"days": 7}'), '{"days": 7}'),
    "thinking": (call(Q, f"<think>Hm.</think>{A}"), A),
    "the answer fails": (chain(Q, None, REWRITE, call(Q, None, error="503")), None),
    "it fails with no messages": (plain(REWRITE, chain(None, None, kind="LLM", error="503")), None),
    "a retry": (plain(call(Q, None, error="503"), ANSWER), A),
    "the app fails after it": (chain(Q, None, ANSWER, error="Tripwire"), None),
}


@pytest.mark.parametrize("name", APPS)
def test_the_turn_is_what_the_user_sent_and_was_sent_back(store, name):
    root, reply = APPS[name]
    deliver(store, trace(root))
    assert said(store) == [[(Q, reply)]]


KWARGS = {"args": [], "kwargs": {"order_id": 7}}
TOOL_OUTPUT = {"tool_name": "get_order", "raw_input": KWARGS, "raw_output": "sent"}
VERCEL_CALL = {"toolCall.name": "get_order", "toolCall.args": {"order_id": 7}, "toolCall.result": '"sent"'}
VERCEL_REPLY = {"prompt.messages": [{"role": "user", "content": [{"type": "text", "text": Q}]}], "response.text": A}
CONVENTIONS = {
    "langchain": plain(tool({"order_id": 7}, langchain("tool", "sent", tool_call_id="c")), ANSWER),
    "llamaindex": plain(tool({"kwargs": {"order_id": 7}}, TOOL_OUTPUT), ANSWER),
    "langfuse": langfuse("span", {"args": [Q], "kwargs": {}}, A, langfuse("tool", KWARGS, "sent"), TITLE),
    "traceloop": traceloop(
        "workflow", {"kwargs": {"question": Q}}, f'"{A}"', traceloop("tool", KWARGS, '"sent"'), TITLE
    ),
    "vercel": vercel(
        "ai.streamText",
        vercel("ai.toolCall", **VERCEL_CALL),
        vercel("ai.streamText.doStream", **VERCEL_REPLY),
        prompt={"system": "Be kind.", "prompt": Q},
    ),
}


@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_tools_call_is_taken_out_of_its_wrapper(store, name):
    deliver(store, trace(CONVENTIONS[name]))
    (found,) = stored(store, find_log(store, "Shop"))
    assert (said(store), found.turns[0].said.evidence.tools) == ([[(Q, A)]], (ORDER,))


def test_difys_chores_are_no_tools_and_its_project_names_the_bot(store):
    search = chain(f'"{Q}"', {"documents": [{"page_content": "7 days."}]}, kind="RETRIEVER")
    metadata = {"end_user_id": "u", "message_id": "m-1", "total_tokens": 9}
    inputs = {"sys.query": Q, "sys.user_id": "u"}
    root = chain(
        None,
        None,
        chain(
            inputs,
            {"answer": A},
            search,
            chain([{"role": "user", "text": Q}], {"text": A}, kind="LLM"),
            metadata=metadata,
        ),
        chain("[]", [Q2], name="suggested_question", kind="TOOL"),
        chain(Q, "Refunds", name="generate_conversation_name"),
    )
    deliver(store, trace(root), {"openinference.project.name": "Shop", "model_id": "Shop"})
    (found,) = stored(store, find_log(store, "Shop"))
    evidence = found.turns[0].said.evidence
    assert (said(store), found.fields) == ([[(Q, A)]], {"user": "u"})
    assert (evidence.passages, evidence.tools) == ((Passage("7 days."),), ())


def test_spans_nest_by_their_parents_whatever_the_clocks_say(store):
    spans = trace(plain(chain(Q, A, plain(call("Context: …", "7 days")))))
    spans[0]["endTimeUnixNano"] = str(int(spans[-1]["endTimeUnixNano"]) + 10**9)
    deliver(store, spans)
    assert said(store) == [[(Q, A)]]


def test_a_graph_that_lists_only_its_first_message_still_gives_the_latest(store):
    first = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": Q}
    history = [langchain("human", Q), langchain("ai", A), langchain("human", Q2)]
    deliver(store, trace(chain({"messages": history}, {"messages": [langchain("ai", A2)]}, **first)))
    assert said(store) == [[(Q, A), (Q2, A2)]]


def test_a_question_that_got_no_reply_is_stored_once(store):
    session = {"session.id": "s"}
    deliver(store, trace(call(Q, None, error="503", **session)) + trace(call(Q, "", Q2, A2, **session)))
    assert said(store) == [[(Q, None), (Q2, A2)]]


@pytest.mark.parametrize("ids", ["none", "one for each agent"])
def test_turns_join_alike_in_any_order(store, ids):
    def turn(*texts):
        def named(name):
            return {} if ids == "none" else {"gen_ai.conversation.id": name}

        rewrite, guard = call(texts[-2], SEARCH, **named(f"r{len(texts)}")), call(texts[-1], "OK", **named("g"))
        return trace(plain(rewrite, call(*texts, **named("s")), guard))

    spans = turn(Q, A) + turn(Q, A, Q2, A2) + turn(Q, A, Q2, A2, "Thanks", "You are welcome.")
    deliver(store, spans)
    (whole,) = stored(store, log := find_log(store, "Shop"))
    assert len(whole.turns) == 3
    for order in (spans[::-1], random.Random(1).sample(spans, len(spans))):
        delete_conversations(store, log, Selection())
        for each in order:
            deliver(store, [each])
        (again,) = stored(store, log)
        assert (again.id, [turn.said for turn in again.turns]) == (whole.id, [turn.said for turn in whole.turns])


def test_users_who_begin_alike_stay_apart(store):
    firsts = [call(f"Order {n}?", "Sent.") for n in (1, 2)] + [call(Q, A)] * 2
    seconds = [call("Order 1?", "Sent.", Q2, A2), call(Q, A, Q2, A2), call(Q, A, "Why?", "So.")]
    for root in [*firsts, *seconds, call("Order 2?", "Sent.", "Hi", "Hello.", **{"user.id": "other"})]:
        deliver(store, trace(root))
    assert said(store) == [
        [("Order 1?", "Sent."), (Q2, A2)],
        [("Order 2?", "Sent.")],
        [(Q, A), ("Why?", "So.")],
        [(Q, A), (Q2, A2)],
        [("Order 2?", "Sent."), ("Hi", "Hello.")],
    ]


def test_a_common_greeting_is_stored_once_for_each_user(store):
    for _ in range(2):
        deliver(store, [each for _ in range(30) for each in trace(call("Hi", "Hello."))])
    for batch in (range(25), range(25, 60)):
        deliver(store, [each for n in batch for each in trace(call("Hi", "Hello.", f"Order {n}?", "Sent."))])
    assert [len(turns) for turns in said(store)] == [2] * 60


def test_a_conversation_that_was_erased_by_field_does_not_return(store):
    spans = trace(plain(ANSWER, **{"session.id": "s", "user.id": "u"}))
    deliver(store, spans)
    delete_conversations(store, find_log(store, "Shop"), Selection(labels=("user=u",)))
    for each in spans:
        deliver(store, [each])
    assert said(store) == [] and A not in on_disk(store)


def test_sessions_named_by_phone_numbers_stay_apart_and_masked(store):
    for phone in ("4155550132", "4155550177"):
        *calls, root = trace(plain(call(f"My phone is {phone}", "Noted.", **{"session.id": phone})))
        deliver(store, calls), deliver(store, [root])
    assert len(said(store)) == 2 and "41555501" not in on_disk(store)


def test_the_page_shows_what_was_read_and_the_answer_is_picked_by_name(store, tab):  # noqa: F811
    assert "No trace has come yet" in tab("traces").text
    deliver(store, trace(plain(ANSWER, TITLE)) + trace(call("Title: tents", "Tents", name="title")))
    deliver(store, trace(plain(name="GET /health")) + trace(span("chat", {"gen_ai.operation.name": "chat"})))
    deliver(store, trace(plain(name="SELECT")), {"service.name": "database"})
    assert "Last traces" in tab("logs").text
    page = tab("traces", sender="shop")
    for words in ("do not tell which call", "title ← the answer", "GET /health", "capture of message content"):
        assert words in page.text
    page.choose("The span that holds the answer", "chat").click("Save and read the traces again")
    assert "chat ← the answer" in page.text and "It is no turn" in page.text and "do not tell" not in page.text
    deliver(store, trace(plain(call(Q2, A2), TITLE)))
    assert said(store) == [[(Q, A)], [(Q2, A2)]]
    assert "SELECT" in page.fill("Sender", "database").text and len(list_logs(store)) == 1


def test_calls_of_one_name_are_picked_by_number_and_a_scored_conversation_can_still_be_deleted(store):
    deliver(store, trace(plain(ANSWER, call(Q, "A title"))) + trace(call(Q2, A2)))
    log = find_log(store, "Shop")
    task_id = score(store, log, rule=default_rule(store).with_checks(["latency: 3000"]))
    pick_answer_span(store, log.bot_id, "chat #1")
    assert said(store) == [[(Q, A)], [(Q2, A2)]]
    assert delete_conversations(store, log, Selection()) == 2 and task_id and not list_tasks(store)


def test_a_pick_keeps_the_traces_that_were_stored_without_span_names(store):
    deliver(store, trace(call(Q, A, name="")) + trace(call(Q2, A2)) + trace(TITLE))
    pick_answer_span(store, find_log(store, "Shop").bot_id, "chat")
    assert said(store) == [[(Q, A)], [(Q2, A2)]]


def test_no_shape_of_attributes_or_parents_is_an_error(store):
    pick = random.Random(0)
    keys = [
        "role",
        "content",
        "type",
        "data",
        "kwargs",
        "args",
        "messages",
        "parts",
        "text",
        "tool_calls",
        "lc",
        "output",
        "input",
        "name",
        "id",
        "question",
    ]
    words = ["user", "assistant", "tool", "text", "tool_call", "tool_result", "human", Q, "", 7, None, True]
    kinds = [("openinference.span.kind", kind) for kind in ("LLM", "CHAIN", "TOOL", "RETRIEVER")]
    kinds += [
        ("langfuse.observation.type", "span"),
        ("traceloop.span.kind", "tool"),
        ("ai.operationId", "ai.streamText"),
    ]
    names = [
        "input.value",
        "output.value",
        "metadata",
        "tag.tags",
        "tool.name",
        "langfuse.observation.input",
        "traceloop.entity.input",
        "ai.prompt",
        "ai.response.toolCalls",
        "gen_ai.input.messages",
        "gen_ai.output.messages",
        "session.id",
        "user.id",
    ]

    def value(depth):
        if not depth or pick.random() < 0.25:
            return pick.choice(words)
        parts = [value(depth - 1) for _ in range(pick.randrange(4))]
        return parts if pick.random() < 0.4 else {pick.choice(keys): part for part in parts}

    def any_span():
        return span("any", dict([pick.choice(kinds)]) | {name: value(4) for name in pick.sample(names, 7)})

    spans = []
    for _ in range(150):
        own = trace(plain(*(any_span() for _ in range(4))))
        spans += [each | {"parentSpanId": pick.choice([*own, {"spanId": ""}])["spanId"]} for each in own]
    deliver(store, spans)
    assert all(question for turns in said(store) for question, _ in turns) and len(said(store)) > 10
