import json
import random
from itertools import product

import pytest
from msgspec.structs import replace

from tests.support import error, make_task, run_task, scoring_of, scripts, sessions_of
from turnscore.core.analysis.export import export_results
from turnscore.core.store.cases import (
    CaseFilter,
    add_cases,
    case_ids,
    delete_cases,
    get_cases,
    move_case,
    tags_of,
)
from turnscore.core.store.sets import create_set, delete_set, get_set, list_sets, set_for
from turnscore.core.store.tables.tasks import transcripts
from turnscore.core.testsets import managing
from turnscore.core.testsets.appending import add_session, add_sessions, append, cases_from
from turnscore.core.testsets.importing import read_cases
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.cases import Case, Marks, Scenario, ScriptTurn, Source
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.i18n import LANGUAGES, UserError
from turnscore.core.values.sessions import Transcript, Turn

SCENARIO = Case(scenario=Scenario("A parcel is late", "A date is given"))


def one(question, expected=None, reply=None, **fields):
    return Case((ScriptTurn(question, expected, reply),), **fields)


def filled(store, cases, name="Set"):
    set_id = create_set(store, name)
    add_cases(store, set_id, cases, "imported")
    return set_id


def contents(store, set_id):
    return [stored.content for stored in get_cases(store, set_id)]


def test_counts_are_of_enabled_cases_and_sets_are_found_by_id_name_or_description(store):
    greeted = Case((ScriptTurn(None, None, "Hello"), ScriptTurn("Who is it?")))
    set_id = filled(store, [greeted, *scripts(2, turns=3), SCENARIO, one("off", enabled=False)], "Returns")
    other = create_set(store, "Other", "100% 退货")
    found = get_set(store, set_id)
    assert (found.size, found.scenarios, found.single_turn, found.multi_turn) == (5, 1, 1, 3)
    for search, wanted in {"RETURN": [set_id], "%": [other], "退货": [other], f"#{set_id}": [set_id], "x": []}.items():
        assert [each.id for each in list_sets(store, search)] == wanted


def test_cases_are_found_by_their_words_and_never_by_field_names(store):
    quoted = one('say "hi"\\', "Yes", "不行", session_id="call-9", tags=("vip",), source=Source("faq.pdf", "passage"))
    set_id = filled(store, [quoted, SCENARIO, one("costs 2", enabled=False)])
    first, second, third = case_ids(store, set_id)
    searches = dict.fromkeys(('"HI"\\', "yes", "不行", "call-9", "vip", "faq.pdf"), (first,))
    searches |= {"parcel": (second,), "#2": (second,), "2": (second, third), "question": (), "_": ()}
    for search, wanted in searches.items():
        assert tuple(case_ids(store, set_id, CaseFilter(search))) == wanted, search
    assert case_ids(store, set_id, CaseFilter(scenario=False, enabled=True, tag="vip", origin="imported")) == [first]


def test_moving_and_deleting_agree_with_a_list(store):
    other, set_id, chance = filled(store, scripts(3), "Other"), filled(store, scripts(12)), random.Random(1)
    model = case_ids(store, set_id)
    for step in range(24):
        chosen = chance.choice(model)
        model.remove(chosen)
        if step % 4:
            position = chance.randint(-1, len(model) + 3)
            move_case(store, set_id, chosen, position)
            model.insert(max(position - 1, 0), chosen)
        else:
            delete_cases(store, set_id, [chosen, *case_ids(store, other)])
        assert [(each.position, each.id) for each in get_cases(store, set_id)] == list(enumerate(model, 1))
    assert contents(store, other) == scripts(3)


@pytest.mark.parametrize(
    "change",
    [
        lambda store, s: managing.type_case(store, s.set_id, one("new")),
        lambda store, s: managing.edit_case(store, s, one("edited")),
        lambda store, s: managing.flag_cases(store, s.set_id, [s.id], "enabled", False),
        lambda store, s: managing.tag_cases(store, s.set_id, [s.id], ["a"]),
        lambda store, s: managing.mark_flaky(store, s.set_id, s.content.key),
        lambda store, s: move_case(store, s.set_id, s.id, 2),
        lambda store, s: delete_cases(store, s.set_id, [s.id]),
    ],
)
def test_a_changed_set_no_longer_stands_for_its_file(store, change):
    before = get_set(store, set_for(store, "file", scripts(2)))
    change(store, get_cases(store, before.id)[0])
    assert contents(store, before.id) != scripts(2)
    assert get_set(store, before.id).updated_at > before.updated_at
    assert set_for(store, "file", scripts(2)) != before.id


def test_a_stale_edit_is_refused(store):
    set_id = filled(store, scripts(2))
    seen, described = get_cases(store, set_id)[0], get_set(store, set_id)
    move_case(store, set_id, seen.id, 2)  # which is no conflict
    managing.edit_case(store, seen, one("theirs"))
    managing.edit_set(store, described, "Theirs", "", [])
    with pytest.raises(StaleEditError):
        managing.edit_case(store, seen, one("mine"))
    with pytest.raises(StaleEditError):
        managing.edit_set(store, described, "Mine", "", [])
    now = get_cases(store, set_id)[1]
    assert (now.id, now.origin, now.content) == (seen.id, "imported", one("theirs"))
    delete_set(store, set_id)
    with pytest.raises(StaleEditError):
        managing.edit_case(store, now, one("mine"))
    with pytest.raises(UserError, match="deleted"):
        managing.type_case(store, set_id, one("mine"))


def test_scores_stay_only_with_the_conversation_that_earned_them(store):
    marked = one("q", "a", "r", marks=Marks(2, "", (2,)))
    set_id = filled(store, [marked, marked])
    kept, dropped = get_cases(store, set_id)
    managing.edit_case(store, kept, replace(marked, turns=(ScriptTurn("q", "better", "r"),)))
    managing.edit_case(store, dropped, replace(marked, turns=(ScriptTurn("q", "a", "other"),)))
    assert [case.marks for case in contents(store, set_id)] == [marked.marks, None]


def test_batch_changes_reach_the_counts_and_filters(store):
    set_id = filled(store, [one("a", tags=("old", "kept")), one("a", reply="again"), one("b")])
    ids = case_ids(store, set_id)
    assert managing.tag_cases(store, set_id, ids[:2], [" new ", "kept"], ["old"]) == 2
    assert tags_of(store, set_id) == ["kept", "new"]
    assert managing.mark_flaky(store, set_id, one("a").key) == 2
    assert case_ids(store, set_id, CaseFilter(flaky=True)) == ids[:2]
    assert [managing.flag_cases(store, set_id, ids[1:], "enabled", False) for _ in range(2)] == [2, 0]
    assert get_set(store, set_id).single_turn == 1


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (one("  "), "at least one question"),
        (one(None, None, "Hello"), "at least one question"),
        (Case((ScriptTurn("q"), ScriptTurn("", "an answer"))), "Turn 2 needs a question"),
        (one("q", "x" * 32_001), "32,000"),
        (one("q", tags=("x" * 32_001,)), "32,000"),
        (scripts(1, turns=501)[0], "500 turns"),
        (Case(scenario=Scenario("late", " ")), "expected outcome"),
    ],
)
def test_typed_cases_obey_the_limits_of_an_import(case, cause):
    with pytest.raises(UserError, match=cause):
        managing.tidy_case(case)


def test_typed_text_is_kept_and_blank_turns_are_not():
    typed = Case((ScriptTurn(""), ScriptTurn(" 007\n\ud800", " ", ""), ScriptTurn(" ")), session_id=" ")
    assert managing.tidy_case(typed) == one(" 007\n\ufffd", None, "")


def test_known_cases_are_not_doubled_and_repeats_are_kept(store):
    set_id = filled(store, [one("a", reply="r")])
    addition = append(store, set_id, [one("a", reply="r"), one("a", reply="other"), one("b"), one("b")], "imported")
    assert (len(addition.new), len(addition.known)) == (3, 1)
    assert append(store, set_id, contents(store, set_id), "imported").new == []


def test_scores_mapped_on_a_second_import_reach_the_stored_cases(store):
    def scored(*scores):
        return [one("q", reply="r", marks=None if score is None else Marks(score)) for score in scores]

    set_id = filled(store, scored(None, None))
    for given, updated, stored in [
        ((2,), 1, (2, None)),
        ((0, 2), 1, (2, 0)),
        ((None,), 0, (2, 0)),
        ((1, 0), 1, (1, 0)),
        ((0, 0, 1), 0, (1, 0, 0)),
    ]:
        assert append(store, set_id, scored(*given), "imported").scored == updated
        assert contents(store, set_id) == scored(*stored)


def test_sessions_become_scripts_with_the_bots_replies(store, serve):
    def bot(request):
        asked = request.last
        return error(400, "no") if asked == "fails" else "x" * 40_000 if asked == "long" else f"re: {asked}"

    opening = ScriptTurn(None, None, "Hello")
    script = Case(
        (opening, ScriptTurn("one", "1", "old"), ScriptTurn("fails", "2", "old")), tags=("t",), marks=Marks(2)
    )
    task_id = make_task(store, [script, one("long")], serve(bot).url, judge=False)
    run_task(store, task_id)
    harvest = cases_from(store, scoring_of(store, task_id), [1, 2])
    replied = ScriptTurn("one", "1", "re: one", Evidence(tools=()))
    assert harvest.cases == [Case((opening, replied, ScriptTurn("fails", "2")), tags=("t",))]
    assert harvest.left_out == 1


def test_a_tasks_table_imports_again_with_shared_ids_and_failed_sessions(store, serve):
    def bot(request):
        return error(400, "no") if request.last == "fails" else f"re: {request.last}"

    half = Case((ScriptTurn("two"), ScriptTurn("fails", "3")), session_id="s", flaky=True)
    cases = [one("one", "1", session_id="s", tags=("a, b",)), half, one("fails", session_id="t")]
    task_id = make_task(store, cases, serve(bot).url, judge=False)
    run_task(store, task_id)
    scoring = scoring_of(store, task_id)
    played = cases_from(store, scoring, [1, 2, 3]).cases
    assert [[turn.historical_reply for turn in case.turns] for case in played] == [
        ["re: one"],
        ["re: two", None],
        [None],
    ]
    for format, language in product(("csv", "xlsx"), LANGUAGES):
        assert (
            read_cases([(f"task.{format}", b"".join(export_results(store, scoring, format, language)))]).cases == played
        )


def test_a_simulated_session_becomes_a_script(store, serve):
    task_id = make_task(store, [SCENARIO, SCENARIO], serve().url, type="simulation")
    said = Transcript((Turn(None, "Hello"), Turn("Where is it?", "On its way")), outcome="A date is given")
    store.insert_many(transcripts, [{"task_id": task_id, "number": 1, "content": said}])
    harvest = cases_from(store, scoring_of(store, task_id), [1, 2])
    turns = (ScriptTurn(None, None, "Hello"), ScriptTurn("Where is it?", None, "On its way"))
    assert harvest.cases == [Case(turns, outcome="A date is given")]
    assert harvest.left_out == 1


def test_deleting_a_set_keeps_its_tasks(store):
    task_id = make_task(store, [one("q", "a", "a")])
    run_task(store, task_id)
    delete_set(store, list_sets(store)[0].id)
    assert [session.score for session in sessions_of(store, task_id)] == [2]


def test_commands_import_append_export_and_list(turnscore, tmp_path):
    (tmp_path / "a.csv").write_text("question,answer,bot,mark\n=1+1,007,two,2\n=1+1,007,two,0\n,orphan,,\n", "utf-8")
    (tmp_path / "b.csv").write_text("问题,答案\n几点开门？,九点\n", "gbk")
    (tmp_path / "bad.csv").write_text("session_id,turn,question\ns,1,a\ns,1,b\n", "utf-8")
    assert "bad.csv, row 3" in turnscore("sets", "import", "a.csv", "bad.csv", "--name", "Shop", exits=2).stderr
    first = turnscore.json("sets", "import", "a.csv", "b.csv", "--name", "Shop")
    assert (first["added"], first["repeats"], first["skipped"]) == (3, 1, ["a.csv, row 4: it has no question"])
    again = turnscore.json("sets", "import", "a.csv", "--name", "shop", "--map", "score=mark")
    assert (again["set"], again["added"], again["already_in_set"], again["scores_updated"]) == (first["set"], 0, 2, 2)

    turnscore("sets", "export", first["set"], "-o", "out.xlsx")
    turnscore("sets", "import", "out.xlsx", "--name", "Copy")
    lines = [json.loads(line) for line in turnscore("sets", "export", "Copy").stdout.splitlines()]
    assert [tuple(line["turns"][0].values())[:3] for line in lines] == [("=1+1", "007", "two")] * 2 + [
        ("几点开门？", "九点", None)
    ]
    assert [(each["name"], each["size"]) for each in turnscore.json("sets", "list")] == [("Copy", 3), ("Shop", 3)]


def test_an_import_updates_the_cases_that_it_matches(store):
    set_id = filled(store, [one("a", None, "r"), one("a", None, "s"), one("b", "old", "r", tags=("t",)), one("c", "1")])
    table = managing.export_set(store, set_id, "csv").decode().replace("a,,s", "a,new,s")
    files = [("a.csv", table.encode()), ("b.csv", b"question,answer,must_pass\nb,new,yes\nc,,\n")]
    for file, updated in zip(files, (1, 1), strict=True):
        addition = append(store, set_id, read_cases([file]).cases, "imported")
        assert (addition.new, len(addition.updated)) == ([], updated)
    changed = one("b", "new", "r", tags=("t",), must_pass=True)
    assert contents(store, set_id) == [one("a", None, "r"), one("a", "new", "s"), changed, one("c", "1")]


def test_a_sheet_of_answers_fills_in_a_case_where_the_bot_spoke_first(store):
    opening = ScriptTurn(None, None, "Welcome")
    set_id = filled(store, [Case((opening, ScriptTurn("a", None, "r")))])
    append(store, set_id, [one("a", "new", marks=Marks(1, "", (1,)))], "imported")
    assert contents(store, set_id) == [Case((opening, ScriptTurn("a", "new", "r")), marks=Marks(1, "", (None, 1)))]


def test_other_ids_and_other_checks_make_other_cases(store):
    def checked(check, **fields):
        return Case((ScriptTurn("q", checks=(check,)),), **fields)

    set_id = filled(store, [one("a", reply="r", session_id="1"), checked("hand-over")])
    incoming = [one("a", reply="r", session_id="2"), one("a", reply="r", session_id="1"), checked("is-json")]
    assert append(store, set_id, incoming, "imported").new == incoming[::2]
    assert append(store, set_id, incoming, "imported").new == []
    assert len(case_ids(store, set_id, CaseFilter(checked=True))) == 2
    assert len(case_ids(store, set_id, CaseFilter(lacks_answer=True))) == 2


def test_sessions_whose_questions_a_set_has_are_not_added_again(store, serve):
    task_id = make_task(store, [one("a", "kettle"), one("b", "toaster")], serve(lambda _: "No idea").url, judge=False)
    run_task(store, task_id)
    scoring, set_id = scoring_of(store, task_id), filled(store, [one("a", "urn", "Other words")], "Kept")
    addition = add_sessions(store, set_id, cases_from(store, scoring, [1, 2, 2]).cases)
    assert (len(addition.new), len(addition.known), addition.updated) == (1, 2, {})
    assert "toaster" in addition.new[0].turns[0].fault
    assert add_session(store, get_set(store, set_id).name, scoring, 1, {0: "samovar"}).new == []
    assert [case.turns[0].expected for case in contents(store, set_id)] == ["samovar", "toaster"]


def test_a_tasks_export_keeps_evidence_checks_and_must_pass(store):
    evidence = Evidence((Passage("Open at 9", "faq.md"),), (ToolCall("hours", {"day": 1}, "9"),), False)
    turn = ScriptTurn("When?", "At 9", "At 9", evidence, ("tool: hours",))
    case = Case((turn,), session_id="s", checks=("not-hand-over",), must_pass=True, outcome="Told the hours")
    run_task(store, task_id := make_task(store, [case]))
    for format, language in product(("csv", "xlsx", "jsonl"), ("en", "zh-TW")):
        data = b"".join(export_results(store, scoring_of(store, task_id), format, language))
        assert read_cases([(f"task.{format}", data)]).cases == [case], (format, language)
