import ast
import re
import tomllib
from collections import Counter
from string import Formatter

import pytest
from opencc import OpenCC

from turnscore.core.paths import DATA, ROOT
from turnscore.core.values.i18n import Message, catalogue, language_of_locale
from turnscore.pages.widgets import text

MARKERS = {"t", "t_plain", "Message", "UserError", "ForbiddenError", "StaleEditError", "ThrottledError"}
DEFINERS = {ROOT / "core/values/i18n.py", ROOT / "pages/widgets/text.py"}
# A count, then a plural noun outside a choice. {most} and {limit} are fixed; "#{n}" and "Turn {n}" are no counts.
BARE_PLURAL = re.compile(
    r"(?<!#)(?<!Turn )\{(?!most\b|limit\b)(n|count|calls|total|\w+:,)\}"
    r"( more| latest| held-out| \w+ed)* (?!(as|has|is|was)\b)(\w+s|are|were|have)\b(?![^{]*\})"
)
STREAMLIT_WORDING = "You can only select up to {n} options. Remove an option first."


def marked_calls():
    for path in {ROOT / "app.py", *ROOT.glob("core/**/*.py"), *ROOT.glob("pages/**/*.py")}:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            marked = isinstance(node, ast.Call) and getattr(node.func, "id", None) in MARKERS
            if marked and (path not in DEFINERS or isinstance(node.args[0], ast.Constant)):
                yield path, node


def used():
    return {call.args[0].value for _, call in marked_calls() if isinstance(call.args[0], ast.Constant)}


def placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_marked_text_is_a_literal_with_its_values():
    for path, call in marked_calls():
        assert isinstance(call.args[0], ast.Constant), f"{path}:{call.lineno}"
        assert placeholders(call.args[0].value) == {k.arg for k in call.keywords}, f"{path}:{call.lineno}"


def test_every_text_is_translated():
    assert sorted(used() - catalogue().keys()) == []


def test_every_translation_is_used():
    assert sorted(catalogue().keys() - used()) == []


def test_no_text_is_translated_twice():
    counts = Counter(key for file in DATA.glob("locales/*.toml") for key in tomllib.loads(file.read_text("utf-8")))
    assert [key for key, count in counts.items() if count > 1] == []


def test_translations_keep_the_placeholders_and_the_script():
    simplify = OpenCC("t2s").convert
    for english, (simplified, traditional) in catalogue().items():
        assert placeholders(english) == placeholders(simplified) == placeholders(traditional), english
        assert simplify(simplified) == simplified, english
        assert all(char.encode("cp950", "ignore") for char in traditional if char.isalpha()), english


def test_a_counted_noun_has_its_singular():
    """Write "{n:,} {n:case|cases}", so that nobody reads "1 cases"."""
    assert sorted(filter(BARE_PLURAL.search, used() - {STREAMLIT_WORDING})) == []


@pytest.mark.parametrize("english", ["{n} cases", "Of {left:,} more held-out sessions, {n} failed", "{n:,} are left"])
def test_a_bare_plural_is_noticed(english):
    assert BARE_PLURAL.search(english)


def test_values_are_never_read_as_templates():
    message = Message("{party}: {cause}", party=Message("Bot"), cause="{party}")
    assert message.text("zh-TW") == "機器人：{party}"


@pytest.mark.parametrize(
    ("count", "shown"),
    [(0, "0 cases were run"), (1, "1 case was run"), (2, "2 cases were run"), (1001, "1,001 cases were run")],
)
def test_a_count_chooses_its_words(count, shown):
    assert Message("{n:,} {n:case|cases} {n:was|were} run", n=count).text() == shown


def test_a_form_can_hold_the_count():
    shown = [Message("Run {n:the case|all {n:,} cases}", n=count).text() for count in (1, 1200)]
    assert shown == ["Run the case", "Run all 1,200 cases"]


def test_a_page_escapes_values_and_not_forms(monkeypatch):
    monkeypatch.setattr(text, "language", lambda: "en")
    assert text.t("{name}: {n} {n:bot's|bots'}", name="a|b", n=1) == r"a\|b: 1 bot's"


@pytest.mark.parametrize(
    ("locale", "language"),
    [(None, "en"), ("de", "en"), ("zh", "zh-CN"), ("zh-Hans-HK", "zh-CN"), ("zh-HK", "zh-TW"), ("zh_TW", "zh-TW")],
)
def test_language_follows_the_locale(locale, language):
    assert language_of_locale(locale) == language
