import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from turnscore.core.files.writing import CUT, write_table
from turnscore.core.testsets import writing
from turnscore.core.testsets.importing import read_cases
from turnscore.core.testsets.writing import examples, template
from turnscore.core.values.cases import Case, Scenario, ScriptTurn, Source
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.i18n import LANGUAGES

PIECES = [*"=+-@'\",;| \t\r\n\x01[]a你😀", "007", "_x0041_", "#N/A", "question", "Total", "TRUE"]
anything = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
texts = anything.filter(str.strip)
names = texts.map(str.strip)
openings = st.lists(st.builds(ScriptTurn, st.none(), st.none(), texts), max_size=1)
checks = st.lists(st.sampled_from(["not-contains: -1", 'tool: get {"id": 7}', "hand-over"]), unique=True).map(tuple)
calls = st.builds(ToolCall, st.just("get"), st.sampled_from([None, {"id": 7, "at": [1.5, "="]}]), st.none() | anything)
evidence = st.builds(
    Evidence,
    st.none() | st.lists(st.builds(Passage, names, st.just("") | names), max_size=2).map(tuple),
    st.none() | st.lists(calls, max_size=2).map(tuple),
    st.none() | st.booleans(),
)
answers = st.none() | texts | st.sampled_from(["not-contains: x", "['a', 'b']", '{"answer": 1}'])
turn = st.builds(ScriptTurn, texts, answers, st.none() | anything, st.just(Evidence()) | evidence, checks)
turns = st.lists(turn, min_size=1, max_size=3)
common = {
    "session_id": st.sampled_from([None, "1", "2"]) | names,
    "tags": st.lists(names, max_size=2, unique=True).map(tuple),
    "enabled": st.booleans(),
    "flaky": st.booleans(),
    "must_pass": st.booleans(),
    "checks": checks,
    "source": st.none() | st.builds(Source, texts, texts),
    "fields": st.dictionaries(st.sampled_from(["owner", "user", "bot", "time", "question", "id", "role"]), names),
}
scripts = st.builds(Case, turns=st.builds(lambda a, b: (*a, *b), openings, turns), outcome=st.none() | texts, **common)
scenarios = st.builds(Case, scenario=st.builds(Scenario, texts, texts, st.just("") | texts), **common)


def write_cases(cases, format):
    return writing.write_cases({f"case-{n:016}": case for n, case in enumerate(cases)}, format)


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(scripts | scenarios, min_size=1, max_size=4))
@pytest.mark.slow
def test_an_export_imports_as_the_same_cases(format, cases):
    assert read_cases([(f"set.{format}", write_cases(cases, format))]).cases == cases


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_template_imports(format, language):
    imported = read_cases([(f"template.{format}", template(format, language))])
    assert imported.cases == examples(language)
    assert imported.report.skipped == imported.report.notes == []


def test_json_lines_have_the_documented_keys():
    line = write_cases([Case((ScriptTurn("Q", "A"),), session_id="s1")], "jsonl")
    turn = {"question": "Q", "expected": "A", "historical_reply": None, "reply": None}
    turn |= {"passages": None, "tools": None, "handed_over": None, "checks": [], "cause": None}
    assert json.loads(line).items() >= {"session_id": "s1", "turns": [turn], "must_pass": False}.items()


def test_json_lines_give_the_reply_under_both_names_and_an_edit_of_one_is_reported():
    cases = [Case((ScriptTurn("Q", "A", "Said"),))]
    line = write_cases(cases, "jsonl")
    imported = read_cases([("set.jsonl", line)])
    assert (imported.cases, imported.report.notes) == (cases, [])
    (note,) = read_cases([("set.jsonl", line.replace(b'"reply":"Said"', b'"reply":"Edited"'))]).report.notes
    assert "kept as fields: reply" in str(note)


def test_csv_has_a_bom_and_no_formula():
    data = write_table(["=h"], [["=1", "+1", "-1", "@a", "\t=1", -1, None, "你"]], "csv")
    assert data == "\ufeff'=h\r\n'=1,'+1,'-1,'@a,'\t=1,-1,,你\r\n".encode()


def test_xlsx_has_no_formula_and_shows_a_cut():
    data = write_table(["h"], [["=1+1", "#N/A", -1, "😀" * 20_000]], "xlsx")
    *cells, long = load_workbook(io.BytesIO(data)).active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("#N/A", "s"), (-1, "n")]
    assert long.value.endswith("😀" + CUT)
    assert len(long.value.encode("utf-16-le")) <= 2 * 32_767
