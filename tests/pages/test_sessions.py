"""A task's session list, one session, and findings."""

from hashlib import md5

import pytest

from tests.support import error, group_by_reply, make_task, run_task, scoring_of, sessions_of
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.findings import runner
from turnscore.core.findings.asking import sketch
from turnscore.core.reports.task import task_report
from turnscore.core.store.findings import unretrieved_questions
from turnscore.core.store.sessions import Filter, session_numbers
from turnscore.core.store.tasks import get_task
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Case, Marks, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.pages.tasks.tabs.sessions import _row

POLICY = Evidence((Passage("<img src=x> Returns are free within 30 days.", "policy.md"),))
LONG = "# Our returns guide\n" + "We value every customer. " * 60 + "You can return an item for 14 days."
CASES = [
    Case(
        (
            ScriptTurn("Hello?", "Welcome", "Welcome"),
            ScriptTurn("How long can I return an item?", "30 days", LONG, POLICY),
        ),
        tags=("returns",),
    ),
    Case((ScriptTurn("Is there a warranty?", "Two years", "", Evidence(())),)),
    Case(
        (
            ScriptTurn(
                "Order 7?", None, "", Evidence(tools=(ToolCall("get_order", {"id": 7}, "sent"),)), ("tool: get_order",)
            ),
        )
    ),
    Case((ScriptTurn("Hours?", "9 to 5", "Sorry"),)),
]


@pytest.fixture
def task_id(store):
    run_task(store, made := make_task(store, CASES))
    return made


def test_evidence_is_folded_under_the_reply_and_stays_text(store, task_id, tab):
    report = task_report(store, get_task(store, task_id), scoring_of(store, task_id)).decode()
    for html in (tab("session", task=task_id, n=1).text, report):
        assert "<summary>1 passage retrieved</summary>" in html
        assert "&lt;img src=x&gt; Returns are free within <mark>30 days</mark>" in html
    called = tab("session", "zh-CN", task=task_id, n=3).text
    assert "调用的工具：get_order" in called and "→ sent" in called and "1 项检查通过" in called


def test_the_list_and_findings_show_the_failing_turn_with_its_own_reason(store, task_id):
    session = sessions_of(store, task_id)[0]
    row, shown = _row(get_task(store, task_id), session), sketch(session)
    assert row["question"] == "Turn 2: How long can I return an item?"
    assert row["reason"] == shown["why"] == session.verdict.replies[1].reason != session.verdict.session.reason
    assert "return an item for 14 days" in shown["bot"]


@pytest.mark.parametrize(
    ("wanted", "numbers"),
    [
        (Filter(search="two YEARS"), [2]),
        (Filter(search="but the reply says"), [1]),
        (Filter(reply=md5(b"").hexdigest()), [2]),
        (Filter(cause="answered_wrongly"), [1]),
    ],
)
def test_sessions_are_found_by_answers_reasons_and_one_failing_reply(store, task_id, wanted, numbers):
    assert session_numbers(store, scoring_of(store, task_id), wanted) == numbers


def test_the_list_offers_the_tasks_own_tags_and_causes(task_id, tab):
    page = tab("task", id=task_id, tab="sessions")
    assert "1 session." in page.fill("Any tag", "returns").text
    assert len(page.field("Any cause").options) == 3


def test_findings_list_what_the_knowledge_base_lacks(store, task_id, tab):
    assert unretrieved_questions(store, scoring_of(store, task_id)) == [("Is there a warranty?", "Two years", 2)]
    assert "Is there a warranty?" in tab("task", id=task_id, tab="findings").text.partition("No passage held")[2]


def test_findings_claim_neither_a_grouping_nor_a_sample_that_did_not_happen(store, task_id, serve, tab):
    def group(handler):
        model = version_for(store, "judge", Endpoint(url=serve(handler).url, model="m"), "Model")
        runner.start(store, scoring_of(store, task_id), model, "en").finished.wait()

    group(lambda _: error(401, "Incorrect API key"))
    text = tab("task", id=task_id, tab="findings").text
    assert "The grouping failed." in text and "Grouped by" not in text
    group(group_by_reply)
    verify(store, task_id, 3, Marks(0))
    text = tab("task", id=task_id, tab="findings").text
    assert "Grouped by" in text and "not counted: 1." in text and "sample" not in text


def test_the_list_names_only_a_turn_that_failed_and_search_finds_an_error(store, serve):
    bot = serve(lambda request: error(400, "Order DB-7 is locked") if request.last == "Break" else "Yes")
    cases = [Case((ScriptTurn("Hello", "Yes"), ScriptTurn(second, "Yes"))) for second in ("Break", "Thanks")]
    run_task(store, made := make_task(store, cases, bot.url, judge=False))
    verify(store, made, 2, Marks(0, "Never solved it"))
    rows = [_row(get_task(store, made), session)["question"] for session in sessions_of(store, made)]
    assert rows == ["Turn 2: Break", "Hello"]
    for search in ("db-7 is locked", "Bot: the request was refused", "请求被拒绝"):
        assert session_numbers(store, scoring_of(store, made), Filter(search)) == [1]
    assert session_numbers(store, scoring_of(store, made), Filter("db-7", states=("scored",))) == []
