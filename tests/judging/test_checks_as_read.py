"""A check never passes because of how a reply was typeset, or because its value was not understood."""

import pytest

from tests.judging.test_checks import verdict
from turnscore.core.judging.checks import canonical, parse, with_variables
from turnscore.core.judging.checks.deciding import holds
from turnscore.core.values.evidence import Evidence, Passage
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError
from turnscore.core.values.sessions import Turn


@pytest.mark.parametrize(
    ("check", "reply", "expected"),
    [
        ("icontains: we'll waive", "We\u2019ll waive it.", True),
        ("icontains: we\u2019ll waive", "We'll waive it.", True),
        ("contains: 5 days", "About 5\u00a0days.", True),
        ("contains-any: x, full refund", "A full\n re\u00adfund", True),
        ("contains-all: 3-5, \uff15\u5929", "3\u20135天", True),
        ("contains: 您好,请问", "您好，请问", True),
        ("equals: It's caf\u00e9", "It\u2019s cafe\u0301", True),
        ("starts-with: Don't", "\ufeffDon\u2019t", True),
        ("regex: we'll \\d+", "we\u2019ll\u202f\uff11\uff12", True),
        ("regex: /REFUND/gi", "a refund", True),
        ("regex: 好,", "好，", False),
        ("contains: \u2019", "It's", False),
        ("contains: ,", "好，", False),
        ("contains: 102", "10\u00b2", False),
    ],
)
def test_text_is_compared_as_it_is_read(check, reply, expected):
    assert holds(parse(check), Turn("q", reply)) is expected


@pytest.mark.parametrize(
    "check",
    [
        "not-contains: {{city}}",
        "not-icontains-any: a, {{ city | lower }}",
        'not-tool: book {"to": "{{city}}"}',
        "not-equals: file://answers/1.txt",
        "not-regex: /refund/",
    ],
)
def test_a_value_that_stands_for_another_is_refused_and_if_stored_never_passes(check):
    with pytest.raises(UserError, match=r"cannot be filled in|between slashes"):
        canonical([check])
    assert verdict(Turn("q", "r", checks=(check,))).failure.cause is Cause.UNDECIDED


@pytest.mark.parametrize("check", ["not-contains: {{", 'tool: a {"b": {"c": {}}}', "regex: /api/v1", "regex: [/]a/"])
def test_braces_and_slashes_can_still_be_meant(check):
    assert canonical([check]) == (check,)


def test_variables_are_filled_in_where_they_have_a_value():
    assert with_variables("{{ city }} {{x}} {{y}}", {"city": "Leeds", "x": ""}) == "Leeds {{x}} {{y}}"


def test_with_no_model_grounded_is_reported_as_what_it_tests():
    turn = Turn("q", "We also sell boats.", evidence=Evidence((Passage("Returns take 7 days."),)))
    (result,) = verdict(turn, on_rule=["grounded", "grounded-numbers"]).replies[0].checks
    assert (result.check, result.passed) == ("grounded-numbers", True)
