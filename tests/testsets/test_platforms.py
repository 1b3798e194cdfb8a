"""The logs of chat platforms and tracing tools, read with no flags."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from random import Random
from zoneinfo import ZoneInfo

import pytest

from tests.testsets.test_importing import lines, read, workbook
from tests.testsets.test_other_tools import table
from turnscore.core.logs.ratings import Scale, rating_in
from turnscore.core.logs.reading import dated
from turnscore.core.testsets.importing import Choices, conversations, map_files
from turnscore.core.values.evidence import Passage, ToolCall
from turnscore.core.values.i18n import UserError

Q1, A1, Q2, A2 = "Is there a lift?", "Yes, by the door.", "Where is room 7?", "On the top floor."
START = datetime(2026, 5, 4, 9, tzinfo=UTC)
T1, T2, EPOCH = "2026-05-04T09:00:00Z", "2026-05-04T09:01:00Z", int(START.timestamp())
PASSAGE, CALL = Passage("Room 7 is on top.", "rooms.md"), ToolCall("find", {"room": 7}, "top")
ARGUMENTS = '{"room": 7}'


def dify():
    shared = {"conversation_id": "c", "inputs": {}, "feedback": None, "retriever_resources": [], "agent_thoughts": []}
    second = {
        "feedback": {"rating": "dislike"},
        "retriever_resources": [{"document_name": PASSAGE.source, "content": PASSAGE.text}],
        "agent_thoughts": [{"tool": "find", "tool_input": '{"find": {"room": 7}}', "observation": '{"find": "top"}'}],
    }
    first = shared | {"query": Q1, "answer": f"<think>\nHm.\n</think>\n{A1}", "created_at": EPOCH}
    return {"data": [shared | second | {"query": Q2, "answer": A2, "created_at": EPOCH + 60}, first]}


def fastgpt_parts(text, *more):
    return [*more, {"type": "text", "text": {"content": text}}]


THOUGHT = {"type": "reasoning", "reasoning": {"content": "Hm."}}
FASTGPT_TOOL = {"type": "tool", "tools": [{"toolName": "find", "params": ARGUMENTS, "response": "top"}]}
FASTGPT = [fastgpt_parts(Q1), fastgpt_parts(A1, THOUGHT), fastgpt_parts(Q2), fastgpt_parts(A2, FASTGPT_TOOL)]


def fastgpt():
    items = [{"obj": obj, "value": value, "time": T1} for obj, value in zip(["Human", "AI"] * 2, FASTGPT, strict=True)]
    items[3] |= {"userBadFeedback": "No", "totalQuoteList": [{"q": PASSAGE.text, "sourceName": PASSAGE.source}]}
    return {"code": 200, "data": {"list": [each | {"chatId": "c"} for each in items], "total": 4}}


def coze():
    recall = {"chunks": [{"slice": PASSAGE.text, "meta": {"document": {"name": PASSAGE.source}}}]}
    said = [("question", Q1), ("answer", A1), ("follow_up", "More?"), ("question", Q2)]
    said += [("verbose", json.dumps({"msg_type": "knowledge_recall", "data": json.dumps(recall)}))]
    said += [("function_call", '{"name": "find", "arguments": {"room": 7}}'), ("tool_response", "top"), ("answer", A2)]
    shared = {"conversation_id": "c", "content_type": "text", "created_at": EPOCH, "reasoning_content": "Hm."}
    shared["chat_id"] = "1"
    messages = [
        shared | {"id": f"70{n}", "role": "user" if kind == "question" else "assistant", "type": kind, "content": text}
        for n, (kind, text) in enumerate(said)
    ]
    return {"code": 0, "data": messages[::-1]}


def rasa():
    events = [{"event": "user", "text": Q1}, {"event": "action", "name": "utter"}, {"event": "bot", "text": A1}]
    found = {"custom": {"sources": [{"text": PASSAGE.text, "source": PASSAGE.source}]}}
    events += [{"event": "user", "text": Q2}, {"event": "bot", "text": A2, "data": found}]
    events += [{"event": "slot", "name": "feedback", "value": "negative"}]
    return [event | {"sender_id": "c", "timestamp": EPOCH + n} for n, event in enumerate(events)]


def langsmith():
    shared = {"session_id": "project", "extra": {"metadata": {"thread_id": "c"}}, "start_time": T2[:-1]}
    history = [{"type": "human", "content": Q1}, {"type": "ai", "content": A1}, {"type": "human", "content": Q2}]
    child = shared | {"parent_run_id": "2", "trace_id": "2"}
    document = {"page_content": PASSAGE.text, "metadata": {"source": PASSAGE.source}}
    return [
        child | {"id": "3", "run_type": "llm", "inputs": {"prompt": "Is it safe?"}, "outputs": {"text": "SAFE"}},
        child | {"id": "4", "run_type": "retriever", "inputs": {"query": "7"}, "outputs": {"documents": [document]}},
        child | {"id": "5", "run_type": "tool", "name": "find", "inputs": {"room": 7}, "outputs": {"output": "top"}},
        shared
        | {"id": "2", "run_type": "chain", "inputs": {"messages": [["user", Q2]]}}
        | {"outputs": {"messages": [*history, {"type": "ai", "content": A2}]}}
        | {"feedback_stats": {"user_score": {"n": 1, "avg": 0.0}}},
        shared
        | {
            "id": "1",
            "run_type": "chain",
            "start_time": T1[:-1],
            "inputs": {"question": Q1},
            "outputs": {"output": A1},
        },
    ]


def langfuse():
    steps = [{"type": "RETRIEVER", "output": [{"text": PASSAGE.text, "source": PASSAGE.source}]}]
    steps += [{"type": "TOOL", "name": "find", "input": {"room": 7}, "output": "top"}]
    second = {"timestamp": T2, "input": {"args": [], "kwargs": {"query": Q2}}, "output": {"answer": A2}}
    second |= {"observations": steps, "scores": [{"name": "user-feedback", "value": 0}]}
    first = {"timestamp": T1, "input": Q1, "output": A1, "observations": ["id"], "scores": []}
    return {"data": [each | {"sessionId": "c"} for each in (second, first)], "meta": {"page": 1}}


def litellm():
    """With a session made up for each call, and a call that only asks for a tool."""
    call = {"id": "t", "function": {"name": "find", "arguments": ARGUMENTS}}
    said = [("system", "Be brief."), ("user", Q1), ("assistant", A1), ("user", Q2), ("assistant", None)]
    messages = [{"role": role, "content": text} for role, text in (*said, ("tool", "top"), ("assistant", A2))]
    messages[4]["tool_calls"], messages[5]["tool_call_id"] = [call], "t"
    return [
        {"call_type": "acompletion", "startTime": f"2026-05-04T09:0{end - 2}:00", "user": "u", "messages": {}}
        | {"session_id": "c" if end == 2 else str(end), "proxy_server_request": {"messages": messages[:end]}}
        | {"response": {"choices": [{"message": messages[end] | {"reasoning_content": "Hm."}}]}}
        for end in (6, 4, 2)
    ]


def open_webui():
    steps = [{"type": "function_call", "call_id": "t", "name": "find", "arguments": ARGUMENTS}]
    steps += [{"type": "function_call_output", "call_id": "t", "output": [{"type": "input_text", "text": "top"}]}]
    last = {"annotation": {"rating": -1}, "sources": [{"source": {"name": PASSAGE.source}, "document": [PASSAGE.text]}]}
    nodes = {
        "1": {"parentId": None, "role": "user", "content": Q1, "timestamp": EPOCH},
        "x": {"parentId": "1", "role": "assistant", "content": "Regenerated"},
        "2": {"parentId": "1", "role": "assistant", "content": f'<details type="reasoning">Hm.</details>\n{A1}'},
        "3": {"parentId": "2", "role": "user", "content": Q2, "timestamp": EPOCH + 60},
        "4": {"parentId": "3", "role": "assistant", "content": A2, "output": steps} | last,
    }
    empty = {"id": "new", "chat": {"history": {"currentId": None, "messages": {}}}}
    return [{"id": "c", "chat": {"history": {"currentId": "4", "messages": nodes}}}, empty]


def librechat():
    parts = [{"type": "think", "think": "Hm."}, {"type": "text", "text": A2}]
    parts += [{"type": "tool_call", "tool_call": {"name": "find", "args": ARGUMENTS, "output": "top"}}]
    said = [("1", "0", Q1), ("x", "1", "Regenerated"), ("2", "1", A1), ("3", "2", Q2), ("4", "3", "")]
    messages = [
        {"messageId": own, "parentMessageId": parent, "text": text, "isCreatedByUser": "?" in text, "createdAt": T1}
        for own, parent, text in said
    ]
    messages[-1] |= {"content": parts, "feedback": {"rating": "thumbsDown"}}
    return {"conversationId": "c", "messages": messages}


def chatgpt():
    said = [("user", Q1, "all"), ("assistant", "search()", "browser"), ("assistant", A1, "all")]
    said += [("user", Q2, "all"), ("assistant", A2, "all")]
    nodes = {
        str(n): {
            "parent": str(n - 1),
            "message": {"author": {"role": role}, "content": {"parts": [text]}, "recipient": to},
        }
        for n, (role, text, to) in enumerate(said)
    }
    return [{"id": "c", "create_time": EPOCH, "current_node": "4", "mapping": nodes}]


def logged(data, name="log.json", zone="Asia/Tokyo", **choices):
    data = data.encode() if isinstance(data, str) else data
    rows, _ = conversations(map_files([(name, data)], Choices(for_log=True, **choices)))
    return dated(rows, ZoneInfo(zone))


def assert_is_the_conversation(found, told):
    (conversation,) = found
    said = [turn.said for turn in conversation.turns]
    assert [(turn.question, turn.historical_reply) for turn in said] == [(Q1, A1), (Q2, A2)]
    assert (conversation.id, conversation.time, said[0].evidence.passages) == ("c", START, None)
    assert said[1].evidence.passages == ((PASSAGE,) if "passages" in told else None)
    assert said[1].evidence.tools == ((CALL,) if "tools" in told else None)
    assert Scale(1).is_pleased(rating_in(conversation.fields)) is (False if "rating" in told else None)


ALL = "passages tools rating"
TOLD = {dify: ALL, fastgpt: ALL, langsmith: ALL, langfuse: ALL, open_webui: ALL, coze: "passages tools"}
TOLD |= {rasa: "passages rating", litellm: "tools", librechat: "tools rating", chatgpt: ""}


@pytest.mark.parametrize("export", TOLD)
def test_a_platforms_json(export):
    assert_is_the_conversation(logged(json.dumps(export(), indent=1)), TOLD[export])


def test_exports_as_tables():
    details = [{"id": f"a{n}", "value": value} for n, value in enumerate(FASTGPT)]
    row = {"使用者": "u", "会话 ID": "c", "创建时间": T1, "用户反馈": {"good": [], "bad": [{}]}, "对话详情": details}
    assert_is_the_conversation(logged(f"Exported today\n{table(row)}Total,1", "log.csv"), "tools rating")
    assert_is_the_conversation(logged(table(*litellm()), "log.csv"), "tools")
    traces = [{"sessionId": "c", "timestamp": T1, "input": {"question": Q1}, "output": A1, "user-feedback": None}]
    traces += [traces[0] | {"timestamp": T2, "input": Q2, "output": A2, "user-feedback": [0]}]
    assert_is_the_conversation(logged(table(*traces), "log.csv"), "rating")


@pytest.mark.parametrize(
    "header",
    [
        "Conversation ID,User Questions,answer,User feedback,Section title + content,User,Question Time",
        "对话 ID,用户问题,回答,用户反馈,分段标题 + 内容,用户,提问时间",
    ],
)
def test_maxkb(header):
    rows = [["c", Q1, A1, "未投票", None, "Guest", "2026-05-04 18:00:00"]]
    rows += [["c", Q2, A2, "反对", f"{PASSAGE.source}:\n{PASSAGE.text}", "Guest", "2026-05-04 18:01:00"]]
    assert_is_the_conversation(logged(workbook(Log=[header.split(","), *rows]), "log.xlsx"), "passages rating")


def test_named_sessions_that_begin_alike_stay_apart_and_a_failed_call_has_no_reply():
    calls = [each | {"session_id": name} for name in "ab" for each in litellm()]
    assert [len(each.turns) for each in logged(json.dumps(calls))] == [2, 2]
    (failed,) = logged(json.dumps([litellm()[2] | {"status": "failure", "response": {"error": "Down"}}]))
    assert failed.turns[0].said.historical_reply is None


def test_a_payload_that_is_not_understood_is_asked_about():
    text = lines({"id": "1", "run_type": "chain", "start_time": T1, "inputs": {"ask": Q1}, "outputs": {"said": A1}})
    with pytest.raises(UserError, match=r"inputs\.ask.*--map"):
        logged(text)
    (found,) = logged(text, columns=["question=inputs.ask", "reply=outputs.said"])
    assert (found.turns[0].said.question, found.turns[0].said.historical_reply) == (Q1, A1)


def test_the_advice_works_on_a_help_desks_messages():
    said = [("a", "in", Q1), ("a", "out", A1), ("a", None, "Closed"), ("b", "in", Q2), ("b", "out", A2)]
    rows = [{"conversationId": c, "createdAt": T1, "way": way, "body": {"text": text}} for c, way, text in said]
    text = json.dumps({"messages": rows, "meta": {}})
    with pytest.raises(UserError, match="speaker and text with --bot-speaker"):
        logged(text)
    found = logged(text, columns=["speaker=way", "text=body.text"], bot_speakers=["out"])
    assert [(each.id, each.turns[0].said.historical_reply) for each in found] == [("a", A1), ("b", A2)]


def test_a_users_id_in_an_unknown_log_is_not_taken_for_the_question():
    with pytest.raises(UserError, match="could each be"):
        logged(lines({"time": T1, "user": "u1", "sent": {"words": Q1}, "response": A1}))


def test_a_log_without_replies_says_so():
    _, report = conversations(map_files([("log.csv", b"question,bot_says\nHi,Hello")]))
    assert "no column is read as the bot's reply" in str(report.notes[0])


def test_expected_tools_and_variables_become_checks():
    case = {"input": Q1, "expected_tools": [{"name": "find", "input_parameters": {"room": 7}}]}
    assert read(lines(case)).cases[0].turns[0].checks == ('tool: find {"room": 7}',)
    assert read("question,city,__expected\nQ,Oslo,contains: {{city}}").cases[0].turns[0].checks == ("contains: Oslo",)


@pytest.mark.parametrize("export", TOLD)
def test_a_damaged_export_is_read_or_refused(export):
    chance = Random(1)

    def damaged(value):
        if chance.random() < 0.04:
            return chance.choice([None, "", 7, [], {}, [None], {"text": []}, [[]], True])
        if isinstance(value, dict):
            return {key: damaged(part) for key, part in value.items() if chance.random() > 0.02}
        return list(map(damaged, value)) if isinstance(value, list) else value

    for _ in range(60):
        with suppress(UserError):
            assert all(each.turns for each in logged(json.dumps(damaged(export()))))
