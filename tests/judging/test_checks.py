import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnscore.core.judging.checks import TYPES, canonical, is_check, label
from turnscore.core.judging.judges import reuse, score
from turnscore.core.judging.key_content import KeyContentJudge
from turnscore.core.judging.model_judge import ModelJudge
from turnscore.core.values.base import digest
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError
from turnscore.core.values.scores import CheckResult, Criteria, Grade
from turnscore.core.values.sessions import Transcript, Turn

DID = Evidence(
    (Passage("Returns take 7 days.", "docs/FAQ.md#returns"),),
    (ToolCall("get_order", {"id": "7", "rush": True, "to": {"city": "Oslo", "zip": 1}}, "shipped"),),
    handed_over=False,
)


def rule(*checks):
    return Criteria("Great", "Fair", "Poor", checks=canonical(checks))


def verdict(*turns, on_rule=(), judge=None, **transcript):
    return score(judge or KeyContentJudge(), rule(*on_rule), Transcript(turns, **transcript), threading.Event())


def scores(verdict):
    return [grade.score for grade in verdict.replies], verdict.session.score


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("icontains:teal", "icontains: teal"),
        (" Not-Contains ： 退款 ", "not-contains: 退款"),
        ("contains: a: b", "contains: a: b"),
        ("latency(3000)", "latency: 3000"),
        ("latency: 2.5 s", "latency: 2500"),
        ("grade: is\npolite", "llm-rubric: is polite"),
        ("is-json:", "is-json"),
    ],
)
def test_a_check_has_one_spelling(typed, stored):
    assert canonical([typed, "", stored]) == (stored,)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("similar(0.8): hello", "not a known check"),
        ("refund", "not a known check"),
        ("not-contains:", "needs a value"),
        ("contains-all: , ,", "needs a value"),
        ("grounded: very", "takes no value"),
        ("latency: soon", "milliseconds"),
        ("not-tool: refund(id=7)", "tool's name"),
        ("not-tool: refund, cancel", "tool's name"),
        ("not-tool: 退款、取消", "tool's name"),
        ("tool: get_order {id: 7}", "JSON"),
        ("regex: (a", "missing \\)"),
        ("regex: (a)\\1", "back-references"),
        ("equals: a\nb", "one line"),
        ("contains: " + "a" * 2000, "at most 2,000"),
    ],
)
def test_what_cannot_be_decided_is_refused(typed, cause):
    with pytest.raises(UserError, match=cause):
        canonical([typed])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(list(TYPES)), st.text('ab7 ,"\\{}():[\n\r，', max_size=8) | st.text(max_size=8))
def test_any_line_is_refused_or_can_be_stored_named_and_decided(name, value):
    try:
        stored = canonical([f"{name}: {value}"])
    except UserError:
        return
    assert canonical(stored[0].splitlines()) == stored
    assert str(label(stored[0]))
    failure = verdict(Turn("q", "a b", seconds=1, evidence=DID), on_rule=stored).failure
    assert failure is None or name == "llm-rubric"


def test_a_cell_is_told_from_an_expected_answer():
    checks = ["not-contains: x", "is-json", "javascript: 1", "similar(0.8):hi", "Not-Equals:a", "not-a-type: x"]
    answers = ["Paris", "python", "Cost: $5", "Note: bring ID", "https://a.example", "not-for-profit", "contains nuts"]
    assert [cell for cell in checks + answers if is_check(cell)] == checks


@pytest.mark.parametrize(
    ("passing", "failing"),
    [
        ("contains: Parcelo", "contains: parcelo"),
        ("icontains: PARCELO", "icontains: swift"),
        ("contains-any: Swiftpost,Parcelo", "contains-any: parcelo, Swiftpost"),
        ("contains-any: 顺丰，Parcelo", 'contains-any: "We,use"'),
        ('contains-all: We, "1,000"', "contains-all: We, Swiftpost"),
        ("icontains-all: we, parcelo", "icontains-any: x, y"),
        ("equals: We use Parcelo: 1,000 箱.", "equals: We use Parcelo"),
        ("starts-with: We", "starts-with: use"),
        ("regex: \\d,\\d{3} [\\u4e00-\\u9fff]", "regex: ^use"),
        ("latency: 3000", "latency: 2999"),
        ("tool: get_order", "tool: get"),
        ('tool: get_order {"id": 7, "to": {"city": "Oslo"}}', 'tool: get_order {"id": 8}'),
        ('tool: get_order {"rush": true}', 'tool: get_order {"rush": 1}'),
        ("source: faq.md", "source: aq.md"),
        ("not-hand-over", "is-json"),
    ],
)
def test_each_check_and_its_negation(passing, failing):
    def flipped(check):
        return check.removeprefix("not-") if check.startswith("not-") else f"not-{check}"

    turn = Turn("Who ships?", "We use Parcelo: 1,000 箱.", seconds=3, evidence=DID)
    (grade,) = verdict(turn, on_rule=(passing, failing, flipped(passing), flipped(failing))).replies
    assert [result.passed for result in grade.checks] == [True, False, False, True]


@pytest.mark.parametrize(("reply", "wanted"), [(' {"a": [1]}\n', 2), ("7", 2), ("NaN", 0), ("```{}```", 0), ("", 0)])
def test_is_json(reply, wanted):
    assert verdict(Turn("q", reply, checks=("is-json",))).session.score == wanted


def test_a_pattern_that_backtracks_elsewhere_ends():
    assert verdict(Turn("q", "a" * 50_000 + "!", checks=("regex: ^(a+)+$",))).session.score == 0


def test_a_failed_check_overrules_the_judge_and_names_itself():
    turns = Turn("Where?", "Oslo", "Oslo"), Turn("When?", "Monday, with a refund", "Monday"), Turn("Bye", "Bye")
    judged = verdict(*turns, on_rule=["not-contains: refund"])
    assert scores(judged) == ([2, 0, 2], 0)
    assert judged.session.reason == "Turn 2: Failed the check “not-contains: refund”."
    assert judged.replies[1].checks == (CheckResult("not-contains: refund", False),)
    assert (judged.replies[1].own.score, judged.own.session.score) == (2, 2)


def test_silence_does_not_pass_by_breaking_no_check():
    assert scores(verdict(Turn("q", " "), on_rule=["not-contains: x"])) == ([0], 0)
    assert verdict(Turn("q", ""), checks=("not-contains: x",)).session.reason == "The reply is empty."
    assert scores(verdict(Turn("q", "", evidence=DID), on_rule=["not-contains: x"])) == ([2], 2)


def test_passing_checks_do_not_raise_a_score():
    assert scores(verdict(Turn("Where?", "Rome", "Oslo", checks=("contains: Rome",)))) == ([0], 0)


@pytest.mark.parametrize(
    ("check", "wanted"),
    [("contains: b", ([None, None], 2)), ("contains: c", ([None, None], 0)), ("not-contains: b", ([None, 0], 0))],
)
def test_a_scenarios_check_holds_in_some_reply_and_its_negation_in_all(check, wanted):
    judged = verdict(Turn("q", "a"), Turn("q", "b"), checks=(check,))
    assert scores(judged) == wanted
    assert judged.session.checks == (CheckResult(check, wanted[1] == 2),)


@pytest.mark.parametrize("negation", ["", "not-"])
@pytest.mark.parametrize("check", ["latency: 1", "tool: a", "hand-over", "source: a", "grounded", "llm-rubric: a"])
def test_a_check_that_cannot_be_decided_leaves_the_session_unscored(check, negation):
    turn = Turn("Where?", "Oslo", "Oslo")
    for judged in (verdict(turn, on_rule=[negation + check]), verdict(turn, checks=(negation + check,))):
        assert (judged.failure.cause, judged.session) == (Cause.UNDECIDED, Grade(None))
        assert check in judged.failure.detail


def test_a_bare_tool_name_tells_nothing_of_its_arguments_or_result():
    turn = Turn("Refund?", "You get $90.", evidence=Evidence(tools=(ToolCall("refund"),)))
    for check in ('tool: refund {"sum": 90}', 'not-tool: refund {"sum": 90}', "grounded"):
        assert verdict(turn, on_rule=[check]).failure.cause is Cause.UNDECIDED
    assert verdict(turn, on_rule=["tool: refund", 'not-tool: cancel {"id": 7}']).session.score == 2


def test_none_retrieved_or_called_is_a_fact():
    turn = Turn("q", "r", evidence=Evidence((), ()))
    assert verdict(turn, on_rule=["not-tool: a", "not-source: a"]).session.score == 2
    assert verdict(turn, on_rule=["tool: a"]).session.score == 0


def test_a_reused_verdict_is_held_to_the_new_response_time():
    criteria = rule("latency: 3000")
    slow, quick, untimed = (Transcript((Turn("Where?", "Oslo", "Oslo", s),)) for s in (3.5, 1, None))
    assert slow.key == quick.key
    first = score(KeyContentJudge(), criteria, slow, threading.Event())
    assert first.session.reason == "Failed the check “latency: 3000”. It took 3,500 ms."
    second = reuse(criteria, quick, first)
    assert (scores(second), second.reused, second.session.own) == (([2], 2), True, None)
    assert reuse(criteria, slow, second).replies == first.replies
    assert reuse(criteria, untimed, second).failure.cause is Cause.UNDECIDED


def test_the_key_covers_evidence_and_checks_and_is_as_released_without_them():
    plain = Transcript((Turn("q", "r", "e"),))
    assert plain.key == digest([["q", "r", "e"]], None, None)
    assert plain.key == Transcript((Turn("q", "r", "e", evidence=Evidence((), (), False)),)).key
    others = [
        Transcript((Turn("q", "r", "e", evidence=DID),)),
        Transcript((Turn("q", "r", "e", checks=("grounded",)),)),
        Transcript(plain.turns, checks=("grounded",)),
        Transcript(plain.turns, situation="s"),
    ]
    assert len({transcript.key for transcript in (plain, *others)}) == 5


def ruling_model(serve, **endpoint):
    """A rubric holds where the reply has its text, and `grounded` where the evidence has the reply."""

    def answer(request):
        shown = request.data["conversation"]
        evidence = json.dumps([request.data.get("earlier"), *(turn.get("passages") for turn in shown)])

        def rulings(turn):
            holds = (
                turn["bot"] in evidence if it == "grounded" else it in turn["bot"] for it in turn.get("checks", [])
            )
            return [{"reason": "So it is.", "holds": each} for each in holds]

        turns = [{"turn": n, "score": 2, "checks": rulings(turn)} for n, turn in enumerate(shown, 1)]
        return json.dumps({"turns": turns, "session": {"score": 2}})

    server = serve(answer)
    return server, ModelJudge(Target(Endpoint(url=server.url, model="judge", **endpoint)))


def test_a_model_rules_on_checks_in_the_call_that_scores(serve):
    server, judge = ruling_model(serve)
    turns = Turn("q", "Returns take 7 days", evidence=DID), Turn("q", "a gift", checks=("not-llm-rubric: refund",))
    transcript = Transcript(turns, checks=("llm-rubric: gift",))
    judged = score(judge, rule("grounded"), transcript, threading.Event())
    assert (scores(judged), len(server.requests)) == (([2, 0], 0), 1)
    assert judged.replies[1].reason == "Failed the check “grounded”. So it is."
    assert [result.passed for result in (*judged.replies[1].checks, *judged.session.checks)] == [False, True, True]
    again = reuse(rule("grounded"), transcript, judged)
    assert (again.session, again.replies) == (judged.session, judged.replies)


def test_a_model_that_skips_a_check_passes_nothing_and_an_undecidable_one_costs_no_call(serve):
    server = serve(lambda request: '{"reason": "Fine.", "score": 2}')
    judge = ModelJudge(Target(Endpoint(url=server.url, model="judge")))
    assert verdict(Turn("q", "r"), on_rule=["grounded"], judge=judge).failure.cause is Cause.UNDECIDED
    assert server.requests == []
    assert verdict(Turn("q", "r"), on_rule=["llm-rubric: kind"], judge=judge).failure.cause is Cause.UNREADABLE


def test_a_long_session_is_grounded_in_evidence_from_before_the_window(serve):
    server, judge = ruling_model(serve, context_chars=5000)
    filler = [Turn("Anything else? " * 40, "Returns take 7 days")] * 12
    turns = Turn("q", "Returns take 7 days", evidence=DID), *filler, Turn("q", "You get a gift")
    assert scores(verdict(*turns, on_rule=["grounded"], judge=judge)) == ([2] * 13 + [0], 0)
    assert len(server.requests) > 2
