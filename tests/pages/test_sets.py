import io

from msgspec.structs import replace
from openpyxl import Workbook

from tests.knowledge.documents import manual, write_cases
from tests.support import scripts, until
from tests.testsets.test_sets import contents, filled, one
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.generation import runner
from turnscore.core.knowledge.extracting import upload
from turnscore.core.store import knowledge
from turnscore.core.store.cases import CaseFilter, case_ids, get_cases
from turnscore.core.store.generations import generations_of
from turnscore.core.store.sets import list_sets
from turnscore.core.testsets.managing import answer_case
from turnscore.core.values.cases import Case, DraftAnswer, ScriptTurn, Source
from turnscore.core.values.endpoints import Endpoint


def test_missing_answers_are_filled_in_one_after_another(store, tab):
    failed = Case((ScriptTurn("Fee?", None, "No idea", fault="It names no fee"),))
    drafted = ScriptTurn("When?", draft=DraftAnswer("At 9", Source("faq.md", "We open at 9")))
    set_id = filled(store, [failed, one("Done", "Yes"), Case((drafted,)), Case((replace(drafted, question="Why?"),))])
    assert len(case_ids(store, set_id, CaseFilter(drafted=True))) == 2
    page = tab("set", id=set_id).click("Fill in missing answers (3)")
    assert "No idea" in page.text
    assert "It names no fee" in page.text
    page.field("Expected answer").set_value("$5")
    page.click("Save and next").click("Accept and next").field("Expected answer").set_value("")
    assert "1 case that you passed over" in page.click("Accept and next").text
    turns = [(case.turns[0].expected, case.turns[0].draft) for case in contents(store, set_id)]
    assert turns == [("$5", None), ("Yes", None), ("At 9", None), (None, None)]


def test_a_colleagues_answer_is_not_overwritten(store, tab):
    set_id = filled(store, [one("Fee?"), one("When?")])
    page = tab("set", id=set_id, answers=1)
    answer_case(store, get_cases(store, set_id)[0], {0: "theirs"})
    page.field("Expected answer").set_value("mine")
    assert "Someone else" in page.click("Save and next").text
    assert [case.turns[0].expected for case in contents(store, set_id)] == ["theirs", None]


def test_ticks_elsewhere_are_counted_and_end_with_their_action(store, tab):
    set_id = filled(store, scripts(23))
    page = tab("set", id=set_id).fill("Select all 23", True)
    assert "3 of them on other pages" in page.text
    assert "selected" not in page.click("Mark must-pass").text
    assert len(case_ids(store, set_id, CaseFilter(must_pass=True))) == 23


def test_generating_stays_with_its_knowledge_base(store, tab, serve):
    version_for(store, "judge", Endpoint(url=serve(write_cases).url, model="writer"), "Writer")
    older, newer = (knowledge.create_base(store, name) for name in "AB")
    for base in (older, newer):
        upload(store, base, f"{base}.txt", manual("tent", 3))
    page = tab("generate", base=older).fill("Number of cases", 300)
    assert page.errors == ["Enter a number from 1 to 200."]
    page.fill("Number of cases", 1).click("Generate")
    (made,) = list_sets(store)
    until(lambda: not runner.work_on(store, generations_of(store, made.id)[0].id))
    assert page.shown("Knowledge bases") == tab("generate", set=made.id).shown("Knowledge bases") == ["A"]


def test_generating_again_keeps_the_files_and_the_model(store, tab, serve):
    for name in ("Local", "Cloud"):
        version_for(store, "judge", Endpoint(url=serve(write_cases).url, model=name), name)
    other, base = (knowledge.create_base(store, name) for name in "AB")
    for base_id, name in (other, "stove"), (base, "tent"), (base, "secret"):
        upload(store, base_id, f"{name}.txt", manual(name, 3))
    page = tab("generate").choose("Files in B", "tent.txt").choose("Model", "Local v1").fill("Number of cases", 1)
    assert page.choose("Knowledge bases", "B", "A").shown("Files in B") == ["tent.txt"]
    page.go("knowledge").go("generate").click("Generate")
    (made,) = list_sets(store)
    until(lambda: not runner.work_on(store, generations_of(store, made.id)[0].id))
    for each in (page, tab("generate", set=made.id)):
        assert (each.shown("Files in B"), each.shown("Model")) == (["tent.txt"], "Local v1")


def test_a_duplicate_document_is_remarked(store, tab):
    page = tab("knowledge", id=knowledge.create_base(store, "A"))
    page.app.file_uploader[0].set_value([(name, b"We open at 9.", "text/plain") for name in ("a.txt", "b.txt")])
    assert "“b.txt” was not added: “a.txt” has the same content." in page.run().text


def test_a_sheet_with_unknown_headers_is_asked_about_and_answers_outlive_the_language(store, tab):
    book, out = Workbook(), io.BytesIO()
    for sheet, header in ((book.active, ["question", "answer"]), (book.create_sheet("More"), ["ask", "say"])):
        sheet.append(header)
        sheet.append([f"In {sheet.title}?", "Yes"])
    book.save(out)
    page = tab("sets", new=1)
    page.app.file_uploader[0].set_value([("shop.xlsx", out.getvalue(), "application/octet-stream")])
    assert "Create the test set" not in page.run().text
    page.fill("No header of this sheet is known. Does it hold cases?", True).fill("This mapping is right", True)
    page.fill("Expected answer", -1).speak("zh-CN").speak("en").click("Create the test set")
    assert contents(store, list_sets(store)[0].id) == [
        one("In Sheet?", fields={"answer": "Yes"}),
        one("In More?", "Yes"),
    ]
