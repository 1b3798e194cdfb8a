"""Which language a text is in, and when two texts are in nearly the same words."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

from turnscore.core.values.i18n import Language

HAN = "\u3400-\u9fff"


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


@cache
def simplified(char: str) -> str:
    """A Chinese character's Simplified form."""
    return _simplifier()(char)


def language_of(text: str) -> Language:
    han = re.findall(f"[{HAN}]", text)
    # Generous to Chinese, which is full of English product names; a Chinese name in English prose still loses.
    if not han or 2 * len(han) <= len(re.findall("[A-Za-z]+", text)):
        return "en"
    traditional = sum(simplified(char) != char for char in han)
    # Big5 has every Traditional character in daily use, those shared with Simplified (台, 后, 里) among them.
    only_simplified = sum(simplified(char) == char and not char.encode("cp950", "ignore") for char in han)
    return "zh-TW" if traditional > only_simplified else "zh-CN"


def language_of_most(texts: Iterable[str]) -> Language:
    """Each text has one vote, however long it is. One with no words has none."""
    worded = [text for text in texts if any(map(str.isalpha, text))]
    chinese = [text for text in worded if language_of(text) != "en"]
    return language_of(" ".join(chinese)) if 2 * len(chinese) >= len(worded) else "en"


WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+")
FILLERS = frozenset(
    WORD.findall("a an the is are do does please s my your i you of 请 請 问 問 的 了 吗 嗎 呢 啊 是 我 你 您 们 們")
)


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def words(text: str) -> list[str]:
    """Each Chinese character stands alone."""
    return WORD.findall(folded(text))


def terms(text: str) -> frozenset[str]:
    """The words that tell it from another text. A lone capital stays, as in "Plan A"."""
    return frozenset(words(text)).difference(FILLERS).union(re.findall(r"(?<=\w )A\b", text))


def alike(one: frozenset[str], other: frozenset[str], share: float) -> bool:
    """Whether this share of all their terms is in both."""
    shared = len(one & other)
    return shared >= share * (len(one) + len(other) - shared)


def width_of(text: str) -> int:
    """In Latin letters: a Chinese character takes the room of two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
