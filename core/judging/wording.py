"""Telling when two texts are in nearly the same words, in English or Chinese."""

import re
import unicodedata

from core.judging.language import HAN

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
