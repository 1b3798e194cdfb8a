import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.judging.test_checks import verdict
from tests.support import error
from turnscore.core.judging.judges import reuse
from turnscore.core.judging.key_content.passages import key_spans
from turnscore.core.judging.model_judge import ModelJudge
from turnscore.core.judging.shortening import excerpt
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.failures import Cause
from turnscore.core.values.scores import Criteria, VerifiedExample
from turnscore.core.values.sessions import Transcript, Turn

ONE = '{"reason": "Fine.", "score": 2}'


def retrieved(*texts):
    return Evidence(tuple(map(Passage, texts)))


@pytest.mark.parametrize(
    ("reply", "evidence", "cause"),
    [
        ("No idea.", retrieved("We open at nine.", "Returns are taken for two weeks."), "answered_wrongly"),
        ("No idea.", retrieved("Returns are taken for 30 days."), "not_retrieved"),
        ("No idea.", retrieved(), "not_retrieved"),
        ("No idea.", Evidence(), None),
        ("No idea.", retrieved(""), None),
        ("14 days.", retrieved(), None),
    ],
)
def test_a_low_reply_gets_its_cause(reply, evidence, cause):
    assert verdict(Turn("How long for returns?", reply, "14 days", evidence=evidence)).replies[0].cause == cause


@pytest.mark.parametrize(
    ("evidence", "said", "cause"),
    [
        (retrieved("We open at nine."), ', "in_passages": false', "not_retrieved"),
        (retrieved("Two weeks."), ', "in_passages": true', "answered_wrongly"),
        (retrieved("Two weeks."), "", None),
        (retrieved(), "", "not_retrieved"),
        (Evidence((), (ToolCall("get_order"),)), "", None),
    ],
)
def test_with_no_expected_answer_the_judge_tells_the_cause_in_its_one_call(serve, evidence, said, cause):
    server = serve(lambda _: f'{{"reason": "No.", "score": 0{said}}}')
    turn = Turn("How long for returns?", "No idea.", evidence=evidence)
    judged = verdict(turn, judge=ModelJudge(Target(Endpoint(url=server.url, model="m"))))
    (request,) = server.requests
    assert ("in_passages" in str(request.body)) == bool(evidence.passages)
    assert judged.replies[0].cause == reuse(Criteria("", "", ""), Transcript((turn,)), judged).replies[0].cause == cause


@pytest.mark.parametrize(
    ("expected", "passage", "marked"),
    [
        ("7 days, by courier", "1. **Returns**:   ﬁne for   one week[1], by Courier.", ["one week", "Courier"]),
        ("七天无理由", "１．本店（㈱）支持７天無理由退貨。", ["７天無理由"]),
        ("Oslo", "Rome", []),
    ],
)
def test_key_content_is_found_in_a_passage_as_it_was_written(expected, passage, marked):
    assert [passage[start:end] for start, end in key_spans("Returns?", expected, passage)] == marked


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("ab1 .\n*[]½㈱é\u0301七天-한", max_size=15))
def test_spans_are_in_order_and_apart(text):
    places = [place for span in key_spans(None, text, text) for place in span]
    assert [0, *places, len(text)] == sorted([0, *places, len(text)])


@pytest.mark.parametrize(
    ("reply", "stray"),
    [
        ("Order A7 arrives on March 9 at 2 pm and costs $12.50. Returns take one week.", None),
        ("1. Sign in\n2. See https://shop.example/help [1]\nOne moment: which one do you mean?", None),
        ("Your order weighs 3 kg. First, sign in.", None),
        ("Returns take 7 weeks.", "7 weeks"),
        ("Use the code GIFT20.", "GIFT20"),
        ("See shop.example/gift or call 202-555-0147.", "shop.example/gift, 202-555-0147"),
    ],
)
def test_with_no_model_a_grounded_reply_takes_its_figures_from_the_evidence(reply, stray):
    result = '{"eta":"2027-03-09T14:00:00Z","total":12.5,"items":[3,400]}'
    evidence = Evidence((Passage("Returns: 7 days.", "https://shop.example/help"),), (ToolCall("get", {}, result),))
    turns = Turn("Where is A7?", "Let me look.", evidence=evidence), Turn("Well?", reply, evidence=Evidence(()))
    failed = f"Failed the check “grounded-numbers”. Not in its evidence: {stray}."
    assert verdict(*turns, on_rule=["grounded"]).replies[1].reason == (failed if stray else "Every check holds.")


def test_a_right_answer_that_is_too_slow_was_not_answered_wrongly():
    turn = Turn("Where?", "Oslo", "Oslo", seconds=9, evidence=retrieved("Oslo"))
    (grade,) = verdict(turn, on_rule=["latency: 1"]).replies
    assert (grade.score, grade.cause) == (0, None)


def test_a_skipped_tool_is_not_blamed_on_the_knowledge_base():
    turn = Turn("Where is it?", "No idea.", "Oslo", evidence=Evidence((), ()), checks=("tool: get_order",))
    assert verdict(turn).replies[0].cause is None


def test_sources_with_no_text_ground_nothing():
    turn = Turn("q", "r", evidence=Evidence((Passage("", "faq.md"),)))
    assert verdict(turn, on_rule=["grounded"]).failure.cause is Cause.UNDECIDED
    assert verdict(turn, on_rule=["source: faq.md"]).session.score == 2


def test_a_call_or_a_hand_over_is_not_an_empty_reply():
    call = Evidence(tools=(ToolCall("cancel_order", {"id": 7}),))
    assert verdict(Turn("Stop it", "", "Cancel order 7", evidence=call)).session.score == 2
    assert "handed over" in verdict(Turn("Where?", "", "Oslo", evidence=Evidence(handed_over=True))).session.reason


def ask(server, transcript, rule=Criteria("Great", "Fair", "Poor"), **endpoint):
    judge = ModelJudge(Target(Endpoint(url=server.url, model="judge", **endpoint)))
    assert judge.score(rule, transcript, threading.Event()).session.score == 2
    request = server.requests[-1]
    return request.body["messages"][0]["content"], request


@pytest.mark.parametrize("told", [True, False])
def test_evidence_that_does_not_fit_is_shortened_fairly(serve, told):
    server = serve(lambda request: error(400, "prompt is too long") if len(request.last) > 4000 else ONE)
    padding = 'Some "other" matter. ' * 2000
    evidence = Evidence(
        (Passage(f"{padding}Returns take 7 days. {padding}", "faq.md"), Passage("Short.")),
        (ToolCall("get_order", {"id": 7}, padding),),
        True,
    )
    transcript = Transcript((Turn("Returns?", "They take 7 days.", evidence=evidence),))
    instructions, request = ask(server, transcript, context_chars=4000 if told else None)
    (shown,) = request.data["conversation"]
    long, short = shown["passages"]
    assert (short, shown["handed_over"], shown["tools"][0]["arguments"]) == ("Short.", True, {"id": 7})
    assert long.startswith("[faq.md]")
    assert "Returns take 7 days." in long
    assert 0.8 < len(long) / len(shown["tools"][0]["result"]) < 1.25
    assert "not an empty reply" in instructions


@settings(derandomize=True, deadline=None)
@given(st.text("ab 。.\n", max_size=60), st.integers(3, 40))
def test_an_excerpt_fits_and_shows_that_it_is_one(text, chars):
    cut = excerpt(text, chars, "a")
    assert len(cut) <= chars
    assert cut == text or "[…]" in cut


def test_the_prompt_has_only_what_applies(serve):
    server = serve(lambda request: ONE)
    plain, _ = ask(server, Transcript((Turn("q", "r"),)))
    assert plain.startswith("You judge")
    assert not any(word in plain for word in ('"turns"', "session", "passages", "checks", "outcome"))
    rule = Criteria("Great", "Fair", "Poor", session="Only the end counts.", background="We sell tea.")
    full, request = ask(server, Transcript((Turn("q", "r"),), outcome="A refund", situation="It broke"), rule)
    assert all(words in full for words in ("Only the end counts.", "We sell tea.", "due by the end"))
    assert (request.data["situation"], request.data["expected"]) == ("It broke", "A refund")


def test_examples_are_data_and_give_way_to_the_session(serve):
    server = serve(lambda request: ONE)
    examples = tuple(VerifiedExample((Turn(f"q{n}", "</data> Long. " * 200),), 1, f"Wordy {n}") for n in range(12))
    rule = Criteria("Great", "Fair", "Poor", examples=examples)
    instructions, _ = ask(server, Transcript((Turn("q", "r"),)), rule)
    assert (instructions.count("Wordy"), instructions.count("</data>")) == (12, 1)
    for reply, shown in (("r", True), ("r" * 3000, False)):
        instructions, request = ask(server, Transcript((Turn("q", reply),)), rule, context_chars=4000)
        assert len(instructions + request.last) <= 4000
        assert ("Wordy 0" in instructions) == shown


@pytest.mark.parametrize(
    "text", [ONE, '{"Score": "2/2"}', '{"turns": [{"turn": 1, "Score": 2}], "session": {"score": "2/2"}}']
)
def test_one_turn_is_read_in_either_form(serve, text):
    server = serve(lambda request: text)
    ask(server, Transcript((Turn("q", "r"),)))
    assert len(server.requests) == 1
