import io
import json
import subprocess
import sys
import zipfile
from datetime import datetime, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from openpyxl import Workbook

from benchmarks.drills.oversized import repeating
from turnscore.core.files.reading import read_file
from turnscore.core.paths import ROOT
from turnscore.core.testsets.importing import Choices, assemble, conversations, map_files, read_cases
from turnscore.core.testsets.mapping.columns import Field, column_names, guess
from turnscore.core.values.cases import Case, Marks, Scenario, ScriptTurn
from turnscore.core.values.i18n import UserError


def read(data, name="set.csv", **choices):
    return read_cases([(name, data.encode() if isinstance(data, str) else data)], Choices(**choices))


def said(imported):
    return [[(t.question, t.expected, t.historical_reply) for t in case.turns] for case in imported.cases]


def skipped(imported):
    return [str(message) for message in imported.report.skipped]


def workbook(merged=(), **sheets):
    book, out = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(out)
    return out.getvalue()


def lines(*records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "big5"])
def test_encodings_and_delimiters(encoding, delimiter):
    text = "問題,預期答案\r\n如何申請退款？,請到會員中心辦理\r\n".replace(",", delimiter)
    assert said(read(text.encode(encoding))) == [[("如何申請退款？", "請到會員中心辦理", None)]]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "big5"])
@pytest.mark.parametrize("position", [37, 250, 444])
def test_one_chinese_row_among_english_ones(encoding, position):
    rows = [f"Where is my order number {n}?" for n in range(500)]
    rows[position] = "請問我的訂單什麼時候可以送到？" if encoding == "big5" else "请问我的订单什么时候可以送到？"
    assert said(read("\n".join(["question", *rows]).encode(encoding)))[position] == [(rows[position], None, None)]


@pytest.mark.parametrize("end", ["\r", "\v\n", None])
def test_utf8_whose_first_odd_character_comes_late(end):
    rows = [*(f"Where is order {n}? {'Please. ' * 300}" for n in range(100)), "It’s 退货"]
    array = json.dumps([{"question": row} for row in rows], ensure_ascii=False)  # on one line
    imported = read(end.join(["question", *rows])) if end else read(array, "cases.json")
    assert (said(imported)[-1], imported.report.notes) == ([(rows[-1], None, None)], [])


@pytest.mark.parametrize(("encoding", "header"), [("gbk", "问题,预期答案"), ("big5", "問題,預期答案")])
def test_a_chinese_header_over_english_rows(encoding, header):
    rows = [f"Where is my order number {n}?,On its way" for n in range(50)]
    assert said(read("\n".join([header, *rows]).encode(encoding)))[0] == [(*rows[0].split(","), None)]


def test_curly_apostrophes_are_not_taken_for_chinese():
    rows = [f"I’d like order {n}, it’s late" if n % 9 == 0 else f"Where is order {n}?" for n in range(50)]
    assert [turns[0][0] for turns in said(read("\n".join(["question;x", *rows]).encode("cp1252")))] == rows


@pytest.mark.parametrize(
    ("encoding", "text"), [("gbk", "退货"), ("gbk", "发票"), ("big5", "運費"), ("cp1252", "It’s £5")]
)
def test_a_file_of_a_few_characters(encoding, text):
    assert said(read(f"question\n{text}".encode(encoding))) == [[(text, None, None)]]


@pytest.mark.parametrize("text", ["你question", "有XL码吗", "Thanks😀", "It’s £5", "~{<:~}", "+AGE-"])
def test_valid_utf8_is_never_taken_for_another_encoding(text):
    imported = read(f"question\n{text}")
    assert (said(imported), imported.report.notes) == ([[(text, None, None)]], [])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends(end):
    text = 'question,answer\n"Hi\nyou",a\u2028b\0\n\n"Pro" one,c'.replace("\n", end)
    assert said(read(text)) == [[(f"Hi{end}you", "a\u2028b\ufffd", None)], [('"Pro" one', "c", None)]]


def test_western_excel_csv():
    assert said(read("question\nWhat’s a café?".encode("cp1252"))) == [[("What’s a café?", None, None)]]


@pytest.mark.parametrize(
    "text",
    [
        " QUESTION ,Ground Truth\n\n,,\nHi,Hello",
        "Export of May, final\n\nquestion,answer\nHi,Hello\nTotal,1",
        "```csv\nquestion,answer\nHi,Hello\n```",
        "sep=;\nquestion;answer;\nHi;Hello;",
        'question, answer\nHi, "Hello"',
        'question,answer\n"Hi" ,"Hello" ',
        "问题（必填）,回答\nname,content\nHi,Hello\n问题（必填）,回答",
        "query_id,query,expected_points,notes\n1,Hi,Hello,x",
        "场景,问题,预期结果\n售后,,\n售后,Hi,Hello",
        "question,expected_intent,Expected result\nHi,greet,Hello",
        "answer,ground_truth,question\nNo,Hello,Hi",
    ],
)
def test_untidy_files_read_as_the_clean_one(text):
    assert [replace(case, fields={}) for case in read(text).cases] == [Case((ScriptTurn("Hi", "Hello"),))]


@pytest.mark.parametrize("text", ["007", "N/A", "1e5", "{{x}}", "=1+1", "'tis", '"Pro" or "Max"', "yes, and, no"])
def test_text_is_kept_as_typed(text):
    assert said(read(f"question,answer\nHi,{text}\n")) == [[("Hi", text, None)]]


def test_turns_are_grouped_and_ordered():
    imported = read("session_id,turn,question\na,2E+00,a2\nb,1,b1\n,2.0,b2\na,第1轮,a1\n,1,c1\n,2,c2\n,,d1")
    assert [(case.session_id, [turn.question for turn in case.turns]) for case in imported.cases] == [
        ("a", ["a1", "a2"]),
        ("b", ["b1", "b2"]),
        (None, ["c1", "c2"]),
        (None, ["d1"]),
    ]


def test_the_report_accounts_for_every_row():
    imported = read("My title\nquestion,answer,owner\nHi,Hello,QA\n,Orphan,QA\nHi,Hello,QA")
    assert (len(imported.cases), imported.report.rows, imported.report.repeats) == (2, 2, 1)
    assert skipped(imported) == ["set.csv, row 1: it is above the header", "set.csv, row 4: it has no question"]
    assert list(map(str, imported.report.notes)) == ["set.csv: kept as fields: owner"]


def test_a_call_log_where_the_bot_speaks_first():
    imported = read("会话ID,角色,内容\n1,机器人,您好\n1,用户,喂\n,用户,哪位\n1,机器人,银行\n1,机器人,客服\n1,用户,再见")
    assert said(imported) == [[(None, None, "您好"), ("喂\n哪位", None, "银行\n客服"), ("再见", None, None)]]


def test_unknown_speakers_need_a_choice():
    log = "session,speaker,text\n1,left,Hi\n1,right,Hello"
    with pytest.raises(UserError, match=r"which speaker is the bot \(left, right\)"):
        read(log)
    with pytest.raises(UserError, match="no speaker has that name"):
        read(log, bot_speakers=["middle"])
    assert said(read(log, bot_speakers=["Right"])) == [[("Hi", None, "Hello")]]


def test_scenarios_beside_scripts():
    cases = read("question,scenario,expected_outcome,persona\nHi,,,\n,Late parcel,A date,Curt").cases
    assert cases == [Case((ScriptTurn("Hi"),)), Case(scenario=Scenario("Late parcel", "A date", "Curt"))]


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("in,out\nHi,Hello", {"columns": ["question=in", "expected=B"]}),
        ("title\nout,in\nHello,Hi", {"columns": ["question=2", "ground_truth=a"], "header_row": 2}),
        ("Hi,Hello", {"no_header": True}),
        ("question,expected_score,expected_words\nHi,2,Hello", {"columns": ["expected=C"]}),
        ("question,answer,bot\nHi,No,Hello", {"columns": ["expected=bot"]}),
        ("question,answer,bot\nHi,Hello,No", {"columns": ["historical_reply="]}),
    ],
)
def test_flags_choose_the_mapping(text, choices):
    assert said(read(text, **choices)) == [[("Hi", "Hello", None)]]


def test_a_page_gets_a_mapping_to_offer():
    (sheet,) = read_file("set.csv", b"How much is it?,Five dollars\n")
    best = guess(sheet)
    assert not best.sure
    assert (best.mapping.header_row, best.mapping.columns) == (None, {Field.QUESTION: 0, Field.EXPECTED: 1})
    assert column_names(sheet, None) == ["A: How much is it?", "B: Five dollars"]
    assert said(assemble([(sheet, best.mapping)])) == [[("How much is it?", "Five dollars", None)]]


def test_scores_are_read_only_when_mapped():
    text = "session_id,question,bot,score,reason\na,Q,R,2,Right\nb,Q1,R1,0,Wrong\nb,Q2,R2,,\nc,Q,R,,"
    assert [case.marks for case in read(text).cases] == [None] * 3
    marks = [case.marks for case in read(text, columns=["score=score", "reason=reason"]).cases]
    assert marks == [Marks(2, "Right", (2,)), Marks(None, "Wrong", (0, None)), None]


@pytest.mark.parametrize(
    ("text", "choices", "cause"),
    [
        ("", {}, "set.csv: it is empty"),
        ("question,answer\n", {}, "no row holds a question"),
        ("Hi,Hello\nBye,See you", {}, "no header is recognised; row 1"),
        ("Hi,Hello\nBye,See you", {"columns": ["question=A"]}, "no header is recognised"),
        ("1,user,Hi\n1,bot,Hello", {}, "no header is recognised"),
        ("1,user,text\n1,bot,Hello", {}, "no header is recognised"),
        ("Hi,Hello\nSay it,question\nBye,Bye", {}, "no header is recognised"),
        ("question,question\na,b", {}, "columns A, B could each be"),
        ("user,message,reply\nann,Hi,Hello", {}, "columns A, B could each be “Question”"),
        ("user,msg,reply\nann,Hi,Hello", {}, "columns A, B could each be “Question”"),
        ('{"user": "u1", "log": [["Hi", "Hello"]]}', {}, "columns A, B could each be “Question”"),
        ('{"user": "Eh", "history": [{"role": "bot", "text": "Hi"}], "bot": "Hm"}', {}, "columns A, B could each be"),
        ("客户,咨询内容,客服回复\n张三,在吗,在的", {}, "columns A, B could each be “Question”"),
        ("question,reply,expected_score\nHi,Hello,2", {}, "whether “expected_score” is the expected answer"),
        ("问题,output,预期意图\n在吗,在的,问候", {}, "whether “预期意图” is the expected answer"),
        ("question\nHi", {"columns": ["expected=C"]}, "no column “C”"),
        ("question\nHi", {"columns": ["colour=A"]}, "is not FIELD=COLUMN"),
        ("session_id,turn,question\na,1,x\na,1,y", {}, "row 3: row 2 is already turn 1"),
        ("session_id,turn,question\na,1,x\na,,y", {}, "row 3: it has no turn number"),
        ("session_id,turn,question\n,2,x", {}, "row 2: turn 2 has no session"),
        ("turn,question\n1.5,x", {}, "row 2: the turn “1.5”"),
        ('question,answer\n"Hi,Hello\nBye,Bye', {}, "row 2: a quotation mark"),
        ("question,answer,tags\nHi, you,Hello,x", {}, "row 2: it has more cells"),
        ("question,flaky\nHi,maybe", {}, "neither true nor false"),
        ("question,stars\nHi,5", {"columns": ["score=stars"]}, "row 2: the score “5”"),
        ("session,question,s\na,x,1\na,y,2", {"columns": ["session_score=C"]}, "row 3: its score contradicts"),
        ("scenario,expected_outcome\nLate parcel,", {}, "row 2: the scenario has no expected outcome"),
        ('{"question": "a"}\n{"question": ', {}, "row 2: it is not valid JSON"),
        ("<html><table><tr><td>question</td></tr></table>", {}, "save it as XLSX"),
        (b"%PDF-1.7 question", {}, "save it as XLSX"),
        ("question\n你好吗".encode("utf-8-sig")[:-1], {}, "save it as XLSX"),
        (b"PK\x03\x04 cut off", {}, "it is damaged"),
        pytest.param("session,question\n" + "a,x\n" * 501, {}, "more than 500 turns", id="turns"),
        pytest.param("question" + "," * 20_000, {}, "more than 16,384 columns", id="columns"),
        pytest.param("question\n" + "x" * 32_001, {}, "row 2: a cell has more than 32,000", id="cell"),
        pytest.param('question\n"' + "x" * 1_000_001 + '"', {}, "row 2: a cell has more than", id="huge cell"),
        pytest.param("question\n" + "," * 1_000_001, {}, "more than 16,384 columns", id="huge line"),
        pytest.param("question\n" + "x\n" * 200_001, {}, "more than 200,000 rows", id="rows"),
    ],
)
def test_refusals_name_the_cause(text, choices, cause):
    with pytest.raises(UserError, match=cause):
        read(text, **choices)


def test_workbooks_read_as_they_show():
    rows = [["session_id", "question", "answer"], [7, 0.1 + 0.2, True], [None, datetime(2024, 5, 1).date(), "#N/A"]]
    imported = read(workbook(["A2:A3"], Cases=rows, Notes=[["Ask before editing"]]), "set.xlsx")
    assert imported.cases == [Case((ScriptTurn("0.3", "TRUE"), ScriptTurn("2024-05-01", "#N/A")), session_id="7")]
    assert skipped(imported) == ["set.xlsx, sheet Notes: no columns are mapped, so its 1 row is left out"]


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.5, "0%", "50%"),
        (7, "000", "007"),
        (1234.5, '"¥"#,##0.00_ ', "¥1,234.50"),
        (7, '0"天"', "7天"),
        (timedelta(hours=36, minutes=10), "[h]:mm", "36:10"),
        (timedelta(seconds=3723), "[h]:mm:ss", "1:02:03"),
        (time(9), "h:mm", "9:00"),
        (datetime(2024, 5, 1), 'm"月"d"日"', "5月1日"),
        (datetime(2024, 5, 1), "mm-dd-yy", "2024-05-01"),  # Excel's name for the reader's own short date
        (datetime(2024, 5, 1, 9, 30), "yyyy/m/d h:mm", "2024-05-01 09:30:00"),
        (123456789012, "0.00E+00", "123456789012"),
        (7, ";;;", "7"),
        (1e300, "0.00", "1e+300"),
        ("0.5", "0%", "0.5"),
    ],
)
def test_a_cell_arrives_in_its_display_format(value, code, text):
    book, out = Workbook(), io.BytesIO()
    sheet = book.create_sheet("Q&A")
    sheet["B2"], sheet["C2"], sheet["B3"], sheet["C3"] = "question", "answer", 0.5, value
    sheet["C3"].number_format = code
    book.save(out)
    assert said(read(out.getvalue(), "set.xlsx")) == [[("0.5", text, None)]]


def test_a_hidden_sheet_and_a_guessed_encoding_are_pointed_out():
    book, out = Workbook(), io.BytesIO()
    sheet = book.create_sheet("Old")
    sheet["A1"], sheet["A2"], sheet.sheet_state = "question", "Hi", "hidden"
    book.save(out)
    imported = read_cases([("a.xlsx", out.getvalue()), ("b.csv", "问题\n如何申请退款？".encode("gbk"))])
    notes = [str(note).split(";")[0] for note in imported.report.notes]
    assert (len(imported.cases), notes) == (2, ["a.xlsx, sheet Old: it is hidden in Excel", "b.csv: read as GBK"])


def test_merged_headers_and_headings_are_no_cases():
    rows = [["问题", "答案"], [None, "标准", "备注"], ["一、售后"], ["能退吗", "能"], ["在吗"]]
    imported = read(workbook(["A1:A2", "B1:C1", "A3:C3", "B5:C5"], Cases=rows), "set.xlsx")
    assert said(imported) == [[("能退吗", "能", None)], [("在吗", None, None)]]
    assert [note.partition(", row ")[2] for note in skipped(imported)] == [
        "2: it is another header row",
        "3: it is a heading merged across the columns",
    ]


def test_sheets_and_files_keep_their_sessions_apart():
    rows = [["session_id", "turn", "question"], [1, 1, "Hi"]]
    files = [("a.xlsx", workbook(One=rows, Two=rows)), ("b.csv", b"session_id,question\n1,Hi")]
    assert said(read_cases(files)) == [[("Hi", None, None)]] * 3


def test_oversized_files_are_refused_unread():
    with pytest.raises(UserError, match="larger than 50 MB"):
        read(bytes(50 * 2**20 + 1))
    book, out = Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD100000"] = "question", "stray"
    book.save(out)
    with pytest.raises(UserError, match="20,000,000 cells"):
        read(out.getvalue())
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("x", "w") as part:
        for _ in range(301):
            part.write(bytes(2**20))
    with pytest.raises(UserError, match="unpacks to more than"):
        read(out.getvalue())


def test_formatting_down_to_the_last_row_is_no_size():
    book, out = Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = "question", "Hi"
    book.active["A1048576"].number_format = "@"
    book.save(out)
    assert said(read(out.getvalue())) == [[("Hi", None, None)]]


def test_a_list_of_tags_holds_no_blank_one():
    assert read(lines({"question": "Hi", "tags": [" a, b ", "", None, 7]})).cases[0].tags == ("a, b", "7")


def test_openai_logs():
    messages = [
        {"role": "system", "content": "Be kind. " * 9000},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": {}}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "42"},
        {"role": "assistant", "content": "Hello"},
    ]
    call = {"request": {"messages": messages[:2]}, "response": {"choices": [{"message": messages[-1]}]}}
    assert (
        said(read(lines({"messages": messages, "prompt": "v2"}, call, messages), "log.jsonl"))
        == [[("Hi", None, "Hello")]] * 3
    )


def test_flat_objects_keep_their_text():
    text = '{"Question": "a\\ud800\\u0000", "answer": 1e5}\n{"question": "b", "answer": ["x", "y"]}'
    assert said(read(text, "set.jsonl")) == [[("a\ufffd\ufffd", "1e5", None)], [("b", "x | y", None)]]


def test_labelled_sessions():
    turns = [{"user": "Hi", "bot": "", "label": 0, "reasons": ["Mute", "Rude"]}, {"user": "", "bot": "Eh", "label": 1}]
    flags = ["score=label", "session_score=session_label", "reason=reasons"]
    (case,) = read(lines({"id": "s1", "turns": turns, "label": 2}), "set.jsonl", columns=flags).cases
    script = (ScriptTurn("Hi", None, ""), ScriptTurn("", None, "Eh"))
    assert case == Case(script, session_id="s1", marks=Marks(2, "Mute\nRude", (0, 1)))


def test_a_task_export_imports_as_recorded_sessions():
    session = {"session_id": "s1", "score": 2, "flaky": True, "turns": [{"question": "Q", "reply": "R", "score": 1}]}
    session |= {"judge_score": 2, "excluded": False, "judge": "m"}
    expected = Case((ScriptTurn("Q", None, "R"),), session_id="s1", flaky=True)
    assert read(lines(session, session), "task.jsonl").cases == [expected] * 2


PIECES = ["question", "turn", "session", "speaker", "text", "bot", "user", "1", "2", '"turns":', *'{}[]:",,;\t\n\n\r ']


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(["a.csv", "a.jsonl"]))
def test_any_text_gives_cases_or_a_refusal(text, name):
    try:
        cases = read(text, name).cases
    except UserError as error:
        assert name in str(error)
    else:
        assert all(any(turn.question for turn in case.turns) for case in cases)


def test_a_csv_loads_no_heavy_library():
    code = (
        "import sys; from turnscore.core.testsets.importing import read_cases;"
        "read_cases([('a.csv', b'question\\nHi')]);"
        "print({'pandas', 'numpy', 'openpyxl', 'python_calamine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


@pytest.mark.parametrize("header", ["分类", "類別", "Category"])
def test_a_category_column_gives_tags(header):
    imported = read(f"问题,答案,{header}\n能退吗,可以,售后\n")
    assert [case.tags for case in imported.cases] == [("售后",)]


def test_a_shared_text_counts_for_each_cell_that_has_it():
    assert len(read_file("a.xlsx", repeating("q" * 30_000, 3))[0].rows) == 4
    with pytest.raises(UserError, match="unpacks to more than"):
        read_file("a.xlsx", repeating("q" * 30_000, 11_000))


@pytest.mark.parametrize(
    ("title", "said"), [("answer", True), ("回答", True), ("expected", False), ("标准答案", False)]
)
def test_a_log_never_takes_the_right_answer_for_the_reply(title, said):
    (found,), _ = conversations(map_files([("log.csv", f"question,{title}\nDays?,Seven".encode())]))
    (turn,) = found.case.turns
    assert (turn.expected, turn.historical_reply) == ((None, "Seven") if said else ("Seven", None))


def test_checks_in_the_column_of_answers_are_known_by_their_company():
    def turns(*answers):
        cases = read("question,expected\n" + "".join(f"Q,{answer}\n" for answer in answers)).cases
        return [case.turns[0].expected or case.turns[0].checks for case in cases]

    assert turns("contains: nuts", "Paris") == ["contains: nuts", "Paris"]
    assert turns("contains: nuts", "Paris", "is-json") == [("contains: nuts",), "Paris", ("is-json",)]
    assert turns("regex: a+", "equals: b") == [("regex: a+",), ("equals: b",)]


def test_a_promptfoo_assertion_keeps_its_object_and_its_lines():
    checks = [{"type": "equals", "value": {"a": 1}}, {"type": "llm-rubric", "value": "is polite\nand short\n"}]
    (case,) = read(json.dumps({"vars": {"question": "Q"}, "assert": checks}), "tests.jsonl").cases
    assert case.turns[0].checks == ('equals: {"a": 1}', "llm-rubric: is polite and short")
