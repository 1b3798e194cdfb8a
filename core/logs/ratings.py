"""Users' own ratings of their conversations, which come as a field."""

import re
from collections.abc import Iterable

from turnscore.core.files.fields import plain
from turnscore.core.store.database import Store
from turnscore.core.store.logs import rating_counts
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Log

FEWEST_RATINGS = 10  # from which one of them can be told to be a stray
NAMES = """rating userrating csat satisfaction stars thumbs thumb vote feedback userfeedback userscore
    liked 评分 評分 用户评分
    用戶評分 使用者評分 满意度 滿意度 用户满意度 评价 評價 用户评价 用戶評價 星级 星級 反馈 回饋 点赞 按讚"""
PLEASED = """up thumbsup like liked good great excellent positive yes true helpful satisfied 👍 满意 滿意 好 好评 好評
    赞 讚 点赞 點讚 按讚 有用 有帮助 有幫助 是"""
DISPLEASED = """down thumbsdown dislike disliked bad poor terrible negative no false unhelpful nothelpful neutral fair
    average dissatisfied unsatisfied notsatisfied 👎 不满意 不滿意 不太满意 不太滿意 不好 差 一般 普通 中评 中評
    差评 差評 負評 踩 点踩 點踩 没用 沒用 没帮助 沒幫助 否"""
DEGREES = ("", "very", "somewhat", "extremely", "很", "非常", "十分", "比较", "比較", "基本")
WORDS = {
    degree + word: words is PLEASED for words in (PLEASED, DISPLEASED) for word in words.split() for degree in DEGREES
}
_NAMES = NAMES.split()
_NUMBER = re.compile(r"([+-]?\d{1,3}(?:\.\d{1,2})?) ?(?:/ ?\d+|stars?|星|分)?")


def rating_field(names: Iterable[str]) -> str | None:
    return min((name for name in names if plain(name) in _NAMES), key=lambda n: _NAMES.index(plain(n)), default=None)


def rating_in(fields: dict[str, str]) -> str | None:
    """A number or one of WORDS. None where the user gave none that we can read."""
    text = fields.get(rating_field(fields) or "", "").casefold().replace(",", ".")
    if found := _NUMBER.fullmatch(text):
        return found[1]
    word = plain(text) or text[:1]
    return word if word in WORDS else None


class Scale(Value, frozen=True):
    top: float  # the highest rating that counts

    @property
    def least(self) -> int | None:
        """The lowest number that counts as satisfied. None where the top does not tell: 3 may be of 3 or of 5."""
        top = self.top
        return 1 if top in (0, 1) else 4 if 4 < top <= 5 else 7 if 7 < top <= 10 else 70 if 70 < top <= 100 else None

    def is_pleased(self, rating: str | None) -> bool | None:
        """None for what does not count as a rating."""
        if rating is None or self.least is None:
            return None
        if rating in WORDS:
            return WORDS[rating]
        return float(rating) >= self.least if float(rating) <= self.top else None


def scale_of(store: Store, log: Log) -> Scale:
    """That of the numbers which the log holds now. A few strays above a scale that all the rest fill do not count."""
    counts = sorted((float(each), n) for each, n in rating_counts(store, log.bot_id).items() if each not in WORDS)
    total, covered = sum(n for _, n in counts), 0
    strays = max(total // 20, 1) if total >= FEWEST_RATINGS else 0
    for number, n in counts:
        covered += n
        fills = number in (5, 10) or (number == 1 and counts[0][0] <= 0)
        if fills and total - covered <= strays:
            return Scale(number)
    return Scale(max(counts[-1][0], 0) if counts else 0)
