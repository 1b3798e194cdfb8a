import streamlit as st

from tests.support import make_task, run_task
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.checks import edit_checks, try_checks

STORED = ("contains-any:a,b", 'tool: get_order {"id":"7","note":"a b"}', "not-hand-over")


def form_on(stored):
    def form():
        st.session_state.checks = edit_checks(stored, "rule-1-checks")
        try_checks(st.session_state.checks, "rule-1-checks")
        st.button("Discard", on_click=fields.forget, args=("rule-1",))

    return form


def test_checks_are_built_with_no_syntax(tab):
    page = tab(form_on(())).click("Add a check")
    assert (page.app.session_state.checks, page.errors) == (None, ["Fill in this check, or remove it."])
    page.fill("The reply", "not-contains-any").fill("Texts, one a line", '1,000\n say "no" \n\n退款')
    assert page.app.session_state.checks == ('not-contains-any: "1,000", "say ""no""", 退款',)
    page.fill("The reply", "tool").fill("Tool name", "get_order").fill("Arguments, if any", "id = 7\ncity=Oslo")
    assert page.app.session_state.checks == ('tool: get_order {"id": 7, "city": "Oslo"}',)
    page.fill("The reply", "regex").fill("Regular expression", "(?=a)")
    assert page.app.session_state.checks is None
    assert "Look-arounds" in page.errors[0]


def test_untouched_checks_stay_as_stored_and_a_draft_lasts_until_discarded(tab):
    form = form_on(STORED)
    page = tab(form)
    assert page.app.session_state.checks == STORED
    assert page.field("Arguments, if any").value == 'id = "7"\nnote = a b'
    page.click("Remove check").fill("Tool name", "find").go("sets").go(form).speak("zh-CN").speak("en")
    assert page.app.session_state.checks == ('tool: find {"id": "7", "note": "a b"}', "not-hand-over")
    assert page.click("Discard").app.session_state.checks == STORED
    assert page.field("Tool name").value == "get_order"


def test_checks_are_tried_on_a_past_task(tab, store):
    replies = ("A full refund.", "Seven days.", "Ten days.")
    run_task(store, make_task(store, [Case((ScriptTurn("Returns?", "days", reply),)) for reply in replies]))
    page = tab(form_on(("not-contains: refund", "regex: \\.$", "latency: 9", "llm-rubric: polite")))
    text = page.click("Try the checks").text
    assert "1 of 3 replies failed] Does not contain “refund”" in text
    assert ("A full refund." in text, "Seven days." in text) == (True, False)
    assert "All 3 passed] Matches" in text
    assert text.count("3 of 3 undecided") == 2
    assert "needs a response time" in text
    assert "needs a model as the judge" in text
