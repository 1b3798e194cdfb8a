"""What changed between two runs, and which code each of them tested."""

import subprocess
import sys
from concurrent.futures import Future
from types import ModuleType, SimpleNamespace

import pytest

import turnscore
from tests.python.manual import examples
from turnscore.core.functions.answers import Answer
from turnscore.core.functions.caller import Caller
from turnscore.core.functions.hashing import code_hash
from turnscore.core.functions.naming import Function
from turnscore.core.values.sessions import Reply

CASES = [{"session_id": f"c{n}", "question": f"Question {n}?", "expected": "7 days"} for n in range(8)]
NASTY = "No | idea\n<script> @lead see #12 [x](http://a.example)"


def bot_with(replies):
    return lambda messages: replies.get(messages[-1]["content"], "It takes 7 days.")


def test_a_comparison_shows_both_replies_worst_first(project):
    before = turnscore.run(CASES, bot=bot_with({"Question 0?": "No idea."}))
    after = turnscore.run(CASES, bot=bot_with({"Question 5?": NASTY}))
    compared = turnscore.compare(before, after, output=project / "pr.md")
    assert compared.cases[["session_id", "score_a", "score_b", "reply_b"]].values.tolist() == [
        ["c5", 2, 0, NASTY],
        ["c0", 0, 2, "It takes 7 days."],
    ]
    assert "c5: 2 → 0  Question 5?\n  A: It takes 7 days.\n  B: No | idea <script>" in str(compared)
    markdown = (project / "pr.md").read_text("utf-8")
    assert markdown == compared.markdown
    assert r"| c5 | 2 → 0 | Question 5? | It takes 7 days. | No \| idea &lt;script&gt;" in markdown
    assert not any(live in markdown for live in ("@lead", "#12", "[x]", "://"))


def test_a_changed_conversation_is_shown_at_the_turn_that_changed():
    cases = [{"session_id": "talk", "question": f"Question {n}?", "expected": "7 days"} for n in range(3)]
    before, after = (turnscore.run(cases, bot=bot_with(replies)) for replies in ({}, {"Question 1?": "No."}))
    (case,) = turnscore.compare(before, after).figures["changed_cases"]
    assert (case["turn"], case["question"], case["b"]["reply"]) == (2, "Question 1?", "No.")


def test_the_last_run_is_of_that_bot_and_set_and_no_ones_own_test(capsys):
    def run(cases=CASES, wrong=0, **flags):
        bot = bot_with({f"Question {n}?": "No." for n in range(wrong)})
        return turnscore.run(cases, bot=bot, **{"bot_name": "Shop", "no_trend": False} | flags)

    assert run(baseline="last").passed
    assert "no baseline yet" in capsys.readouterr().err
    run(wrong=8, bot_name="Another"), run(CASES[1:], wrong=8), run(wrong=8, no_trend=True)
    result = run(wrong=7, baseline="last")
    assert (result.figures["failed_gates"], len(result.figures["gates"]["baseline"]["changed_cases"])) == (
        ["baseline"],
        7,
    )
    assert "c0: 2 → 0" in str(result)


def test_a_task_records_its_commit_and_labels(project, where):
    def git(*arguments):
        who = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        return subprocess.check_output(["git", *who, *arguments], text=True).strip()

    (project / "prompt.txt").write_text("Be kind.")
    git("init", "-q"), git("add", "."), git("commit", "-qm", "First")
    (project / "junit.xml").touch()
    clean = turnscore.run(CASES[:1], bot=bot_with({}), **where).figures
    (project / "prompt.txt").write_text("Be short.")
    dirty = turnscore.run(CASES[:1], bot=bot_with({}), labels={"prompt": "short"}, **where)
    commit = git("rev-parse", "HEAD")
    assert (clean["commit"], clean["dirty"], clean["labels"]) == (commit, False, [])
    assert f"{commit[:7]}-dirty · prompt=short" in str(dirty)


CODE = """
import functools, re
LIMIT, PATTERN, seen, calls = 7, re.compile("a+"), [], 0
def helper(n): return n + 1
@functools.cache
def cached(n): return n * 2
class Rule:
    def __init__(self, most): self.most = most
    def holds(self, n): return n in {"x", "y"} or n < self.most
class Lazy:
    __class__ = property(lambda self: 1 / 0)
RULE, SETTINGS = Rule(3), Lazy()
BANNED, BY_KIND = ["oops"], {"refund": [lambda n: n % 5, {"urgent"}]}
def check(turn, margin=0.5):
    global calls
    calls += 1
    seen.append((SETTINGS, BANNED, BY_KIND))
    return all(RULE.holds(helper(cached(n))) and PATTERN for n in range(LIMIT))
"""


def hash_of(source, calls=0):
    exec(source, module := {"__name__": "__main__"})
    for _ in range(calls):
        code_hash(module["check"])  # as each run does before it starts
        module["check"](None)
    return code_hash(module["check"])


@pytest.mark.parametrize(
    "edit",
    [
        ("all(", "any("),
        ("7,", "8,"),
        ("a+", "b+"),
        ("n + 1", "n - 1"),
        ("n * 2", "n * 3"),
        ("n <", "n >"),
        ("(3)", "(4)"),
        ("0.5", "0.6"),
        ('"y"', '"z"'),
        ("oops", "sorry"),
        ("refund", "return"),
        ("n % 5", "n % 6"),
        ("urgent", "late"),
    ],
)
def test_an_edit_of_what_a_check_uses_changes_its_hash(edit):
    assert hash_of(CODE.replace(*edit)) != hash_of(CODE)


def test_comments_other_code_and_running_it_do_not():
    assert hash_of(f"# A comment\n\ndef other(): ...\n{CODE}", calls=2) == hash_of(CODE)


def test_a_librarys_own_bookkeeping_does_not():
    source = "import pydantic\nclass Order(pydantic.BaseModel): price: int\ndef check(turn): return Order(price=7)"
    assert hash_of(source) == hash_of(source)


def test_nor_does_a_library_that_is_installed_outside_this_environment(monkeypatch):
    def with_library(file, source):
        monkeypatch.setitem(sys.modules, "lent", library := ModuleType("lent"))
        exec(f"__file__ = {file!r}\n{source}", vars(library))
        return hash_of("from lent import price\ndef check(turn): return price()")

    for file, hashes in (("/user/site-packages/lent.py", 1), ("/project/lent.py", 2)):
        assert len({with_library(file, f"def price(): return {n}") for n in (7, 8)}) == hashes


def test_bots_of_one_name_and_code_are_told_apart_by_their_modules():
    def start(role, named, given):
        (answered := Future()).set_result(Answer(Reply(named, 0)))
        return answered

    caller, (new, old) = Caller(start), (Function(module, "answer", "same") for module in ("shop.new", "old"))
    caller.lend_bot(new, "new")
    with pytest.raises(turnscore.UserError, match="needs Python code"):
        caller.require(SimpleNamespace(is_function=True, endpoint=old.bot), [])
    caller.lend_bot(old, "old")
    in_its_package = Function("new", "answer", "changed")
    assert [caller.reply(each.bot, []).text for each in (new, old, in_its_package)] == ["new", "old", "new"]


@pytest.mark.parametrize("source", examples()[:1] + examples("README.md"))
def test_the_first_example_passes_and_fails_as_the_manual_says(source):
    exec(source + "test_refunds()", {"__name__": "__main__"})
    with pytest.raises(AssertionError, match=r"(?s)Gate checks failed.*Reply: +I have refunded \$7\..*wrong amount"):
        exec(source.replace('"price": 7', '"price": 12') + "test_refunds()", {"__name__": "__main__"})
