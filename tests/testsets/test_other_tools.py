"""Files as other tools write them."""

import csv
import io
import json

import pytest

from tests.testsets.test_importing import lines, read, said, skipped
from turnscore.core.testsets.importing import Choices, conversations, map_files
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.i18n import UserError

Q, A = "Is there a lift?", "Yes, by the door"
ASKED, REPLIED = {"role": "user", "content": Q}, {"role": "assistant", "content": A}


def table(*records):
    out = io.StringIO()
    cells = ([json.dumps(v) if isinstance(v, dict | list) else v for v in record.values()] for record in records)
    csv.writer(out).writerows([records[0], *cells])
    return out.getvalue()


def only_turn(text, name="set.csv", **choices):
    ((turn,),) = [case.turns for case in read(text, name, **choices).cases]
    return turn


@pytest.mark.parametrize(
    "record",
    [
        {"input": Q, "target": [A]},
        {"input": [ASKED], "target": A},
        {"instruction": Q, "input": "", "output": A},
        {"id": "1", "input": {"query": Q, "lang": "en"}, "expectedOutput": {"text": A}, "metadata": None},
        {"inputs": {"question": Q}, "outputs": {"answer": A}},
        {"examples": [{"query": Q, "reference_contexts": ["…"], "reference_answer": A, "query_by": {"type": "ai"}}]},
        {"version": 2, "questions": [{"question": Q, "answer": A}]},
        {"question": [Q], "ground_truth": [A]},
        {"question": {"0": Q}, "answer": {"0": A}},
        {"user_input": Q, "reference": A},
    ],
)
def test_data_sets_give_expected_answers(record):
    assert said(read(json.dumps(record, indent=1), "set.json")) == [[(Q, A, None)]]


@pytest.mark.parametrize("write", [lines, table])
@pytest.mark.parametrize(
    "record",
    [
        {"messages": [ASKED], "response": A},
        {"input": {"messages": [ASKED]}, "output": REPLIED},
        {"input": [ASKED], "output": {"choices": [{"message": REPLIED}]}},
        {"timestamp": "2026-01-05T10:00:00Z", "input": {"args": [Q], "kwargs": {}}, "output": {"answer": A}},
        {"user_input": [{"type": "human", "content": Q}, {"type": "ai", "content": A, "tool_calls": None}]},
        {"conversations": [{"from": "human", "value": Q}, {"from": "gpt", "value": A}], "tools": '[{"name": "x"}]'},
        {"messages": [{"role": "user", "parts": [{"type": "text", "content": Q}]}, REPLIED]},
    ],
)
def test_logs_give_replies(record, write):
    turn = only_turn(write(record))
    assert (turn.question, turn.expected, turn.historical_reply, turn.evidence) == (Q, None, A, Evidence())


def test_lists_of_columns_must_agree():
    record = {"questions": ["a", "b"], "answer": ["x", "y"], "contexts": [["p"], []], "ground_truths": [["1", "2"], []]}
    cases = read(lines(record)).cases
    assert said(read(lines(record))) == [[("a", "1 | 2", "x")], [("b", None, "y")]]
    assert [case.turns[0].evidence.passages for case in cases] == [(Passage("p"),), ()]
    with pytest.raises(UserError, match="“answer” is not as long"):
        read(lines(record | {"answer": ["x"]}))


def test_alpaca_joins_its_input_and_keeps_its_history():
    record = {"instruction": "Cancel it", "input": "Order 5", "output": "Done", "history": [["Hi", "Hello"]]}
    assert said(read(lines(record))) == [[("Hi", "Hello", None), ("Cancel it\nOrder 5", "Done", None)]]


@pytest.mark.parametrize("text", ['{"answer": 1.50}', '["a", "b"]', "[urgent] help", '{"question": "x"}', "{x}"])
def test_text_that_looks_like_json_stays_as_typed(text):
    assert said(read(table({"question": text, "expected": text}))) == [[(text, text, None)]]
    assert said(read(table({"input": "Hi", "expected_output": text}))) == [[("Hi", text, None)]]
    assert said(read(table({"input": text}, {"input": "Hi"}))) == [[(text, None, None)], [("Hi", None, None)]]


def test_an_object_as_the_answer_keeps_its_numbers():
    assert only_turn('{"question": "Q", "answer": {"price": 1.50}}').expected == '{"price": 1.50}'
    assert only_turn('{"question": "Q", "answer": [{"price": 1.50}]}').expected == '[{"price": 1.50}]'


def test_a_user_beside_messages_is_no_question():
    records = {"user": "u1", "history": [ASKED, REPLIED]}, {"customer": {"id": 2}, "chat": [ASKED], "response": A}
    assert said(read(lines(*records))) == [[(Q, None, A)]] * 2
    assert only_turn(lines(records[0] | {"question": "And stairs?"})).question == "And stairs?"


@pytest.mark.parametrize("name", ["history", "chatHistory", "对话记录"])
def test_a_history_of_turns_is_one_conversation(name):
    turns = [{"user": Q, "bot": A}, {"user": "Thanks", "bot": "Bye"}]
    records = [{"id": 1, name: turns}, {"id": 2, "user": "ann", name: turns[:1]}]
    for text in (lines(*records), lines({"data": records})):
        imported = read(text)
        assert said(imported) == [[(Q, None, A), ("Thanks", None, "Bye")], [(Q, None, A)]]
        assert [case.session_id for case in imported.cases] == ["1", "2"]
    assert only_turn(lines(records[0] | {"question": "And stairs?"})).question == "And stairs?"
    assert len(read(lines({name: [turn | {"session_id": n} for n, turn in enumerate(turns)]})).cases) == 2


@pytest.mark.parametrize("nothing", ["", None])
def test_a_bots_empty_message_is_its_reply(nothing):
    silent = REPLIED | {"content": nothing}
    messages = [silent, ASKED, silent, ASKED | {"content": ""}, ASKED, silent, REPLIED, ASKED, silent]
    for text in (lines({"messages": messages}), table(*messages)):
        imported = read(text)
        assert said(imported) == [[(Q, None, ""), (Q, None, A), (Q, None, "")]]
        assert (imported.report.rows, imported.report.skipped_rows) == (7, 2)


@pytest.mark.parametrize("write", [lines, table])
def test_dotted_paths(write):
    text = write({"ask": {"body": {"words": Q}}, "got": {"hits": [{"line": A}]}})
    assert said(read(text, columns=["question=ask.body.words", "expected=got.hits.0.line"])) == [[(Q, A, None)]]
    with pytest.raises(UserError, match=r"no column “ask\.head”"):
        read(text, columns=["question=ask.head"])


@pytest.mark.parametrize(
    "text",
    [
        "time,session_id,question\n2026/1/5 10:02,s,c\n2026/1/5 9:59,s,b\n2026/1/5 9:59,s,a",
        "session_id,question,created_at\ns,b,1767600060\ns,c,1767600120\ns,a,1767600000",
        "date,time,session_id,question\n2026-01-05,10:02,s,c\n2026-01-05,10:01,s,b\n2026-01-05,9:59,s,a",
        "date,time,session_id,question\n2026-01-05,23:58,s,a\n2026-01-05,23:59,s,b\n2026-01-06,0:01,s,c",
        "session_id,question,date\ns,a,2026-01-05\ns,b,2026-01-05\ns,c,2026-01-05",
        "session_id,turn,question\ns,第十一轮,c\ns,第二轮,b\ns,首轮,a",
        "session_id,turn,question\ns,3rd,c\ns,Turn two,b\ns,First turn,a",
        "session_id,question\ns,a\n,b\n,c",
        "sep=|\nsession_id|question\ns|a\ns|b\ns|c",
    ],
)
def test_turns_come_in_the_order_said(text):
    assert [[turn.question for turn in case.turns] for case in read(text).cases] == [["a", "b", "c"]]


@pytest.mark.parametrize("remembered", [0, 1, 9])
def test_a_sessions_traces_make_one_case(remembered):
    questions, traces = [Q, Q, "Well?", "Thanks"], []
    for n, question in enumerate(questions):
        history = [m for text in questions[max(n - remembered, 0) : n] for m in (ASKED | {"content": text}, REPLIED)]
        asked = [*history, ASKED | {"content": question}]
        traces.append({"sessionId": "s", "timestamp": f"2026-01-05T10:0{n}:00Z", "input": asked, "output": A})
    assert said(read(lines(*traces[::-1], traces[1]))) == [[(question, None, A) for question in questions]]


def call(number):
    return {"id": f"c{number}", "function": {"name": "track", "arguments": json.dumps({"id": number})}}


@pytest.mark.parametrize(
    "middle",
    [
        [
            {"role": "assistant", "content": None, "tool_calls": [call(1), call(2)]},
            {"role": "tool", "tool_call_id": "c2", "content": ""},
            {"role": "tool", "tool_call_id": "c1", "content": "depot"},
        ],
        [
            {"role": "function_call", "content": '[{"name": "track", "arguments": {"id": 1}}]'},
            {"role": "observation", "content": "depot"},
            {"role": "assistant", "function_call": call(2)["function"]},
            {"role": "function", "content": ""},
        ],
        [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": f"c{n}", "name": "track", "input": {"id": n}} for n in (1, 2)],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "depot"}]},
            {"type": "function_call_output", "call_id": "c2", "output": ""},
        ],
    ],
)
def test_tool_messages_become_evidence(middle):
    imported = read(lines({"messages": [ASKED, *middle, REPLIED, ASKED, REPLIED]}))
    calls = (ToolCall("track", {"id": 1}, "depot"), ToolCall("track", {"id": 2}, ""))
    assert (said(imported), skipped(imported)) == ([[(Q, None, A)] * 2], [])
    assert [turn.evidence.tools for turn in imported.cases[0].turns] == [calls, ()]


@pytest.mark.parametrize("header", ["passages", "contexts", "retrieved_contexts", "retrieval_context"])
def test_columns_of_evidence(header):
    turn = only_turn(f"question,reply,{header},tool_calls,hand-over\nQ,R,\"['a', 'b']\",get_order,yes")
    assert turn.evidence == Evidence((Passage("a"), Passage("b")), (ToolCall("get_order"),), True)


def test_checks_and_must_pass():
    (case,) = read('question,checks,must_pass\nQ,"contains:a\n\nhand-over",yes').cases
    assert (case.turns[0].checks, case.must_pass) == (("contains: a", "hand-over"), True)
    turn = only_turn("text,__expected1,__expected2,__description\nQ,not-contains:x,Paris,About France")
    assert (turn.question, turn.checks) == ("Q", ("not-contains: x", "equals: Paris"))
    turn = only_turn("question,expected\nQ,not-contains: x")
    assert (turn.expected, turn.checks) == (None, ("not-contains: x",))
    typed = {"question": "Q", "checks": [{"type": "not-contains", "value": "x"}, {"check": "is-json"}]}
    assert only_turn(lines(typed)).checks == only_turn(table(typed)).checks == ("not-contains: x", "is-json")
    assert only_turn("question,expected\nQ,contains: nuts").expected == "contains: nuts"
    assert read("scenario,outcome,checks\nLate,A date,tool: track").cases[0].checks == ("tool: track",)


@pytest.mark.parametrize("column", ["checks", "__expected"])
@pytest.mark.parametrize("check", ["javascript: output.length", "similar(0.8):Hi", "contians: x"])
def test_an_unknown_check_is_refused(column, check):
    with pytest.raises(UserError, match=r"row 2: .* is not a known check"):
        read(f"question,{column}\nQ,{check}")


def test_a_date_above_the_header_is_no_header():
    assert only_turn("Date,2026-01-05\nquestion,owner,notes\nQ,me,").question == "Q"


def test_a_question_that_names_a_field_is_no_header():
    assert only_turn("问题,预期答案\n转人工,转人工").question == "转人工"


def test_lists_in_cells_as_pandas_writes_them():
    (case,) = read("question,ground_truths,tags,checks\nQ,\"['Pune', 'Poona']\",\"['a', 'b']\",[]").cases
    assert (case.turns[0].expected, case.tags, case.turns[0].checks) == ("Pune | Poona", ("a", "b"), ())


def test_skipped_rows_are_summed_up_by_cause():
    imported = read("question,answer\nQ,A\n" + ",A\n" * 12)
    assert skipped(imported) == ["set.csv, 12 rows (3, 4, 5, 6, 7, 8, 9, 10, 11, 12, …): it has no question"]
    assert imported.report.skipped_rows == 12


def test_a_log_keeps_times_and_other_columns():
    text = "id,time,question,answer,stars\na,2026-01-05 10:01,Two,B,5\na,2026-01-05 10:00,One,A,1\nb,,One,A,"
    (first, second), report = conversations(map_files([("log.csv", text.encode())]))
    assert [(turn.question, turn.historical_reply) for turn in first.case.turns] == [("One", "A"), ("Two", "B")]
    assert (first.time, first.times[1], first.case.fields) == ("2026-01-05 10:00", "2026-01-05 10:01", {"stars": "5"})
    assert (second.case.session_id, second.time, report.notes) == ("b", None, [])
    rows, _ = conversations(map_files([("log.csv", text.encode())], Choices(["session_id=", "expected=answer"])))
    assert [(row.case.session_id, row.case.turns[0].expected) for row in rows] == [(None, each) for each in "BAA"]


def test_a_session_that_is_logged_in_parts_is_one_case():
    parts = [{"session_id": "s", "time": f"2026-01-05 10:0{n}", "messages": [ASKED, REPLIED]} for n in (1, 2)]
    assert said(read(lines(*parts))) == [[(Q, None, A)] * 2]
    assert said(read(lines({"messages": [ASKED, ASKED], "response": A}))) == [[(f"{Q}\n{Q}", None, A)]]
