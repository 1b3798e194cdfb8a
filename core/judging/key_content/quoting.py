"""Quoting terms in a reason. Chinese is compared by character, so only its whole phrases can be quoted as words."""

import re
from bisect import bisect_right

from turnscore.core.judging.key_content.reading import EMPTY, IS_HAN, Reading, Term
from turnscore.core.judging.key_content.words import any_of

QUOTE_CHARS = 60
PHRASE = re.compile(r"(?:[^,;!?\n()、—.:]|(?<=[0-9a-z])[,.:](?=[0-9])|\.(?=[a-z]))+")
BRIDGE = re.compile(f"[ –~@.-]?| to |{any_of(word for word in EMPTY if len(word) == 1)}")

Span = tuple[int, int]


def clip(phrase: str) -> str:
    return phrase if len(phrase) <= QUOTE_CHARS else phrase[:QUOTE_CHARS] + "…"


def quote(text: Reading, span: Span) -> str:
    return clip(text.text[slice(*span)].strip())


def _phrases(text: Reading, terms: list[Term]) -> list[Span]:
    """For each term, what stands between the punctuation marks around it."""
    spans = [match.span() for match in PHRASE.finditer(text.folded)]
    return [spans[max(bisect_right(spans, term.start, key=lambda span: span[0]) - 1, 0)] for term in terms]


def phrase_of(text: Reading, term: Term) -> str:
    return quote(text, _phrases(text, [term])[0])


def joined(text: Reading, terms: list[Term]) -> list[Span]:
    spans: list[Span] = []
    for term in terms:
        if spans and BRIDGE.fullmatch(text.folded, spans[-1][1], term.start):
            spans[-1] = spans[-1][0], term.end
        else:
            spans.append((term.start, term.end))
    return spans


def quotes(text: Reading, terms: list[Term]) -> tuple[str, ...]:
    """In the text's own spelling: a word or a number by itself, and Chinese by its phrase."""
    phrases = _phrases(text, [term for term in terms if IS_HAN(term.key)])
    spans = {*phrases, *joined(text, [term for term in terms if not IS_HAN(term.key)])}
    return tuple(dict.fromkeys(quote(text, span) for span in sorted(spans)))
