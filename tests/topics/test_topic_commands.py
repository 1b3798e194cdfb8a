import csv
import json
from collections import Counter

import pytest
from msgspec.structs import replace

from tests.logs.support import GOOD, at, conversation, judge, log_with, score, traffic
from tests.topics.support import asking, sorter
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.store.cases import add_cases, get_cases
from turnscore.core.store.sets import create_set
from turnscore.core.testsets.managing import export_set
from turnscore.core.topics.ranking import top_topics
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.logs import LogTurn


@pytest.fixture
def command(store, capsys):
    def call(*arguments, exits=0):
        status, shown = execute([*map(str, arguments), "--bot", "Shop"], Terminal(), store), capsys.readouterr()
        assert status == exits, shown
        return json.loads(shown.out) if "--json" in arguments else shown.out + shown.err

    return call


def case(question, **fields):
    return Case((ScriptTurn(question),), fields=fields)


def test_a_topic_column_needs_no_model(store, command):
    earlier = traffic(0, 60, 0, topic="Returns")
    now = traffic(14, 16, 4, topic="Returns") + traffic(14, 2, 13, "f", topic="Fans") + traffic(14, 4, 1, "n")
    score(store, log := log_with(store, earlier + now))
    add_cases(
        store,
        create_set(store, "Own", bot_ids=[log.bot_id]),
        [case("a", Topic="Returns"), case("b", topic="Lamps")],
        "typed",
    )
    rows = command("topics", "list", "--json")
    assert [[row[key] for key in ("topic", "conversations", "share", "unusable", "new", "cases")] for row in rows] == [
        ["Fans", 15, 0.375, 13, True, 0],
        ["Returns", 20, 0.5, 4, False, 1],
        [None, 5, 0.125, 1, False, 0],
        ["Lamps", 0, 0, 0, False, 1],
    ]
    assert rows[0].keys() == rows[-1].keys()
    assert "Fans (New)" in command("topics", "list") and "needs a judge model" in command("topics", "find", exits=2)


def test_the_top_topics_say_when_one_could_not_be_ranked(store, command):
    score(store, log_with(store, traffic(0, 6, 4, topic="Returns")))
    assert "too few scores" not in command("topics", "list")
    log = log_with(store, traffic(1, 0, 30, "f", topic="Fans"))
    caveat = "Topics with too few scores to rank: 1 (75.0% of the traffic)."
    assert caveat in command("topics", "list") and str(top_topics(store, log)[-1]) == caveat


def test_find_estimates_then_sorts_conversations_and_cases_and_fill_covers_the_rest(store, command, serve):
    talks = asking("Returns", 0, 20) + asking("Fans", 0, 8, 8) + asking("Noise", 0, 2, 2)
    score(store, log_with(store, talks))
    add_cases(store, set_id := create_set(store, "Own"), [case(f"Returns of {n}") for n in range(25)], "typed")
    server = serve(sorter)
    find = "topics", "find", "--set", "Own", "--judge-url", server.url, "--judge-model", "m", "--json"
    assert "no topics yet" in command("topics", "fill", "--set", "Own", exits=2)
    estimate = command(*find, "--estimate", "--judge-price", "1,2")
    assert (estimate["conversations"], estimate["cases"], server.requests) == (40, 25, []) and estimate["cost"] > 0
    assert {row["topic"]: row["cases"] for row in command(*find)} == {"Returns": 25, "Fans": 0, None: 0}
    assert export_set(store, set_id, "jsonl").count(b'"topic":"Returns"') == 25
    command("topics", "fill", "--set", "Own")
    added = [each.content for each in get_cases(store, set_id)][25:]
    outcomes = Counter((each.fields.get("topic"), each.turns[0].historical_reply == GOOD) for each in added)
    assert set(outcomes) == {(topic, good) for topic in ("Fans", None) for good in (True, False)}
    assert len({each.key for each in added}) == len(added)
    assert command("topics", "fill", "--set", "Own", "--json")["added"] == []
    command("topics", "edit", "Fans", "--rename", "Cooling")
    first = command("topics", "list", "--set", "Own", "--json")[0]
    assert (first["topic"], first["cases"]) == ("Cooling", 16)
    assert {row["value"] for row in command("logs", "trend", "--split", "topic", "--json")} == {"Cooling", "Returns"}
    assert '"topic":"Cooling"' in command("logs", "export", "--where", "topic=Cooling")


def test_the_gaps_need_no_expected_answers(store, command, serve):
    def retrieving_nothing(name, question, reply, topic):
        turn = LogTurn(ScriptTurn(question, None, reply, Evidence(())))
        return replace(conversation(name, ("", ""), time=at(0), topic=topic), turns=(turn,))

    talks = [("How loud?", "Sorry.", "Fans")] * 2 + [
        ("=1+1", "Sorry.", "Fans"),
        ("Hi", GOOD, "Chat"),
        ("Red?", "Sorry.", "Lamps"),
    ]
    score(
        store,
        log_with(store, [retrieving_nothing(str(n), *each) for n, each in enumerate(talks)]),
        url=serve(judge).url,
    )
    rows = list(csv.reader(command("topics", "gaps").splitlines()))
    assert [row[:3] for row in rows[1:]] == [["Fans", "How loud?", "2"], ["Fans", "'=1+1", "1"], ["Lamps", "Red?", "1"]]
    assert rows[1][3:5] == ["Sorry.", "Because."]


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("LOUD", "a"),
        ('"turbo"', "a"),
        ("c:\\new", "b"),
        ("空气净化器", "b"),
        ("ÉTÉ", "b"),
        ("question", ""),
        ("web", ""),
        (".*", ""),
        ("n", "ab"),
    ],
)
def test_a_search_looks_at_what_was_said(store, command, search, found):
    talks = {"a": ('Is "turbo" loud?', "No."), "b": ("空气净化器", "été, c:\\new"), "c": ("Hi\n", "Hello")}
    log_with(store, [conversation(name, turn, channel="web") for name, turn in talks.items()])
    lines = command("logs", "export", "--search", search).splitlines()
    assert "".join(sorted(json.loads(line)["session_id"] for line in lines)) == found
