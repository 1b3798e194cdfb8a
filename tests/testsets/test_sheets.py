"""A downloaded sheet that is edited and imported again, and the columns that a case keeps as fields."""

import csv
import io

import pytest
from msgspec.structs import replace

from tests.support import error, make_task, run_task, scoring_of
from tests.testsets.test_sets import contents, filled, one
from turnscore.core.analysis.export import export_results
from turnscore.core.store.sets import create_set, set_for
from turnscore.core.testsets.appending import append
from turnscore.core.testsets.importing import read_cases
from turnscore.core.testsets.managing import export_set
from turnscore.core.values.cases import Case, Marks, Scenario, ScriptTurn
from turnscore.core.values.i18n import UserError


def script(*questions, **more):
    return Case(tuple(map(ScriptTurn, questions)), **more)


def download(store, set_id):
    return list(csv.DictReader(io.StringIO(export_set(store, set_id, "csv").decode("utf-8-sig"))))


def upload(store, set_id, rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return append(store, set_id, read_cases([("sheet.csv", out.getvalue().encode())]).incoming, "imported")


@pytest.mark.parametrize("identified", [True, False])
def test_an_answer_reaches_the_twin_that_it_was_typed_on(store, identified):
    twins = [one("Refund?", must_pass=True), one("Refund?", enabled=False)]
    rows = download(store, set_id := filled(store, twins))
    rows[0]["ground_truth"] = "3 days"
    upload(store, set_id, rows if identified else [row | {"turnscore_case": ""} for row in rows])
    assert contents(store, set_id) == [one("Refund?", "3 days", must_pass=True), twins[1]]


@pytest.mark.parametrize("identified", [True, False])
def test_a_spreadsheet_that_drops_zeros_changes_nothing(store, identified):
    cases = [one("Code?", "007", session_id="001", fields={"order": "0042"})]
    (row,) = download(store, set_id := filled(store, cases))
    row |= {"session_id": "1", "ground_truth": "7", "order": "42"} | ({} if identified else {"turnscore_case": ""})
    assert (upload(store, set_id, [row]).new, contents(store, set_id)) == ([], cases)


def test_a_sorted_sheet_keeps_its_conversations_also_in_another_set(store):
    cases = [script("z", "a", must_pass=True), script("y", "b")]
    rows = sorted(download(store, set_id := filled(store, cases)), key=lambda row: row["question"])
    for target in (set_id, other := create_set(store, "Other")):
        upload(store, target, rows)
        assert contents(store, target) == cases
    upload(store, other, [row | {"question": row["question"].upper()} for row in rows])
    assert contents(store, other) == [script("Z", "A", must_pass=True), script("Y", "B")]


def test_edited_marks_take_effect_both_ways_and_a_dropped_column_changes_nothing(store):
    cases = [script("a", "b", enabled=False, flaky=True, must_pass=True, tags=("x", "y")), script("c")]
    rows = download(store, set_id := filled(store, cases))
    upload(store, set_id, [{name: row[name] for name in ("turn", "question", "turnscore_case")} for row in rows])
    assert contents(store, set_id) == cases
    rows[0] |= {"enabled": "yes", "flaky": "FALSE", "must_pass": "", "tags": "x"}
    rows[1]["tags"] = "x"
    rows[2] |= {"enabled": "否", "must_pass": "1"}
    for _ in range(2):
        upload(store, set_id, rows)
        assert contents(store, set_id) == [script("a", "b", tags=("x",)), script("c", enabled=False, must_pass=True)]


def test_a_filtered_sheet_loses_no_turn_and_a_typed_one_joins_its_case(store):
    rows = download(store, set_id := filled(store, [script("Hi", "Yes", "Yes", session_id="s")]))
    upload(store, set_id, [rows[2] | {"ground_truth": "Done"}])
    assert [turn.expected for turn in contents(store, set_id)[0].turns] == [None, None, "Done"]
    upload(store, set_id, [*rows, {"session_id": "s", "turn": 4, "question": "Bye"}])
    assert [(turn.question, turn.expected) for turn in contents(store, set_id)[0].turns][2:] == [
        ("Yes", "Done"),
        ("Bye", None),
    ]


def test_an_edited_reply_loses_the_scores_that_people_gave_the_old_one(store):
    (row,) = download(store, set_id := filled(store, [one("q", reply="r", marks=Marks(2, "", (2,)))]))
    assert not upload(store, set_id, [row]).updated
    upload(store, set_id, [row | {"historical_reply": "other"}])
    assert contents(store, set_id) == [one("q", reply="other")]


def test_a_copied_row_never_overwrites_its_original(store):
    late = Case(scenario=Scenario("Late", "A date"))
    asked, described = download(store, set_id := filled(store, [one("q"), late]))
    with pytest.raises(UserError, match="clear the turnscore_case cell"):
        upload(store, set_id, [asked, asked | {"question": "new"}])
    upload(store, set_id, [described, described | {"scenario": "Lost"}])
    line = export_set(store, set_id, "jsonl").splitlines()[0]
    append(store, set_id, read_cases([("a.jsonl", line + line.replace(b'"q"', b'"new"'))]).incoming, "imported")
    assert contents(store, set_id) == [one("q"), late, Case(scenario=Scenario("Lost", "A date")), one("new")]


def test_fields_change_neither_a_cases_key_nor_the_set_of_its_file(store):
    (case,) = read_cases([("a.csv", b"question,answer,order\nq,a,A7")]).cases
    assert (case.fields, case.key) == ({"order": "A7"}, one("q", "a").key)
    set_id = set_for(store, "a", [one("q", "a")])
    assert (set_for(store, "a", [case]), contents(store, set_id)) == (set_id, [case])


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_a_session_reads_back_whole(store, serve, format):
    turns = ScriptTurn(None, None, "Welcome"), ScriptTurn("one", "1", checks=("is-json",)), ScriptTurn("fails", "2")
    case = Case(turns, session_id="s", checks=("hand-over",), fields={"score": "high", "order": "A7"})
    bot = serve(lambda request: error(400, "no") if request.last == "fails" else "Said")
    run_task(store, task_id := make_task(store, [case], bot.url, judge=False))
    data = b"".join(export_results(store, scoring_of(store, task_id), format, "zh-CN"))
    (read,) = read_cases([(f"task.{format}", data)]).cases
    replied = replace(turns[1], historical_reply="Said", evidence=read.turns[1].evidence)
    assert read == replace(case, turns=(turns[0], replied, turns[2]))


def test_a_file_whose_answers_are_now_read_as_replies_is_not_doubled(store):
    assert append(store, filled(store, [one("q", "a")]), [one("q", reply="a")], "imported").new == []
