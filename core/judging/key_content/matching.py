"""How much of an expected answer's key content a reply holds."""

import re
from typing import NamedTuple

from turnscore.core.judging.key_content import faults
from turnscore.core.judging.key_content.polarity import implied_answer, stated_answer
from turnscore.core.judging.key_content.quoting import clip, quotes
from turnscore.core.judging.key_content.reading import REFUSAL, Reading, share_of, weight_of
from turnscore.core.judging.key_content.units import units_named
from turnscore.core.judging.key_content.words import YES_OR_NO_QUESTION
from turnscore.core.values.i18n import Message

POINT_MISSING = 0.75  # the most coverage with a number or a whole key point left out
PARAGRAPHS, PAGE = 30, 100  # their weights: about 60 and 200 words, or 90 and 300 Chinese characters
CHECKED = 10  # alternatives searched for faults, nearest first: each search reads the whole reply
TABLE = re.compile(r"--:? *\||\| *:?--|^ *\|[^|\n]+\|.*\| *\r?$", re.MULTILINE)
TABLE_HEADING = re.compile(r"^[^|\n]*\|.*\n[:| ]*-[-:| ]+\r?$", re.MULTILINE)


class Match(NamedTuple):
    coverage: float
    missing: tuple[str, ...] = ()
    fault: Message | None = None  # why the coverage is lower than the matched words would make it


class Exchange:
    """A question and its reply, read once for all the alternatives."""

    def __init__(self, question: str, reply: str, passages: str) -> None:
        self.question = Reading(question)
        self.reply = Reading(reply, units_named(self.question.folded))
        self.is_yes_or_no = bool(YES_OR_NO_QUESTION.search(self.question.folded))
        self.stated = stated_answer(self.reply)
        self.answer = implied_answer(self.question, self.reply) if self.stated is None else self.stated
        pasted = sum(len(sentence) for sentence in re.split(r"[.。\n]", reply) if sentence.strip() in passages)
        self.room = PARAGRAPHS if pasted > 0.7 * len(reply) else PAGE  # for other text, before it buries the answer


class Comparison:
    """One alternative of the expected answer against the reply."""

    def __init__(self, exchange: Exchange, expected: str) -> None:
        self.exchange, self.expected = exchange, Reading(expected)
        self.key = [term for term in self.expected.terms if exchange.question.holds(term) < 1]
        self.wanted = stated_answer(self.expected)
        if self.wanted is None and not self.key:  # the answer is in the question's own words
            self.wanted = implied_answer(exchange.question, self.expected) if exchange.is_yes_or_no else None
            self.key = self.expected.terms if self.wanted is None else []
        self.lacking = [term for term in self.key if not exchange.reply.has(term)]
        self.agrees = self.wanted is not None and self.wanted == exchange.answer
        self.coverage = self._coverage()

    def _coverage(self) -> float:
        reply = self.exchange.reply
        if not self.key and self.wanted is None:  # no content words, as in "The Who" or an emoji
            return 1.0 if re.search(rf"(?<![a-z]){re.escape(self.expected.folded)}(?![a-z])", reply.folded) else 0.0
        total, earned = weight_of(self.key), sum(term.weight * reply.holds(term) for term in self.key)
        if self.agrees or not total:  # a yes or no weighs as much as all its details
            total, earned = total + max(total, 1), earned + max(total, 1) * self.agrees
        # A faithful paraphrase drops more of a long answer's words than of a short one's.
        share: float = (earned / total) ** (1 if total <= 3 else 0.7)
        points = {term.point for term in self.key if reply.has(term)}
        complete = all(term.point in points and not term.quantity for term in self.lacking)
        return share if complete else min(share, POINT_MISSING)

    def _strays(self) -> bool:
        """The reply lacks part of the answer, and is mostly about neither it nor the question."""
        question, reply = self.exchange.question, self.exchange.reply
        if self.coverage > POINT_MISSING or self.agrees or self.exchange.stated is not None:
            return False
        return share_of(question.terms, reply) < 2 / 3 and share_of(reply.terms, question, self.expected) < 0.4

    def _opposite(self) -> Message | None:
        question, stated = self.exchange.question, self.exchange.stated
        wanted = self.wanted
        if wanted is None and self.exchange.is_yes_or_no and stated is not None:
            wanted = implied_answer(question, self.expected)
        # An implied answer is too weak a sign to overrule details that match.
        given = stated if self.key else self.exchange.answer
        return None if wanted is None or given in (None, wanted) else faults.opposite_answer(wanted)

    def match(self) -> Match:
        _, expected, reply = texts = self.exchange.question, self.expected, self.exchange.reply
        missing = quotes(expected, self.lacking) if self.key or self.coverage else (clip(expected.text),)
        fault = faults.wrong_number(*texts, self.key) or faults.swapped_numbers(expected, reply)
        if not fault and self._strays():  # where a "not" reverses nothing
            return Match(0, missing, Message("The reply is mostly about something else.") if self.coverage else None)
        if fault := self._opposite() or fault or faults.reversal(*texts) or faults.swapped_word(*texts):
            return Match(0, fault=fault)
        if (
            self.coverage > POINT_MISSING
            and weight_of(reply.terms) > 3 * weight_of(expected.terms) + self.exchange.room
        ):
            return Match(POINT_MISSING, fault=Message("The answer is there, but buried in other text."))
        return Match(self.coverage, missing)


def alternatives(expected: str) -> list[str]:
    """A Markdown table is one answer, whose heading need not be repeated."""
    if TABLE.search(expected):
        return [TABLE_HEADING.sub("", expected).strip() or expected]
    return [text for text in dict.fromkeys(re.split(r"\s\|\s|｜", f" {expected} ")) if text.strip()]


def best_match(question: str | None, expected: str, reply: str, passages: str = "") -> Match:
    """The reply against whichever alternative it comes nearest to."""
    if not reply.strip():
        return Match(0, fault=Message("The reply is empty."))
    exchange = Exchange(question or "", reply, passages)
    comparisons = [Comparison(exchange, text) for text in alternatives(expected)]
    faulty = []
    for comparison in sorted(comparisons, key=lambda comparison: -comparison.coverage)[:CHECKED]:
        match = comparison.match()
        if match.coverage:
            return match
        faulty.append(match)
    if REFUSAL in exchange.reply.forms:
        return Match(0, fault=Message("The reply declines to answer."))
    return max(faulty, key=lambda match: match.fault is not None, default=Match(0))
