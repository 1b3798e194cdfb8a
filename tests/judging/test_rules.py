import random
import re
from html import unescape

import pytest
from msgspec.structs import replace

from tests.learning.test_optimising import labelled, literal, scored
from tests.support import error, sessions_of
from turnscore.core.judging.drafts import try_draft
from turnscore.core.store import rules
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError
from turnscore.core.values.scores import Criteria, Thresholds, VerifiedExample
from turnscore.core.values.sessions import Turn
from turnscore.core.workspace import default_rule
from turnscore.pages.rules.criteria import changes_html

CRITERIA = Criteria("Right and whole", "Right in part", "Wrong")
EXAMPLE = VerifiedExample((Turn("Days?", "Seven"),), 2)


def test_only_a_change_of_criteria_makes_a_version(store):
    first = rules.save_rule(store, None, "Mine", CRITERIA)
    renamed = rules.save_rule(store, first.rule_id, "Ours", replace(CRITERIA, basic=" Right in part\r\n"))
    stricter = rules.save_rule(store, first.rule_id, "Ours", replace(CRITERIA, thresholds=Thresholds(0.9, 0.5)))
    assert [version.label for version in (first, renamed, stricter)] == ["Mine v1", "Ours v1", "Ours v2"]
    assert rules.get_rule(store, first.rule_id) == stricter


@pytest.mark.parametrize(("name", "basic"), [("Mine", "Theirs"), ("Renamed", CRITERIA.basic)])
def test_a_save_never_silently_replaces_another(store, name, basic):
    opened = rules.save_rule(store, None, "Mine", CRITERIA)
    theirs = rules.save_rule(store, opened.rule_id, name, replace(CRITERIA, basic=basic), seen=opened)
    with pytest.raises(UserError, match="Someone has saved"):
        rules.save_rule(store, opened.rule_id, "Mine", replace(CRITERIA, usable="Late"), seen=opened)
    assert rules.get_rule(store, opened.rule_id) == theirs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"basic": " \u3000\n"}, "All three"),
        ({"usable": "好" * (rules.LONGEST_CRITERION + 1)}, "at most"),
        ({"background": "好" * (rules.LONGEST_CRITERION + 1)}, "at most"),
        ({"examples": (EXAMPLE,) * 13}, "at most 12 examples"),
        ({"examples": (replace(EXAMPLE, reason="x" * 20_000),)}, "characters in all"),
        ({"examples": (EXAMPLE, replace(EXAMPLE, score=3))}, "Example 2"),
        ({"examples": (replace(EXAMPLE, turns=()),)}, "Example 1"),
        ({"thresholds": Thresholds(1.5, 0.5)}, "at most 100%"),
        ({"thresholds": Thresholds(0.4, 0.5)}, "threshold"),
        ({"thresholds": Thresholds(float("nan"), 0.5)}, "threshold"),
    ],
)
def test_bad_criteria_are_refused(store, change, message):
    with pytest.raises(UserError, match=message):
        rules.save_rule(store, None, "Mine", replace(CRITERIA, **change))


def test_copy_search_and_delete(store):
    original = rules.save_rule(store, None, "Refunds 100%", replace(CRITERIA, unusable="编造退款期限"))
    copy = rules.copy_rule(store, original)
    assert (copy.label, copy.origin, copy.criteria) == ("Refunds 100% (2) v1", "copied", original.criteria)
    for search in (" REFUNDS", "%", "退款期限"):
        assert rules.list_rules(store, search) == [original, copy]
    rules.delete_rule(store, original.rule_id)
    assert rules.list_rules(store, "refunds") == [copy]
    with pytest.raises(UserError, match="no such rule"):
        rules.get_rule(store, original.rule_id)


def test_a_draft_is_tried_on_a_mix_of_sessions_and_stores_nothing(store, serve):
    server = serve(literal)
    scoring = scored(store, labelled(12), server)
    before, draft = sessions_of(store, scoring.task_id), replace(CRITERIA, unusable="[rude] [invented]")
    tried = try_draft(store, draft, scoring.judge, scoring)
    assert [(session.verified_score, verdict.session.score) for session, verdict in tried] == [(2, 2), (0, 0)] * 3
    assert len(server.requests) == 6
    assert (sessions_of(store, scoring.task_id), default_rule(store)) == (before, scoring.rule)

    server.handler = lambda _: error(401, "bad key")
    assert {verdict.failure.cause for _, verdict in try_draft(store, draft, scoring.judge, scoring)} == {Cause.KEY}


def side(html, without):
    return unescape(re.sub(rf"<{without} .*?</{without}>|</?(ins|del)\b[^>]*>", "", html, flags=re.DOTALL))


def test_a_diff_holds_both_texts_and_no_markup_of_theirs():
    luck, words = random.Random(0), ["the ", "reply", " ", "退款", "期限", "，", "<del>", "&amp;", "\n"]
    for _ in range(300):
        old, new = ("".join(luck.choices(words, k=luck.randrange(25))) for _ in range(2))
        html = changes_html(old, new)
        assert (side(html, "ins"), side(html, "del")) == (old, new)


def test_a_chinese_diff_marks_the_changed_phrase_alone():
    html = changes_html("主要问题答对，但遗漏了步骤。", "主要问题答对，但遗漏了退款期限。")
    assert re.findall(r"<(ins|del) [^>]*>(.*?)<", html) == [("del", "步骤"), ("ins", "退款期限")]
