"""What a generated case must pass: a real quote, a question that stands alone, and something new to ask."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from turnscore.core.values.cases import Case
from turnscore.core.values.language import HAN, alike, folded, language_of, terms, words

Drop = Literal["quote", "leaning", "language", "repeat", "answered", "unanswered"]

# Letters, digits and the signs that change a number. A Markdown link's address is matched only to be left out.
SIGNIFICANT = re.compile(r"\]\([^()\s]*\)|([^\W_]|[%$€£¥￥％<≤≥]|(?<=\d)[.,:/](?=\d)|(?<![\w-])-(?=\d))")
INSIDE_A_WORD = re.compile(rf"(?<=[^\W_{HAN}])(?=[^\W_{HAN}])|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)")
LEAST_QUOTED_BYTES, LEAST_QUOTED_WORDS = 15, 3  # five Chinese characters

_SOURCE = r"(text|passage|excerpt|document|article|context|paragraph|section|table|source)"
LEANING = re.compile(
    rf"\b(according to|based on|(mentioned|described|stated|listed|discussed|shown|given) in) (the|this) {_SOURCE}"
    r"(?! (field|box|message|editor|file|menu|code|number|type|size|of)\b)\b"
    rf"|\b(the|this) (above|given|provided|preceding) {_SOURCE}\b|\b(the|this) (passage|excerpt)\b(?! of)"
    rf"|\b(the|this) {_SOURCE} (above|says?|states?|mentions?|describes?|suggests?|recommends?)\b"
    rf"|\b(in|from) this {_SOURCE}\b|^in the {_SOURCE},|\b(mentioned|described|listed|stated) above\b(?! \S*\d)"
    r"|(根[据據]|依[据據]|按照)([上本原下]文|([这這该該本][段篇份个個]?)?(文[档檔章本件中]|段落|材料|[资資]料|表格))[中所，,]"
    r"|根[据據][上本原]文|上述|上文(?![件档檔字])(?<!上下文)|[这這]段(文字|[话話]|[内內]容)"
    r"|(文[档檔章]|段落|(?<![中英日韩韓论論正条條])文)[中里裡]所?(提到|提及|描述|[说說]的)|^本文(?!件)",
    re.IGNORECASE,
)
ALIKE_QUESTIONS, ALIKE_ANSWERS = 0.7, 0.6


def find_quote(quote: str, passage: str, context: Sequence[str] = ()) -> str | None:
    """The passage's own words for the quote. Spacing, case and punctuation may differ, but no word or number.

    Its lines may come from different places, as a table's header and one of its rows do.
    """
    if len(quote.strip().splitlines()) > 1 and (whole := _find_text(quote, passage)):
        return whole
    found = []
    for line in filter(essence, quote.splitlines()):
        if own := _find_text(line, passage) or _find_row(line, passage):
            found.append(own)
        elif essence(line) not in map(essence, context):
            return None
    text = "\n".join(found)
    return text if len(words(text)) > 1 else None


def _find_row(quote: str, passage: str) -> str | None:
    """A whole line however short, or the table row that has each of the quote's cells, in that order."""
    wanted = [cell for cell in map(essence, quote.split("|")) if cell]
    for line in passage.splitlines():
        cells = map(essence, line.split("|"))
        if essence(line) == "".join(wanted) or (len(wanted) > 1 and all(cell in cells for cell in wanted)):
            return line.strip()
    return None


def _find_text(quote: str, passage: str) -> str | None:
    wanted = essence(quote)
    if len(wanted.encode()) < LEAST_QUOTED_BYTES or len(words(quote)) < LEAST_QUOTED_WORDS:
        return None
    kept = _significant(passage)
    for found in re.finditer(f"(?={re.escape(wanted)})", "".join(char for char, _ in kept)):
        start, end = kept[found.start()][1], kept[found.start() + len(wanted) - 1][1] + 1
        if not (INSIDE_A_WORD.match(passage, start) or INSIDE_A_WORD.match(passage, end)):
            return quote if quote in passage else passage[start:end]
    return None


def essence(text: str) -> str:
    return "".join(char for char, _ in _significant(text))


def in_another_language(written: str, passage: str) -> bool:
    """Only where it is plain, since Chinese documents are full of English terms."""
    pairs = ((passage, written), (written, passage))
    return any(language_of(one) != "en" and not re.search(f"[{HAN}]", other) for one, other in pairs)


def questions_of(case: Case) -> list[str]:
    return [case.scenario.situation] if case.scenario else [turn.question for turn in case.turns if turn.question]


def resting_on(passage: str, cases: Iterable[Case]) -> list[str]:
    """The questions whose quotes are from this passage."""
    quoting = (case for case in cases if case.source and all(line in passage for line in case.source.quote.split("\n")))
    return [question for case in quoting for question in questions_of(case)]


class _Gist(NamedTuple):
    question: frozenset[str]
    answer: frozenset[str]
    quote: str


class DuplicateFilter:
    """Knows a set's cases. Questions that are merely alike repeat each other only where their answers agree."""

    def __init__(self, known: Iterable[Case]) -> None:
        self._known = [gist for case in known for gist in _gists(case)]

    def admit(self, case: Case) -> bool:
        """A conversation is new if any of its turns is."""
        gists = _gists(case)
        if all(any(_repeats(new, old) for old in self._known) for new in gists):
            return False
        self._known += gists
        return True


class NewWording:
    """For phrasings, which are meant to be alike: only the very same words are a repeat."""

    def __init__(self, known: Iterable[Case]) -> None:
        self._known = set(map(_wording, known))

    def admit(self, case: Case) -> bool:
        new = _wording(case) not in self._known
        self._known.add(_wording(case))
        return new


def _significant(text: str) -> list[tuple[str, int]]:
    """Each character that counts, folded, with its place."""
    found = ((each[1], each.start()) for each in SIGNIFICANT.finditer(text) if each[1])
    return [(plain, place) for char, place in found for plain in folded(char)]


def _wording(case: Case) -> str:
    return "\n".join(" ".join(words(question)) for question in questions_of(case))


def _gists(case: Case) -> list[_Gist]:
    pairs = [(turn.question, turn.expected or "") for turn in case.turns if turn.question]
    if case.scenario:
        pairs = [(case.scenario.situation, case.scenario.outcome)]
    quote = essence(case.source.quote) if case.source else ""
    return [_Gist(terms(question), terms(answer), quote) for question, answer in pairs]


def _repeats(new: _Gist, old: _Gist) -> bool:
    if new.question == old.question or (new.quote, new.answer) == (old.quote, old.answer):
        return True
    if not alike(new.question, old.question, ALIKE_QUESTIONS) or _has_number(new.question ^ old.question):
        return False
    return not old.answer or (alike(new.answer, old.answer, ALIKE_ANSWERS) and not _has_number(new.answer ^ old.answer))


def _has_number(differing: frozenset[str]) -> bool:
    return any(char.isdigit() for term in differing for char in term)
