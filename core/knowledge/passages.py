"""Cutting a document into passages, in an order whose every beginning is spread over its length."""

import re
from collections.abc import Iterator
from itertools import pairwise

from turnscore.core.store.generations import Passage

PASSAGE_BYTES = 1_500  # of UTF-8, which measures English and Chinese about alike
CONTEXT_CHARS = 300
# Where to cut, best first: a heading, a paragraph, a table row, a sentence, a line, a word.
CUTS = [re.compile(cut) for cut in (r"\n(?=#)", r"\n\n", r"\|\n", r"[.!?。！？]\n", r"[.!?] |[。！？]", r"\n", " ")]
GOLDEN_RATIO = 0.618034  # its multiples fall evenly between 0 and 1, however few are taken


def all_passages(text: str) -> list[Passage]:
    return [_passage(text, *span) for span in pairwise(_cuts(text))] if text else []


def spread_passages(text: str, most: int) -> list[Passage]:
    spans = list(pairwise(_cuts(text)))
    picked = [spans.pop(int((0.5 + n * GOLDEN_RATIO) % 1 * len(spans))) for n in range(min(most, len(spans)))]
    return [_passage(text, *span) for span in picked]


def _passage(text: str, start: int, end: int) -> Passage:
    return Passage(text[start:end].strip(), _context(text, start))


def _cuts(text: str) -> Iterator[int]:
    size, start = PASSAGE_BYTES * len(text) // len(text.encode()), 0
    yield start
    while len(text) - start > size * 1.3:  # a scrap at the end stays with the passage before it
        ends = ([found.end() for found in cut.finditer(text, start + size // 2, start + size)] for cut in CUTS)
        start = next(filter(None, ends), [start + size])[-1]
        yield start
    yield len(text)


def _context(text: str, start: int) -> tuple[str, ...]:
    """The document's first line, the section's heading and the table's header, where they precede the passage."""
    places = [0, text.rfind("\n#", 0, start + 1) + 1]
    if text.startswith("|", start):
        places.append(text.find("\n|", text.rfind("\n\n", 0, start) + 1) + 1 if "\n\n" in text[:start] else 0)
    lines = (text[place : place + CONTEXT_CHARS].partition("\n")[0] for place in places if place < start)
    return tuple(dict.fromkeys(lines))
