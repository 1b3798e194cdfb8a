"""How much of an expected answer's key content a reply holds."""

import re
from typing import NamedTuple

from turnscore.core.judging.key_content.faults import opposite_answer, reversal, swapped_numbers, wrong_number
from turnscore.core.judging.key_content.polarity import implied_answer, stated_answer
from turnscore.core.judging.key_content.quoting import Quotes, clip, quotes
from turnscore.core.judging.key_content.reading import REFUSAL, Reading, Term
from turnscore.core.judging.key_content.words import YES_OR_NO_QUESTION
from turnscore.core.values.i18n import Message

NUMBER_WEIGHT = 2.0
POINT_MISSING = 0.75  # the most coverage with a number or a whole key point left out
OFF_TOPIC = 1 / 3  # the coverage below which a reply that strays from the question is about something else
CHECKED = 10  # alternatives searched for faults, nearest first: each search reads the whole reply
TABLE = re.compile(r"--:? *\||\| *:?--|^ *\|[^|\n]+\|.*\| *\r?$", re.MULTILINE)
TABLE_HEADING = re.compile(r"^[^|\n]*\|.*\n[:| ]*-[-:| ]+\r?$", re.MULTILINE)


class Match(NamedTuple):
    coverage: float
    quotes: Quotes = Quotes()
    fault: Message | None = None  # why the coverage is 0 whatever matched


class Exchange:
    """A question and its reply, read once for all the alternatives."""

    def __init__(self, question: str, reply: str) -> None:
        self.question, self.reply = Reading(question), Reading(reply)
        self.is_yes_or_no = bool(YES_OR_NO_QUESTION.search(self.question.folded))
        self.stated = stated_answer(self.reply)
        self.answer = implied_answer(self.question, self.reply) if self.stated is None else self.stated
        taken_up = sum(self.reply.holds(term) == 1 for term in self.question.terms)
        self.strays = self.stated is None and bool(self.reply.terms) and 2 * taken_up <= len(self.question.terms)


class Comparison:
    """One alternative of the expected answer against the reply."""

    def __init__(self, exchange: Exchange, expected: str) -> None:
        self.exchange, self.expected = exchange, Reading(expected)
        self.key = [term for term in self.expected.terms if exchange.question.holds(term) < 1]
        self.wanted = stated_answer(self.expected)
        if self.wanted is None and not self.key:  # the answer is in the question's own words
            self.wanted = implied_answer(exchange.question, self.expected) if exchange.is_yes_or_no else None
            self.key = self.expected.terms if self.wanted is None else []
        self.credits = [exchange.reply.holds(term) for term in self.key]
        self.agrees = self.wanted is not None and self.wanted == exchange.answer
        self.coverage = self._coverage()

    def _coverage(self) -> float:
        if not self.key and self.wanted is None:  # no content words, as in "The Who" or an emoji
            found = re.search(rf"(?<![a-z]){re.escape(self.expected.folded)}(?![a-z])", self.exchange.reply.folded)
            return 1.0 if found else 0.0
        weights = [weight(term) for term in self.key]
        total = sum(weights)
        earned = sum(weight * credit for weight, credit in zip(weights, self.credits, strict=True))
        if self.agrees or not total:  # a yes or no weighs as much as all its details
            total, earned = total + max(total, 1), earned + max(total, 1) * self.agrees
        # A faithful paraphrase drops more of a long answer's words than of a short one's.
        share: float = (earned / total) ** (1 if total <= 3 else 0.7)
        held, lacking = self._split()
        points = {term.point for term in held}
        complete = all(term.point in points and not term.quantity for term in lacking)
        return share if complete else min(share, POINT_MISSING)

    def _split(self) -> tuple[list[Term], list[Term]]:
        pairs = list(zip(self.key, self.credits, strict=True))
        return [term for term, credit in pairs if credit > 0.5], [term for term, credit in pairs if credit <= 0.5]

    def _fault(self) -> Message | None:
        exchange = self.exchange
        fault = wrong_number(exchange.question, self.expected, self.key, exchange.reply)
        fault = fault or swapped_numbers(self.expected, exchange.reply)
        if exchange.strays and self.coverage < OFF_TOPIC:  # a "not" about something else reverses nothing
            return fault
        return self._opposite() or fault or reversal(exchange.question, self.expected, exchange.reply)

    def _opposite(self) -> Message | None:
        question, stated = self.exchange.question, self.exchange.stated
        wanted = self.wanted
        if wanted is None and self.exchange.is_yes_or_no and stated is not None:
            wanted = implied_answer(question, self.expected)
        # An implied answer is too weak a sign to overrule details that match.
        given = stated if self.key else self.exchange.answer
        return None if wanted is None or given in (None, wanted) else opposite_answer(wanted)

    def match(self) -> Match:
        if fault := self._fault():
            return Match(0, fault=fault)
        matched, partly, missing = quotes(self.expected, *self._split())
        if self.wanted is not None or not self.key:
            opening = clip(re.split(r"[,;!。\n]|\.(?!\w)", self.expected.text)[0] or self.expected.text)
            if self.agrees or (not self.key and self.coverage):
                matched = tuple(dict.fromkeys((opening, *matched)))
            elif not self.coverage:
                missing = tuple(dict.fromkeys((opening, *missing)))
        return Match(self.coverage, Quotes(matched, partly, missing))


def weight(term: Term) -> float:
    if term.quantity:
        return NUMBER_WEIGHT
    return 0.5 if len(term.key) == 1 else 1


def alternatives(expected: str) -> list[str]:
    """A Markdown table is one answer, whose heading need not be repeated."""
    if TABLE.search(expected):
        return [TABLE_HEADING.sub("", expected).strip() or expected]
    return [text for text in dict.fromkeys(re.split(r"\s\|\s|｜", f" {expected} ")) if text.strip()]


def best_match(question: str | None, expected: str, reply: str) -> Match:
    """The reply against whichever alternative it comes nearest to."""
    if not reply.strip():
        return Match(0, fault=Message("The reply is empty."))
    exchange = Exchange(question or "", reply)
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
