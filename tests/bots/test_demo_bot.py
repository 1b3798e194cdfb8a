import csv
import tomllib
from itertools import groupby

import pytest

from turnscore.core.bots.demo import Conversation
from turnscore.core.judging.key_content import judge
from turnscore.core.paths import DATA
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.language import language_of
from turnscore.core.values.scores import Thresholds
from turnscore.core.values.sessions import Transcript, Turn


def talk(version, *questions):
    bot = Conversation(Endpoint(model=version), "", None)
    return [bot.send(question).text for question in questions]


def cases(language):
    rows = csv.DictReader((DATA / f"demo/cases.{language}.csv").read_text("utf-8").splitlines())
    return [list(turns) for _, turns in groupby(rows, lambda row: row["session_id"])]


def score(version, rows):
    replies = talk(version, *(row["question"] for row in rows))
    turns = tuple(Turn(row["question"], reply, row["ground_truth"]) for row, reply in zip(rows, replies, strict=True))
    return judge(Transcript(turns), Thresholds()).session.score


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_each_version_is_better_and_none_is_perfect(language):
    sessions = cases(language)
    assert len(sessions) >= 48
    assert all(all(list(row.values())[:6]) for rows in sessions for row in rows)
    scores = [[score(version, rows) for rows in sessions] for version in ("v1", "v2", "v3")]
    assert all(set(each) == {0, 1, 2} for each in scores)
    assert [1 - each.count(0) / len(each) for each in scores] == pytest.approx([0.55, 0.75, 0.9], abs=0.06)


@pytest.mark.parametrize(("language", "tag"), [("en", "refunds"), ("zh-CN", "退款")])
def test_v2_regresses_on_refunds(language, tag):
    tagged = [rows for rows in cases(language) if tag in rows[0]["tags"].split(",")]
    assert sum(score("v2", rows) for rows in tagged) < sum(score("v1", rows) for rows in tagged)


def test_only_later_versions_follow_the_conversation():
    questions = ("Is there an express option?", "How much is it?")
    assert "$12" in talk("v2", *questions)[1]
    assert "don't know" in talk("v1", *questions)[1]
    assert "don't know" in talk("v2", questions[1])[0]


def test_starter_rules_are_short_and_in_their_language():
    rules = tomllib.loads((DATA / "rules.toml").read_text("utf-8"))["rules"]
    assert len({rule["name"] for rule in rules}) == 6
    for rule in rules:
        criteria = rule["usable"] + rule["basic"] + rule["unusable"]
        assert language_of(criteria) == rule["language"]
        assert len(criteria) <= 700
