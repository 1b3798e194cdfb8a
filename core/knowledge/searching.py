"""Finding the passages that bear on a question, by BM25."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from turnscore.core.knowledge.passages import all_passages
from turnscore.core.store.generations import Passage
from turnscore.core.values.language import FILLERS, HAN, simplified, words

SATURATION = 1.2  # BM25's k1. Passages are about one size, so their length needs no correction
STEM = 5  # letters
_IS_HAN = re.compile(f"[{HAN}]").match


class Index:
    def __init__(self, documents: Iterable[tuple[str, str]]) -> None:
        """Each document is a file's name and its text."""
        self._passages = [(name, passage) for name, text in documents for passage in all_passages(text)]
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for number, (_, passage) in enumerate(self._passages):
            for term, count in Counter(_terms(" ".join((*passage.context, passage.text)))).items():
                self._counts[term][number] = count

    def search(self, question: str, most: int) -> list[tuple[str, Passage]]:
        """The best first, each with its file's name."""
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(_terms(question)):
            counts = self._counts.get(term, {})
            rarity = math.log(1 + (len(self._passages) - len(counts) + 0.5) / (len(counts) + 0.5))
            for number, count in counts.items():
                scores[number] += rarity * count / (count + SATURATION)
        return [self._passages[number] for number in heapq.nlargest(most, scores, key=scores.__getitem__)]


def _terms(text: str) -> list[str]:
    """The stems of words, and Chinese characters alone and in pairs."""
    stems = [simplified(w) if _IS_HAN(w) else w.removesuffix("s")[:STEM] for w in words(text) if w not in FILLERS]
    return stems + [one + other for one, other in pairwise(stems) if _IS_HAN(one) and _IS_HAN(other)]
