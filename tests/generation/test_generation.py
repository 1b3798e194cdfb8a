import json
import threading

import pytest

from tests.knowledge.documents import manual, write_cases
from tests.support import error, until
from turnscore.core.background.lifecycle import interrupt_all, resume_all
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.generation import runner
from turnscore.core.generation.checks import LEANING, DuplicateFilter, find_quote
from turnscore.core.generation.plans import most_calls, plan_cases, plan_drafts, plan_phrasings
from turnscore.core.generation.report import file_results, summary
from turnscore.core.knowledge.extracting import upload
from turnscore.core.store import knowledge
from turnscore.core.store.cases import add_cases, get_cases
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.generations import get_generation, materials_of
from turnscore.core.store.sets import list_sets
from turnscore.core.testsets.appending import ensure_set
from turnscore.core.testsets.managing import remove_set
from turnscore.core.values.cases import Case, DraftAnswer, Marks, ScriptTurn, Source
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError

PASSAGE = """Returns are **accepted** within
130 days, see [the policy](http://a.example/p) for more. The fee is $1.50 an item. It is unsafe to wash the tent.
| 城市 | 上限 |
| 一线城市 | 600 元 |
| Pole | Steel | 2 kg |"""


def model_at(store, server):
    return version_for(store, "judge", Endpoint(url=server.url, model="writer", retries=0), "writer")


def plan(store, server, files, count, **options):
    base = knowledge.ensure_base(store, "Manuals")
    ids = [upload(store, base, name, data) for name, data in files.items()]
    return plan_cases(store, ensure_set(store, "Shop"), model_at(store, server), ids, count, **options)


def finish(store, generation_id):
    assert runner.start(store, generation_id).finished.wait(60)
    generation = get_generation(store, generation_id)
    return generation, file_results(store, generation)


def contents(store):
    return [stored.content for stored in get_cases(store, ensure_set(store, "Shop"))]


def held(serve, allowed):
    """A model that answers this many calls, and the rest once the gate is released."""
    gate = threading.Semaphore(allowed)
    return serve(lambda request: gate.acquire(timeout=60) and write_cases(request)), gate


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("The fee is $1.50 an item.", "The fee is $1.50 an item."),
        ("returns are accepted  within 130 DAYS", "Returns are **accepted** within\n130 days"),
        ("see the policy for more", "see [the policy](http://a.example/p) for more"),
        ("一线城市：600元", "一线城市 | 600 元"),
        ("Returns are accepted within 30 days", None),
        ("30 days, see the policy for more", None),
        ("The fee is $150 an item", None),
        ("for more. The fee is $1", None),
        ("safe to wash the tent", None),
        ("Returns are allowed within 130 days", None),
        ("the tent", None),
        ("| Pole | 2 kg |", "| Pole | Steel | 2 kg |"),
        ("| 城市 | 上限 |\n|---|---|\n| Pole | Steel | 2 kg |", "| 城市 | 上限 |\n| Pole | Steel | 2 kg |"),
        ("| Pole | 600 元 |", None),
        ("| 城市 | 上限 |\n| Pole | Steel | 3 kg |", None),
        ("** ** --- | | |     ", None),
    ],
)
def test_a_quote_may_differ_in_form_but_not_in_words(quote, found):
    assert find_quote(quote, PASSAGE) == found


def test_questions_that_lean_on_the_document_are_told_from_those_that_do_not():
    leaning = """According to the text, what is the fee?|What does the passage say?|Who is named in this document?
        |Which tent is mentioned above?|根据上文，退货期限是多久？
        |文中提到的运费是多少？|根據文件，上限是多少？|上述商品能退吗？"""
    alone = """Which documents do I need?|Is the price based on the table size?|How do I sign the document?
        |What goes in the text field?|根据员工手册，年假有几天？|可以用中文提问吗？
        |怎么上传文件？|上下文长度是多少？|可以附上文件吗？"""
    assert [question for question in leaning.split("|") if not LEANING.search(question)] == []
    assert [question for question in alone.split("|") if LEANING.search(question)] == []


@pytest.mark.parametrize(
    ("old", "new", "admitted"),
    [
        (("How long is the warranty?", "A year"), ("how long is my warranty", "12 months"), False),
        (("How long can I return a tent?", "30 days"), ("How long can I still return a tent?", "In 30 days"), False),
        (("退货期限是多久？", None), ("请问退货的期限是多久呢", "三十天"), False),
        (("一线城市每晚住宿上限是多少？", "600 元"), ("新一线城市每晚住宿上限是多少？", "450 元"), True),
        (("How long is the warranty of model 3?", "A year"), ("How long is the warranty of model 4?", "A year"), True),
        (("What does Plan A cost?", "$5"), ("What does a plan cost?", "From $3"), True),
    ],
)
def test_near_duplicates(old, new, admitted):
    novelty = DuplicateFilter([Case((ScriptTurn(*old),))])
    assert novelty.admit(Case((ScriptTurn(*new),), source=Source("a.md", "a quote"))) is admitted


@pytest.mark.slow
def test_cases_are_spread_over_files_and_their_length_and_a_second_run_moves_on(store, serve):
    server, files = serve(write_cases), {f"{name}.txt": manual(name, 400) for name in ("tent", "stove", "lamp")}
    generation, results = finish(store, plan(store, server, files, 15))
    assert (generation.status, [each.generated for each in results], len(server.requests)) == ("done", [5, 5, 5], 15)
    for name, data in files.items():
        places = [data.decode().index(case.source.quote) for case in contents(store) if case.source.file == name]
        assert {3 * place // len(data) for place in places} == {0, 1, 2}

    assert finish(store, plan(store, server, files, 15))[0].dropped == {}
    assert len({request.data["passage"] for request in server.requests}) == len(contents(store)) == 30


def test_a_second_run_does_not_start_at_the_passages_that_gave_nothing(store, serve):
    barren, files = serve(lambda _: json.dumps({"cases": []})), {"a.txt": manual("tent", 2000)}
    assert finish(store, plan(store, barren, files, 3))[0].status == "failed"
    tried = {request.data["passage"] for request in barren.requests}
    server = serve(lambda r: json.dumps({"cases": []}) if r.data["passage"] in tried else write_cases(r))
    assert (finish(store, plan(store, server, files, 3))[0].status, len(server.requests)) == ("done", 3)


def test_bad_cases_are_dropped_and_thin_content_says_so(store, serve):
    fact = "Tents can be returned within 30 days."
    offers = [
        ("Do you ship abroad?", "Yes", "We ship to every country."),
        ("According to the text, how long?", "30 days", fact),
        ("帐篷多久内可以退货？", "三十天", fact),
        ("Can I return my tent?", "Yes", fact),
        ("How many days do I have to send a tent back?", 30, fact),
        ("What is the deadline for returns?", 30, fact),
    ]
    cases = [dict(zip(("question", "expected", "quote"), offer, strict=True)) for offer in offers]
    add_cases(store, ensure_set(store, "Shop"), [Case((ScriptTurn("can i return a tent"),))], "typed")
    server = serve(lambda _: json.dumps({"cases": cases}))
    generation, results = finish(store, plan(store, server, {"a.md": fact.encode()}, 10))
    assert contents(store)[1:] == [Case((ScriptTurn(offers[4][0], "30"),), source=Source("a.md", fact))]
    assert (generation.status, set(generation.dropped)) == ("partial", {"quote", "leaning", "language", "repeat"})
    assert "too few" in str(summary(generation, results)[-1])


def test_a_file_that_the_model_fails_on_costs_the_others_nothing(store, serve):
    server = serve(lambda request: error(400, "filtered") if "knife" in request.last else write_cases(request))
    files = {"knife.txt": manual("knife", 2000), "tent.txt": manual("tent", 30)}
    generation, (knife, tent) = finish(store, plan(store, server, files, 25, kind="scenarios"))
    assert (generation.status, generation.generated, tent.generated, knife.state) == ("partial", 25, 25, "failed")
    assert "filtered" in knife.error
    assert all(case.scenario and not case.turns for case in contents(store))


def test_calls_are_bounded(store, serve):
    server = serve(lambda request: json.dumps({"cases": []}))
    generation, results = finish(store, plan(store, server, {"a.txt": manual("tent", 5000)}, 50))
    assert (generation.status, results[0].state) == ("failed", "empty")
    assert len(server.requests) == generation.calls <= most_calls(5, 1)


def test_a_wrong_key_costs_one_call(store, serve):
    server = serve(lambda _: error(401, "Incorrect API key"))
    generation, results = finish(store, plan(store, server, {"a.txt": manual("tent", 900)}, 50))
    assert (generation.status, len(server.requests)) == ("failed", 1)
    (cause,) = summary(generation, results)
    assert "API key is wrong" in str(cause)
    assert (results[0].state, results[0].error) == ("unused", None)


@pytest.mark.slow
def test_it_survives_a_restart_and_its_files_deletion_and_the_next_waits(store, serve, monkeypatch):
    monkeypatch.setattr("turnscore.core.background.window.GRACE_SECONDS", 0)
    server, gate = held(serve, 4)
    first, second = (plan(store, server, {"a.txt": manual("tent", 300)}, 12) for _ in range(2))
    resume_all(store)
    until(lambda: get_generation(store, first).generated == 4)
    interrupt_all(store)
    assert [get_generation(store, each).status for each in (first, second)] == ["running", "waiting"]

    knowledge.delete_base(store, knowledge.ensure_base(store, "Manuals"))
    gate.release(1000)
    resume_all(store)
    until(lambda: get_generation(store, second).status == "done")
    assert len({case.key for case in contents(store)}) == len(contents(store)) == 24
    assert get_generation(store, second).dropped == {}


def test_stopping_keeps_the_cases_and_deleting_the_set_clears_everything(store, serve):
    server, gate = held(serve, 2)
    first, second = (plan(store, server, {"a.txt": manual("tent", 2000)}, 80) for _ in range(2))
    work = runner.start(store, first)
    until(lambda: get_generation(store, first).generated == 2)
    runner.stop(store, first)
    gate.release(runner.AT_ONCE)
    assert work.finished.wait(60)
    assert (get_generation(store, first).status, len(contents(store))) == ("partial", 2)

    work = runner.start(store, second)
    until(lambda: get_generation(store, second).status == "running")
    remove_set(store, ensure_set(store, "Shop"))
    gate.release(1000)
    assert work.finished.wait(60)
    assert (materials_of(store, first), materials_of(store, second), list_sets(store)) == ([], [], [])
    assert len(server.requests) < 20


def test_phrasings_keep_the_expected_answers_and_are_never_added_twice(store, serve):
    set_id, model = ensure_set(store, "Shop"), model_at(store, serve(write_cases))
    opening = ScriptTurn(None, None, "您好")
    turns = (opening, ScriptTurn("可以退货吗", "可以", "不行"), ScriptTurn("运费谁出", "买家"))
    add_cases(store, set_id, [Case(turns, tags=("退货",), marks=Marks(0))], "typed")
    ids = [stored.id for stored in get_cases(store, set_id)]
    assert finish(store, plan_phrasings(store, set_id, model, ids, ["colloquial"]))[0].status == "done"
    new = (opening, ScriptTurn("可以退货吗 colloquial", "可以"), ScriptTurn("运费谁出 colloquial", "买家"))
    assert contents(store)[1] == Case(new, tags=("退货", "口语"))

    again, _ = finish(store, plan_phrasings(store, set_id, model, ids, ["colloquial", "typos"]))
    assert (again.status, again.generated, again.dropped) == ("partial", 1, {"repeat": 1})
    with pytest.raises(UserError, match="style"):
        plan_phrasings(store, set_id, model, ids, [])


def test_the_command_ends_partly_done_with_a_damaged_file_and_stores_no_key(turnscore, serve, tmp_path):
    server = serve(write_cases)
    (tmp_path / "tent.md").write_bytes(manual("tent", 60))
    (tmp_path / "bad.pdf").write_bytes(b"%PDF-1.7 cut")
    flags = ("--name", "Shop", "--count", 7, "--judge-url", server.url, "--judge-model", "writer")
    result = turnscore.json("sets", "generate", "tent.md", "bad.pdf", *flags, exits=1, TURNSCORE_JUDGE_KEY="sk-hush")
    assert (result["status"], result["requested"], result["generated"]) == ("partial", 7, 7)
    assert result["files"][0] == {"name": "tent.md", "state": "done", "generated": 7, "error": None}
    assert "damaged" in result["files"][1]["error"]
    assert {request.headers["Authorization"] for request in server.requests} == {"Bearer sk-hush"}
    assert not any(b"sk-hush" in file.read_bytes() for file in (tmp_path / "home").rglob("*") if file.is_file())
    assert "7 of 7 cases generated" in turnscore("sets", "generate", "tent.md", "--scenarios", *flags).stdout


def test_bad_usage_stores_nothing(turnscore, serve, tmp_path, request):
    (tmp_path / "a.md").write_bytes(manual("tent", 3))
    command, model = ("sets", "generate", "--name", "Shop"), ("--judge-url", serve().url, "--judge-model", "writer")
    assert "needs a model" in turnscore(*command, "a.md", "--count", 5, exits=2).stderr
    assert "1 to 200" in turnscore(*command, "a.md", "--count", 201, *model, exits=2).stderr
    assert "gone.md" in turnscore(*command, "a.md", "gone.md", "--count", 5, *model, exits=2).stderr
    store = request.getfixturevalue("store")
    assert (list_sets(store), knowledge.list_bases(store), list_versions(store, "judge")) == ([], [], [])


def test_a_short_file_gets_its_share(store, serve):
    files = {"long.txt": manual("tent", 400), "longer.txt": manual("stove", 500), "short.txt": manual("lamp", 8)}
    assert [each.generated for each in finish(store, plan(store, serve(write_cases), files, 16))[1]] == [6, 5, 5]


def test_a_conversation_has_follow_ups(store, serve):
    def write(request):
        first, *later = json.loads(write_cases(request))["cases"]
        return json.dumps({"cases": [first | {"follow_ups": later}]})

    finish(store, plan(store, serve(write), {"a.txt": manual("tent", 3)}, 1, kind="conversations"))
    (case,) = contents(store)
    assert (
        [turn.expected for turn in case.turns]
        == case.source.quote.split("\n")
        == manual("tent", 3).decode().split("\n")
    )


RETURNS, POSTAGE = "Tents can be returned within 30 days.", "运费由买家承担，满 99 元包邮。"
DOCUMENTS = {"returns.md": RETURNS.encode(), "postage.md": POSTAGE.encode()}


def answer(request):
    """From the best passage, unless the question is about prices."""
    quote = request.data["passages"][0]["text"]
    return json.dumps(
        {"cases": [] if "cost" in request.data["question"] else [{"expected": quote[-7:], "quote": quote}]}
    )


def test_an_unanswerable_question_is_tried_on_all_the_documents(store, serve):
    questions = ("When must tents be returned?", "What do tents cost?")
    offers = json.dumps({"cases": [{"question": q, "expected": "It cannot say", "quote": RETURNS} for q in questions]})
    server = serve(lambda request: answer(request) if "passages" in request.data else offers)
    generation, _ = finish(store, plan(store, server, {"returns.md": RETURNS.encode()}, 2, kind="unanswerable"))
    (case,) = contents(store)
    assert (case.turns[0].question, case.tags, "answered" in generation.dropped) == (
        questions[1],
        ("Unanswerable",),
        True,
    )
    assert case.turns[0].checks[0].startswith("llm-rubric: ")


def test_drafts_are_no_expected_answers(store, serve):
    set_id, base = ensure_set(store, "Shop"), knowledge.ensure_base(store, "Manuals")
    cases = [Case((ScriptTurn(q),)) for q in ("Can I return a tent?", "運費誰出？", "What do tents cost?")]
    add_cases(store, set_id, [*cases, Case((ScriptTurn("Tents?", "Yes"),))], "typed")
    ids = [upload(store, base, *file) for file in DOCUMENTS.items()]
    generation, _ = finish(store, plan_drafts(store, set_id, model_at(store, serve(answer)), ids))
    assert (generation.requested, generation.generated, generation.dropped) == (3, 2, {"unanswered": 1})
    assert [case.turns[0].draft for case in contents(store)[:3]] == [
        DraftAnswer(RETURNS[-7:], Source("returns.md", RETURNS)),
        DraftAnswer(POSTAGE[-7:], Source("postage.md", POSTAGE)),
        None,
    ]
    assert [case.key for case in contents(store)[:3]] == [case.key for case in cases]
