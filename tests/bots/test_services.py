"""What services really send: failures in disguise, thinking, hand-overs and evidence."""

import json
import threading

import pytest

from tests.bots.platforms import BOT_ID, KEY, chunk, coze, dify, event, ragflow, stream
from tests.support import Response, completion, error
from turnscore.core.bots import tidy_bot
from turnscore.core.bots.openai import MOST_ROUNDS
from turnscore.core.tasks import jobs
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.failures import Cause
from turnscore.core.values.sessions import Usage

FAQ, ORDER = (Passage("7 days", "faq.md"),), (ToolCall("get_order", {"id": 7}, "sent"),)
DIFY_END, RAGFLOW_END = dify("message_end", conversation_id="c"), event({"code": 0, "data": True})
DONE = event("[DONE]", "answer")


def play(kind, server, *questions, **options):
    bot = Target(tidy_bot(Endpoint(kind, server.url, options={"id": BOT_ID} | options, retries=2)), KEY)
    return jobs.play(jobs.Participants(bot), Case(tuple(map(ScriptTurn, questions or ["hi"]))), threading.Event())


def said(transcript):
    return transcript.failure.cause if transcript.failure else [turn.reply for turn in transcript.turns]


def message(text, name="message"):
    return dify(name, answer=text, conversation_id="c")


def prompt(kind, **params):
    return event({"interactive": {"type": kind, "params": params}}, "interactive")


def lines(*frames):
    return [json.dumps(frame).encode() + b"\n" for frame in frames]


STOPPED = dify("workflow_finished", data={"status": "stopped"})
FAILED_NODE = event([{"moduleType": "chatNode", "errorText": "upstream"}], "flowResponses")
CAUGHT_NODE = event([{"error": "upstream"}, {"moduleType": "answerNode"}], "flowResponses")
CHOICE = prompt("userSelect", description="Which?", userSelectOptions=[{"value": "Red"}])


@pytest.mark.parametrize(
    ("kind", "frames", "outcome"),
    [
        ("dify", [message("Ye", "agent_message"), message("s", "agent_message"), message("Yes"), DIFY_END], ["Yes"]),
        ("dify", [message("bad"), message("No.", "message_replace"), STOPPED, DIFY_END], ["No."]),
        ("dify", [message("Half"), STOPPED, DIFY_END], Cause.SERVER),
        ("dify", [message("<details open><summary> Thinking... </summary>Hm</details>\nYes"), DIFY_END], ["Yes"]),
        (
            "dify",
            [message("<details><summary>Terms</summary></details>"), DIFY_END],
            ["<details><summary>Terms</summary></details>"],
        ),
        ("dify", [message("<think>a</think><think>b</think>Wait.<think>\nc</think> Yes"), DIFY_END], ["Wait.Yes"]),
        ("dify", [message("<think>a</think><think>b"), DIFY_END], Cause.CUT_OFF),
        ("fastgpt", [DONE, FAILED_NODE], Cause.SERVER),
        ("fastgpt", [chunk("Looking…"), DONE, FAILED_NODE], Cause.SERVER),
        ("fastgpt", [chunk("Sorry"), CAUGHT_NODE, DONE], ["Sorry"]),
        ("fastgpt", [prompt("paymentPause"), DONE], Cause.QUOTA),
        ("fastgpt", [event({"name": "AI"}, "flowNodeStatus"), CHOICE, DONE], ["Which?\n[Red]"]),
        ("ragflow", [ragflow("<retrieving>log</retrieving>Yes", final=False), RAGFLOW_END], ["Yes"]),
        ("ragflow", [ragflow("Can&#x27;t: /a?b&copy=1", final=True), RAGFLOW_END], ["Can't: /a?b&copy=1"]),
        ("ragflow", [ragflow("Sent [ID: 1] (ID: 3)【ID: 4】 (ID: 48213)"), RAGFLOW_END], ["Sent (ID: 48213)"]),
        ("rasa", lines([{"text": "Hold on."}, {"custom": {"handoff": True}}]), ["Hold on."]),
        ("openai", lines({"error": {"message": "No connected db.", "type": "no_db_connection"}}), Cause.KEY),
        ("coze", [b'{"code": 4027, "msg": "Recharge."}'], Cause.QUOTA),
        ("openai", [chunk("Ye", "insufficient_system_resource")], Cause.SERVER),
        ("openai", [chunk("Ye", "content_filter")], Cause.REJECTED),
        ("openai", [chunk("", "sensitive")], Cause.REJECTED),
        ("http", lines({"answer": "Ye", "done": False}, {"answer": "s", "done": True}), ["Yes"]),
        ("http", lines({"answer": "Y", "done": False}, {"answer": "e", "done": False}), Cause.DROPPED),
        ("http", lines({"answer": "Y", "done": False}), Cause.DROPPED),
        ("http", [b'{\n"answer":\n\n"Yes"\n}\n'], ["Yes"]),
    ],
)
def test_only_the_whole_reply_is_stored(serve, kind, frames, outcome):
    assert said(play(kind, serve(lambda _: stream(frames)), stream_end="done=true")) == outcome


@pytest.mark.parametrize(
    ("status", "code", "cause"), [(400, "agent_not_published", Cause.MODEL), (429, "rate_limit_error", Cause.QUOTA)]
)
def test_an_unpublished_app_and_a_spent_plan_stop_the_task_at_once(serve, status, code, cause):
    server = serve(lambda _: Response(status, {"status": status, "code": code, "message": "No."}))
    assert (said(play("dify", server)), len(server.requests)) == (cause, 1)


def thought(**fields):
    return dify("agent_thought", id="t", tool="get_order", tool_input='{"get_order": {"id": 7}}', **fields)


def node(kind, **fields):
    return dify("node_finished", data={"node_type": kind, **fields})


def tool_event(name, **fields):
    return event({"tool": {"id": "t", **fields}}, name)


def note(kind, content):
    return event({"type": kind, "content": content}, "conversation.message.completed")


RECALL = json.dumps(
    {"chunks": [{"slice": "7 days", "meta": {"dataset": {"name": "x"}, "document": {"name": "faq.md"}}}]}
)
LOGGED = {"tool_call_name": "get_order", "tool_call_input": {"id": 7}, "tool_response": "sent"}
CALLED = {"name": "get_order", "args": {"id": 7}}
PATHS = {"passages_path": "hits[*].doc", "tools_path": "calls", "hand_over_path": "next=agent", "usage_path": "used"}
EVIDENCE = {
    "dify agent": (
        [
            thought(observation=""),
            thought(observation='{"get_order": "sent"}'),
            dify("message_end", metadata={"retriever_resources": [{"content": "7 days", "document_name": "faq.md"}]}),
        ],
        Evidence(FAQ, ORDER, False),
    ),
    "dify flow": (
        [
            node("knowledge-retrieval", outputs={"result": [{"content": "7 days", "title": "faq.md"}]}),
            node("tool", title="get_order", inputs={"id": 7}, outputs={"text": "sent"}),
            dify("agent_log", data={"id": "l", "data": {"output": LOGGED}}),
            DIFY_END,
        ],
        Evidence(FAQ, ORDER * 2, False),
    ),
    "dify silent": ([message("Yes"), DIFY_END], Evidence(None, (), False)),
    "coze": (
        [
            note("verbose", json.dumps({"msg_type": "knowledge_recall", "data": RECALL})),
            note("function_call", '{"name": "get_order", "arguments": {"id": 7}}'),
            note("tool_response", "sent"),
            coze("completed", "Yes"),
            event({}, "conversation.chat.completed"),
        ],
        Evidence(FAQ, ORDER),
    ),
    "fastgpt": (
        [
            tool_event("toolCall", toolName="get_order", params=""),
            tool_event("toolParams", params='{"id"'),
            tool_event("toolParams", params=": 7}"),
            tool_event("toolResponse", response="sent"),
            DONE,
            event([{"toolDetail": [{"quoteList": [{"q": "7 days", "sourceName": "faq.md"}]}]}], "flowResponses"),
        ],
        Evidence(FAQ, ORDER),
    ),
    "ragflow": (
        [ragflow("Yes", reference={"chunks": [{"content": "7 days", "document_name": "faq.md"}]}), RAGFLOW_END],
        Evidence(FAQ),
    ),
    "rasa": (
        lines([{"text": "Yes", "custom": {"sources": [{"text": "7 days", "source": "faq.md"}], "handoff": True}}]),
        Evidence(FAQ, None, True),
    ),
    "rasa with no hand-over": (lines([{"text": "Yes", "custom": {"handoff": False}}]), Evidence(handed_over=False)),
    "maiagent": (
        lines({"content": "Yes", "citations": [{"filename": "faq.md"}]}),
        Evidence((Passage("", "faq.md"),)),
    ),
    "http streamed": (
        [
            event({"hits": [{"doc": {"text": "7 days", "source": "faq.md"}}], "calls": [CALLED]}),
            event({"answer": "Yes", "calls": [CALLED | {"output": "sent"}], "next": "agent"}),
            DONE,
        ],
        Evidence(FAQ, ORDER, True),
    ),
    "http with none": (lines({"answer": "Yes"}), Evidence((), (), False)),
    "http with the key": (
        lines({"answer": None, "hits": [{"doc": KEY}], "calls": [{"name": "f", "args": {"k": KEY}, "result": KEY}]}),
        Evidence((Passage("***"),), (ToolCall("f", {"k": "***"}, "***"),), False),
    ),
}


@pytest.mark.parametrize("name", EVIDENCE)
def test_evidence_is_kept(serve, name):
    frames, evidence = EVIDENCE[name]
    [turn] = play(name.split()[0], serve(lambda _: stream(frames)), **PATHS).turns
    assert turn.evidence == evidence


def test_an_http_bot_tells_only_what_it_has_paths_for(serve):
    server = serve(
        lambda _: Response(200, {"answer": "Yes", "calls": ["f"], "used": {"inputTokens": 3, "output_tokens": 2}})
    )
    transcript = play("http", server, usage_path="used")
    assert (transcript.turns[0].evidence, transcript.usage) == (Evidence(), Usage(1, 3, 2))


def calls(*names, streamed=False):
    whole = [{"id": f"c{n}", "function": {"name": name, "arguments": '{"id": 7}'}} for n, name in enumerate(names)]
    if not streamed:
        choice = {"message": {"content": None, "tool_calls": whole}, "finish_reason": "tool_calls"}
        return Response(200, {"choices": [choice]})
    pieces = [
        {"index": n, "id": f"c{n}", "function": {"name": name, "arguments": '{"id"'}} for n, name in enumerate(names)
    ]
    pieces += [{"index": n, "function": {"arguments": ": 7}"}} for n in range(len(names))]
    return stream(
        [*(event({"choices": [{"delta": {"tool_calls": [each]}}]}) for each in pieces), chunk(None, "tool_calls")]
    )


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("dify", stream([message("Yes"), DIFY_END]), stream([dify("human_input_required"), dify("workflow_paused")])),
        ("rasa", Response(200, [{"text": "Yes"}]), Response(200, [])),
        ("openai", completion("Yes"), calls("to_human")),
    ],
)
def test_a_hand_over_is_played_once_and_ends_the_session(serve, kind, first, second):
    responses = iter([first, second])
    server = serve(lambda _: next(responses))
    transcript = play(kind, server, "a", "b", "c", hand_over_tool="to_human", tool_results='{"to_human": "ok"}')
    assert (said(transcript), len(server.requests), transcript.ending) == (["Yes", ""], 2, "handed_over")
    assert [bool(turn.evidence.handed_over) for turn in transcript.turns] == [False, True]


@pytest.mark.parametrize("paused", [True, False])
@pytest.mark.parametrize("before", [[], ["Yes"]])
def test_rasa_is_asked_whether_its_silence_is_a_pause(serve, before, paused):
    server = serve(lambda request: Response(200, [{"text": "Yes"}] if request.body["message"] == "Yes" else []))
    server.pages = {"/tracker": {"paused": paused}}
    transcript = play("rasa", server, *before, "Help")
    assert (said(transcript), transcript.ending == "handed_over") == ([*before, ""] if paused else Cause.SERVER, paused)


TOOLS = {"tools": '[{"name": "get_order"}]', "tool_results": '{"get_order": "sent"}'}


def strictly(answer):
    """As OpenAI does, refuses a call that has no tool's message."""

    def handle(request):
        messages = request.body["messages"]
        asked = [call["id"] for each in messages for call in each.get("tool_calls", ())]
        answered = [each["tool_call_id"] for each in messages if each["role"] == "tool"]
        return answer(messages[-1]) if asked == answered else error(400, "A call has no result.")

    return handle


@pytest.mark.parametrize("streamed", [False, True])
def test_the_tool_loop_runs_on_canned_results(serve, streamed):
    twice = ("get_order", "get_order")
    server = serve(
        strictly(lambda last: last["content"] if last["role"] == "tool" else calls(*twice, streamed=streamed))
    )
    transcript = play("openai", server, "a", "b", stream="on" * streamed, **TOOLS)
    assert [(turn.reply, turn.evidence.tools) for turn in transcript.turns] == [("sent", ORDER * 2)] * 2
    assert transcript.usage.calls == 4
    assert server.requests[0].body["tools"] == [{"type": "function", "function": {"name": "get_order"}}]


def test_a_call_with_no_result_is_the_reply_and_the_next_turn_works(serve):
    server = serve(strictly(lambda last: calls("refund") if last["content"] == "a" else "Yes"))
    first, second = play("openai", server, "a", "b", **TOOLS).turns
    assert (first.evidence.tools, second.reply, second.evidence.tools) == ((ToolCall("refund", {"id": 7}),), "Yes", ())


def test_a_model_s_call_with_blank_arguments_has_none(serve):
    call = {"id": "c", "function": {"name": "refund", "arguments": ""}}
    [turn] = play("openai", serve(lambda _: Response(200, {"choices": [{"message": {"tool_calls": [call]}}]}))).turns
    assert turn.evidence.tools == (ToolCall("refund", {}),)


def test_the_tool_loop_ends(serve):
    [turn] = play("openai", serve(strictly(lambda _: calls("get_order"))), **TOOLS).turns
    assert [call.result for call in turn.evidence.tools] == ["sent"] * (MOST_ROUNDS - 1) + [None]


@pytest.mark.parametrize("route", ["/workflows/run", "/completion-messages"])
def test_dify_apps_that_are_no_chats(serve, route):
    def app(request):
        if not request.path.endswith(route):
            return Response(400, {"code": "not_chat_app" if "chat" in request.path else "not_workflow_app"})
        text = "re: {ask} in {town}".format(**request.body["inputs"])
        finished = dify("workflow_finished", data={"status": "succeeded", "outputs": {"n": 1, "out": text}})
        return stream([finished] if "run" in route else [dify("message", answer=text), dify("message_end")])

    server = serve(app)
    form = [{"select": {"variable": "tone"}}, {"text-input": {"variable": "town"}}, {"paragraph": {"variable": "ask"}}]
    server.pages = {"/parameters": {"user_input_form": form}}
    assert said(play("dify", server, "a", "b", variables='{"town": "Rome"}')) == ["re: a in Rome", "re: b in Rome"]
    assert [request.path.endswith(route) for request in server.requests[-2:]] == [True, True]
    server.pages = {}
    assert said(play("dify", server, "a", variables='{"town": "Oslo", "ask": "{{question}}"}')) == ["re: a in Oslo"]


def test_ragflow_that_needs_the_messages(serve):
    def answer(request):
        text = " ".join(each["content"] for each in request.body["messages"])
        return stream([ragflow(text, session_id="s"), RAGFLOW_END])

    assert said(play("ragflow", serve(answer), "a", "b")) == ["a", "a a b"]


def test_ragflow_that_has_only_the_older_route(serve):
    def answer(request):
        if not request.path.endswith(f"/api/v1/chats/{BOT_ID}/completions"):
            return Response(200, {"code": 100, "message": "<NotFound '404: Not Found'>"})
        text = f"re: {request.body['question']}" if request.body.get("session_id") else "Hi, I am your assistant."
        return stream([ragflow(text, session_id="s"), RAGFLOW_END])

    server = serve(answer)
    assert [said(play("ragflow", server, "a", "b")) for _ in range(2)] == [["re: a", "re: b"]] * 2
    assert len(server.requests) == 1 + 2 * 3


def test_our_own_detail_is_translated_and_the_other_side_s_is_not(serve):
    ours = play("dify", serve(lambda _: stream([message("Ye")]))).failure
    theirs = play("dify", serve(lambda _: error(400, "No {such} thing"))).failure
    assert ours.message.text("zh-CN") == "机器人：连接中断（流在最后一个事件之前就结束了）"
    assert theirs.message.text("zh-CN").endswith("（HTTP 400: No {such} thing）")
