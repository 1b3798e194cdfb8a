"""The words around a number that change what it says: "under 60" is not "over 60", nor is $9 a month $9 a year."""

import re
from typing import NamedTuple

from turnscore.core.judging.key_content.quantities import Quantity
from turnscore.core.judging.key_content.words import any_of

REACH = 30  # characters before a number


class Qualifiers(NamedTuple):
    bound: int = 0  # -1 for "under 60", 1 for "over 60"
    denied: bool = False  # "under 21 cannot rent" agrees with "at least 21"
    period: str = ""

    def agree(self, other: "Qualifiers") -> bool:
        """Leaving one out is no contradiction."""
        opposite = self.bound * other.bound < 0 and self.denied == other.denied
        return not opposite and len({self.period, other.period} - {""}) < 2


UNQUALIFIED = Qualifiers()


def _bound(before: str, after: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    ahead, behind = (any_of(word.replace("_", " ") for word in words.split()) for words in (before, after))
    leading = rf"(?<![a-z])(?P<words>{ahead})(?: of| is| the age of| age|为|是)?[ :-]*$"
    trailing = rf"(?: years| old| of age|周?岁|[个件次人位张]){{0,2}} ?(?P<words>{behind})(?![a-z])"
    return re.compile(leading), re.compile(trailing)


# What stands before or after a number to make it an upper (-1) or a lower (1) bound.
BOUNDS = {
    -1: _bound(
        """under below less_than fewer_than younger_than lower_than shorter_than at_most up_to within before max maximum
        no_more_than not_more_than no_later_than not_exceed not_exceeding < <= ≤
        最多 至多 最高 最长 低于 少于 小于 不满 未满 不到 不足 不超过 不得超过 不能超过 不高于 不多于 不大于 不晚于""",
        """or_less or_fewer or_under or_below or_younger and_under and_below at_most
        以下 及以下 以内 之内 内 以前 之前 前""",
    ),
    1: _bound(
        """over above more_than greater_than older_than higher_than longer_than at_least after beyond min minimum exceed
        exceeds exceeding no_less_than not_less_than no_fewer_than no_earlier_than > >= ≥
        至少 最少 最低 高于 多于 大于 超过 超出 满 不低于 不少于 不小于 不早于""",
        "or_more or_over or_above or_older and_over and_above and_older and_up + 以上 及以上 以后 之后 后",
    ),
}
PERIODS = {
    word: forms.split()[0]
    for forms in (
        "hour hourly hr 小时",
        "day daily night 天 日 晚",
        "week weekly 周",
        "month monthly mo 月",
        "year yearly annually yr 年",
    )
    for word in forms.split()
}
PERIOD_BEFORE = re.compile(rf"(?P<words>每个?(?P<period>{any_of(PERIODS)}))[^\d,;.]{{0,3}}$")
PERIOD_AFTER = re.compile(
    rf" ?(?P<words>(?:/ ?|per |an? |each |every |每个?|一个?|(?=[a-z]+ly))(?P<period>{any_of(PERIODS)}))(?![a-z])"
)


def qualifiers(text: str, number: Quantity, denied: bool) -> tuple[Qualifiers, list[tuple[int, int]]]:
    """Of a number in folded text, with the spans of their words."""
    start, end = number.start, number.end
    found, spans, before = UNQUALIFIED, [], (text, max(0, start - REACH), start)
    bounds = [
        (bound, match)
        for bound, (leading, trailing) in BOUNDS.items()
        for match in (leading.search(*before), trailing.match(text, end))
        if match
    ]
    if bounds:
        bound, match = max(bounds, key=lambda each: len(each[1]["words"]))  # 不超过, not 超过
        found = Qualifiers(bound, denied and not match["words"].startswith(("no", "不")))
        spans.append(match.span("words"))
    if number.unit == "money" and (rate := PERIOD_AFTER.match(text, end) or PERIOD_BEFORE.search(*before)):
        found = found._replace(period=PERIODS[rate["period"]])
        spans.append(rate.span("words"))
    return found, spans
