import re
from importlib import import_module

import pytest
from msgspec.structs import replace

from tests.learning.test_optimising import labelled, literal, marked, optimise, partial_answers, scored
from tests.learning.test_rule_commands import WHOLE
from tests.support import error
from turnscore.core.store import rules
from turnscore.core.tasks import control
from turnscore.core.values.endpoints import Price
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.values.scores import Criteria, VerifiedExample
from turnscore.core.values.sessions import Turn
from turnscore.core.workspace import default_rule


@pytest.fixture
def rule(store):
    first = rules.save_rule(store, None, "Ours", Criteria("Right", "Close", "Wrong"))
    return rules.save_rule(store, first.rule_id, "Ours", WHOLE)


def test_unsaved_text_survives_copy_and_leaving_and_cannot_undo_a_restore(tab, store, rule):
    page = tab("rule", id=rule.rule_id).fill("Background (optional)", "Typed").click("Copy").run()
    assert page.field("Background (optional)").value == "A shop"
    page.go("rules").go("rule", id=rule.rule_id).click("Restore v1 as v3")
    assert (rules.get_rule(store, rule.rule_id), "Save or discard them" in page.errors[0]) == (rule, True)
    assert page.field("Background (optional)").value == "Typed"
    assert "Not saved yet" in page.text
    page.click("Save")
    assert rules.get_rule(store, rule.rule_id).criteria == replace(WHOLE, background="Typed")
    assert "Not saved yet" not in page.text


def test_an_untouched_form_follows_a_restore_and_a_draft_can_be_discarded(tab, rule):
    page = tab("rule", id=rule.rule_id).click("Restore v1 as v3")
    assert page.field("Background (optional)").value == ""
    assert page.fill("Name", "Mine").click("Discard changes").field("Name").value == "Ours"


def test_a_threshold_out_of_range_saves_nothing(tab, store, rule):
    page = tab("rule", id=rule.rule_id).fill("Name", "Mine").fill("Key content needed for a 2 (%)", 150).click("Save")
    assert page.errors == ["Enter a number from 1 to 100.", "Nothing was saved. Mend what is marked above."]
    assert rules.get_rule(store, rule.rule_id) == rule


def test_a_number_is_saved_as_typed_or_refused(tab, store, rule):
    page = tab("rule", id=rule.rule_id).fill("Key content needed for a 2 (%)", 72.5).click("Save")
    assert rules.get_rule(store, rule.rule_id).criteria.thresholds.usable == 0.725
    assert (page.field("Key content needed for a 2 (%)").value, "72.5%" in page.text) == (72.5, True)
    assert page.go("optimise", rule=rule.rule_id).fill("Verified sessions", 72.5).errors == ["Enter a whole number."]
    page.go("judges").fill("Retries", 2.5).click("Save")
    assert page.errors == ["“Retries” takes a whole number."]


def test_examples_are_edited_left_out_and_added(tab, store, rule):
    page = tab("rule", id=rule.rule_id).fill("Example 1", 1).fill("Reason", "Terse").click("Save")
    assert rules.get_rule(store, rule.rule_id).criteria.examples == (
        replace(WHOLE.examples[0], score=1, reason="Terse"),
    )
    page.fill("Leave out", True).click("Save").click("Add an example")
    page.fill("Question", "Days?").fill("Reply", "Seven").click("Save")
    assert rules.get_rule(store, rule.rule_id).criteria.examples == (VerifiedExample((Turn("Days?", "Seven"),), 2),)


@pytest.mark.slow
def test_an_optimisation_says_what_it_learned_and_is_used_whole(tab, store, serve):
    scoring = scored(store, labelled(21), serve(literal))
    run = optimise(store, scoring)
    page = tab("optimise", rule=run.rule_id)
    assert all(said in page.text for said in ("by more than chance", "runs lenient", "Why", "48 model calls"))
    assert "flatters" not in page.text
    page.click("Use new rule")
    assert "New tasks and schedules use it" in page.text
    saved = rules.get_rule(store, run.rule_id)
    assert (saved.criteria, saved.origin) == (run.proposal, "optimised")
    assert "Verify new sessions" in page.go("rule", id=run.rule_id).text

    scored(store, [marked(n, "vague", 0, "[vague]") for n in range(50, 53)], serve(literal), rule=saved)
    optimise(store, scoring)
    rules.save_rule(store, saved.rule_id, saved.name, replace(saved.criteria, checks=("is-json",)))
    text = page.go("optimise", rule=run.rule_id).text
    assert "flatters both figures" in text
    assert re.search("<del[^>]*>[^<]*JSON", text)  # using the proposal would drop the check


def test_judges_are_compared_with_their_cost(tab, store, serve):
    view = import_module("turnscore.pages.rules.compare_judges").show
    assert "Run a task" in tab(view).text
    scoring = scored(store, partial_answers(6), serve(literal), limits={"price": Price(1000, 2000)})
    assert "has not scored" in tab(view).text
    assert control.rescore(store, scoring.task_id, scoring.rule, KEY_CONTENT_JUDGE).finished.wait(60)
    costs = [each.value for each in tab(view).app.metric if each.label.startswith("Cost of")]
    assert costs == ["20.00", "0.00"]


def test_a_failed_rescore_shows_on_its_rule(tab, store, serve):
    server = serve(literal)
    scoring = scored(store, labelled(3), server)
    later = rules.save_rule(store, scoring.rule.rule_id, "Ours", replace(scoring.rule.criteria, basic="Other"))
    assert "Re-score them" in tab("rule", id=later.rule_id).text
    server.handler = lambda _: error(401, "bad key")
    assert control.rescore(store, scoring.task_id, later, scoring.judge).finished.wait(60)
    assert "the API key is wrong" in tab("rule", id=later.rule_id).text
    rules.save_rule(store, later.rule_id, "Ours", scoring.rule.criteria)  # restored, so the task is not behind
    assert "Re-score them" not in tab("rule", id=later.rule_id).text


@pytest.mark.slow
def test_checks_that_a_run_added_are_no_change_of_its_rule(tab, store, serve):
    first = default_rule(store)
    scoring = scored(store, labelled(21), serve(literal), rule=first.with_checks(["not-contains: reply 2"]))
    page = tab("rule", id=first.rule_id)
    assert "Re-score them" not in page.text
    assert "score on 0 of 6" in page.click("Try on 6 sessions").text

    later = rules.save_rule(store, first.rule_id, first.name, replace(first.criteria, unusable="[rude] [invented]"))
    assert "Re-score them" in page.run().text
    page = tab("compare_rules", rule=first.rule_id)
    checked = later.with_checks(scoring.rule.added_checks)
    assert control.rescore(store, scoring.task_id, checked, scoring.judge).finished.wait(60)
    text = page.run().text
    assert "Trust Customer service v2 + 1 check" in text
    assert ("Restore" in text, "has not scored" in text) == (False, False)
    assert "Re-score them" not in page.go("rule", id=first.rule_id).text
