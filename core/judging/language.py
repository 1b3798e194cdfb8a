"""Which of the three languages a text is in."""

import re
from collections.abc import Callable
from functools import cache

from core.i18n import Language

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
