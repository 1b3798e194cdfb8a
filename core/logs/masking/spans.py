"""Where a text has email addresses, IBANs and long numbers, however they are written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import re2

PHONE, EMAIL, IDENTITY, CARD, IBAN, NUMBER = "[PHONE]", "[EMAIL]", "[ID]", "[CARD]", "[IBAN]", "[NUMBER]"
FEWEST_DIGITS, MOST_DIGITS = 7, 19
MOST_GROUPS = 6  # of a number that is only part of a run
LONGEST_RUN = 64  # digits with nothing but spaces or dashes between them, past which no number can be told apart

# Each of these becomes one plain character, so places in the plain text are places in the original.
_PLAIN = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | dict.fromkeys(map(ord, "‐‑‒–—−"), ord("-"))
_PLAIN |= dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" "))
_ESCAPE = re.compile(r"\\(?:[nrt]|u[0-9a-f]{4})|%2[0Bb]")  # in a tool's JSON or a link

_ENGLISH = "zero one two three four five six seven eight nine"
_SPOKEN = {word: str(digit) for words in (_ENGLISH.split(), "零一二三四五六七八九") for digit, word in enumerate(words)}
_SPOKEN |= {"oh": "0", "〇": "0", "幺": "1"}
_WORD = "|".join(_SPOKEN)
_DIGIT = re.compile(rf"[0-9]|{_WORD}", re.I)
_GROUP = re.compile(rf"[0-9]+|(?<![a-z])(?:{_WORD})(?:(?:,? |[-,、])?(?:{_WORD})){{6,}}(?![a-z])", re.I)
_RUN = re.compile(rf"(?:{_GROUP.pattern})(?:(?: ?[-.] ?|  ?| ?\(|\)[ -]?)[0-9]+)*", re.I)
_EMAIL = re.compile(
    r"(?<![a-z0-9à-ÿ])[a-z0-9à-ÿ](?:[a-z0-9à-ÿ._+-]|'(?=[a-z])){0,63}(?:@|%40)(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}",
    re.I,
)
_IBAN = re.compile(r"(?<![a-z0-9])[a-z]{2}[0-9]{2}(?:[ -]?[a-z0-9]){11,30}", re.I)
# Nearly every text is passed over by this alone, and RE2 does that many times faster.
_WORTH_A_LOOK = re2.compile(
    rf"(?i)[@＠]|%40|[0-9０-９](?:[^0-9０-９]{{0,3}}[0-9０-９]){{6}}|(?:(?:{_WORD})[ ,，、-]{{0,2}}){{7}}".encode()
)


class Span(NamedTuple):
    start: int
    end: int
    kind: str  # what stands in its place when it is masked
    text: str  # without its spacing and letter case


def is_worth_a_look(text: str) -> bool:
    return _WORTH_A_LOOK.search(text.encode(errors="replace")) is not None


def plain(text: str) -> str:
    return _ESCAPE.sub(lambda found: "\n" * len(found[0]), text.translate(_PLAIN))


def addresses(text: str) -> Iterator[Span]:
    """Email addresses, and IBANs, whose check digits also tell where they end."""
    for found in _EMAIL.finditer(text) if "@" in text or "%40" in text else ():
        yield Span(*found.span(), EMAIL, found[0].lower().replace("%40", "@"))
    for found in _IBAN.finditer(text):
        for part in re.finditer(r"[a-z0-9]+", found[0], re.I):
            code = re.sub(r"[ -]", "", found[0][: part.end()]).lower()
            if len(code) >= 15 and int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97 == 1:
                yield Span(found.start(), found.start() + part.end(), IBAN, code)
                break


def numbers(text: str) -> Iterator[Span]:
    """Each run of groups of digits that could be one number. Of those that start together, the longest is first."""
    for run in _RUN.finditer(text):
        if len(run[0]) < FEWEST_DIGITS:
            continue
        if len(digits := _digits(run[0])) > LONGEST_RUN:
            yield Span(*run.span(), NUMBER, digits)
            continue
        groups = [(*group.span(), _digits(group[0])) for group in _GROUP.finditer(text, *run.span())]
        if len(groups) > MOST_GROUPS and FEWEST_DIGITS <= len(digits) <= MOST_DIGITS:
            yield Span(*run.span(), NUMBER, digits)
        for first, (start, _, _) in enumerate(groups):
            for last in reversed(range(first, min(first + MOST_GROUPS, len(groups)))):
                part = "".join(group[2] for group in groups[first : last + 1])
                if FEWEST_DIGITS <= len(part) <= MOST_DIGITS:
                    yield Span(start, groups[last][1], NUMBER, part)


def _digits(written: str) -> str:
    return written if written.isdecimal() else "".join(_SPOKEN.get(d.lower(), d) for d in _DIGIT.findall(written))


def is_one_phone(text: str, span: Span) -> bool:
    """Whether what stands before a phone's last digits belongs to it, unlike the order in "12345 13800138000"."""
    first = re.split(r"\D", text[span.start : span.end])[0]
    has_country = text.endswith(("+", "+("), 0, span.start) or first in ("", "1", "86", "0086")
    return has_country or len(span.text) - len(first) < 10


def widened(text: str, span: Span) -> Span:
    """With the signs and letters that are part of the number."""
    before, written = text[max(0, span.start - 3) : span.start], text[span.start : span.end]
    if span.kind != IDENTITY:
        lead = re.search(r"\+?\(?\Z" if ")" in written else r"\+?\Z", before)
        return span._replace(start=span.start - len(lead[0] if lead else ""))
    lead = re.search(r"(?<![A-Za-z])[A-Za-z]{0,2}\Z", before)
    trail = re.match(r"\)" if "(" in written else r"[xX](?![A-Za-z])", text[span.end : span.end + 2])
    return span._replace(start=span.start - len(lead[0] if lead else ""), end=span.end + bool(trail))
