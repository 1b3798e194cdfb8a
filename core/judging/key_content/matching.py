"""How much of an expected answer's key content a reply holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.i18n import Message
from core.judging.key_content.polarity import denial, implied_answer, stated_answer
from core.judging.key_content.reading import REFUSAL, Reading, Term, read

NUMBER_WEIGHT = 2.0
POINT_MISSING = 0.75  # the most coverage with a whole key point left out
QUOTED = 8  # phrases that a reason lists
QUOTE_CHARS = 60


@dataclass(frozen=True)
class Match:
    coverage: float
    matched: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    fault: Message | None = None  # why the coverage is 0 whatever matched


def _phrases(text: Reading, terms: list[Term]) -> tuple[str, ...]:
    """Terms in the text's own spelling, neighbours joined."""
    spans: list[list[int]] = []
    for term in terms:
        if spans and text.text[spans[-1][1] : term.start] in ("", " ", "-", "–", "~", "到", "至", " to ", "@", "."):
            spans[-1][1] = term.end
        else:
            spans.append([term.start, term.end])
    phrases = list(dict.fromkeys(text.text[start:end].strip() for start, end in spans))
    shown = [phrase if len(phrase) <= QUOTE_CHARS else phrase[:QUOTE_CHARS] + "…" for phrase in phrases[:QUOTED]]
    return (*shown, "…") if len(phrases) > QUOTED else tuple(shown)


class Holdings:
    """A text, indexed to say how far it holds another's term."""

    def __init__(self, text: Reading) -> None:
        self.forms = text.forms
        numbers = [term.quantity for term in text.terms if term.quantity]
        self.measures = {(number.unit, value) for number in numbers for value in number.values[1:]}
        self.bare = {number.values[0] for number in numbers if number.unit in ("", "year")}
        self.written = {number.values[0] for number in numbers}
        self.beginnings = {term.key[:6] for term in text.terms if len(term.key) >= 6}

    def credit(self, term: Term) -> float:
        if number := term.quantity:
            same = any((number.unit, value) in self.measures for value in number.values[1:])
            return same or number.values[0] in (self.written if number.unit in ("", "year") else self.bare)
        if not self.forms.isdisjoint(term.forms):
            return 1
        if term.is_character:  # the character, but in another word
            return 0.4 * (term.key in self.forms)
        return 0.75 * (term.key[:6] in self.beginnings)


def _roles(text: Reading) -> Iterator[tuple[Term, set[str]]]:
    """Each number with what tells its role: its unit, or failing that the terms beside it."""
    for clause in text.clauses:
        keys = ["", *(term.key for term in clause.terms), ""]
        for index, term in enumerate(clause.terms):
            if term.quantity:
                neighbours = {f"{keys[index]}<", f">{keys[index + 2]}"} - {"<", ">"}
                yield term, {term.quantity.unit} if term.quantity.unit else neighbours


def _wrong_number(question: Holdings, expected: Reading, key: list[Term], reply: Reading) -> Message | None:
    """A key number that the reply lacks, where it has another in the same role."""
    held, known = Holdings(reply), Holdings(expected)
    lacking = {term.start for term in key if term.quantity and not held.credit(term)}
    if not lacking:
        return None
    strangers = [(term, roles) for term, roles in _roles(reply) if not known.credit(term) and not question.credit(term)]
    rivals = {role: term for term, roles in reversed(strangers) for role in roles}
    for term, roles in _roles(expected):
        if term.start in lacking:
            found = [rivals[role] for role in sorted(roles) if role in rivals]
            if found := found or [stranger for stranger, _ in strangers[:1] if len(key) == 1]:
                wanted, given = _phrases(expected, [term])[0], _phrases(reply, found[:1])[0]
                return Message(
                    "Wrong number: expected {expected}, but the reply says {given}.", expected=wanted, given=given
                )
    return None


def _reversal(expected: Reading, reply: Reading) -> Message | None:
    if denied := denial(reply, expected):
        return Message("Reversed: the reply denies “{words}”.", words=" ".join(_phrases(reply, denied)))
    if denied := denial(expected, reply):
        return Message(
            "Reversed: the expected answer denies “{words}”, and the reply does not.",
            words=" ".join(_phrases(expected, denied)),
        )
    return None


def _weight(term: Term) -> float:
    if term.quantity:
        return NUMBER_WEIGHT
    return 0.5 if term.is_character or len(term.key) == 1 else 1


def _share(key: list[Term], credits: list[float], answer_credit: float | None) -> float:
    weights = [_weight(term) for term in key]
    total, earned = sum(weights), sum(weight * credit for weight, credit in zip(weights, credits, strict=True))
    if answer_credit is not None:  # a yes or no is as much as all its details
        total, earned = total + max(total, 1), earned + max(total, 1) * answer_credit
    # A faithful paraphrase drops more of a long answer's words than of a short one's.
    share: float = (earned / total) ** (1 if total <= 3 else 0.7)
    points = {term.point for term in key}
    touched = {term.point for term, credit in zip(key, credits, strict=True) if credit >= 0.5}
    return share if touched == points else min(share, POINT_MISSING)


def _compare(question: Reading, expected: Reading, reply: Reading) -> Match:
    asked, held = Holdings(question), Holdings(reply)
    wanted = stated_answer(expected)
    key = [term for term in expected.terms if asked.credit(term) < 1]
    if not key and wanted is None:
        key = expected.terms  # "A or B?" is answered in the question's own words
    if not key and wanted is None:
        return _literal(expected.text.strip(), reply.text)
    stated = stated_answer(reply)
    given = implied_answer(question, reply) if stated is None else stated
    if wanted is not None and given is (not wanted) and (stated is not None or not key):
        yes = Message("Reversed: the expected answer is yes, and the reply says no.")
        return Match(
            0, fault=yes if wanted else Message("Reversed: the expected answer is no, and the reply says yes.")
        )
    if fault := _wrong_number(asked, expected, key, reply) or _reversal(expected, reply):
        return Match(0, fault=fault)
    credits = [held.credit(term) for term in key]
    matched = _phrases(expected, [term for term, credit in zip(key, credits, strict=True) if credit >= 0.5])
    missing = _phrases(expected, [term for term, credit in zip(key, credits, strict=True) if credit < 0.5])
    if wanted is None:
        return Match(_share(key, credits, None), matched, missing)
    answer = expected.text[: expected.terms[0].start if expected.terms else None]
    answer = re.split(r"[,.;!。\n]", answer)[0][:QUOTE_CHARS]
    if given == wanted:
        return Match(_share(key, credits, 1), (answer, *matched), missing)
    return Match(_share(key, credits, None if any(credits) else 0), matched, (answer, *missing))


def _literal(expected: str, reply: str) -> Match:
    """For an answer with no content words, such as "The Who" or an emoji."""
    quote = (expected[:QUOTE_CHARS],)
    found = re.search(rf"(?<![a-z]){re.escape(expected.lower())}(?![a-z])", reply.lower())
    return Match(1, matched=quote) if found else Match(0, missing=quote)


def alternatives(expected: str | None) -> list[str]:
    return [text for text in dict.fromkeys(re.split(r"\s\|\s|｜", f" {expected or ''} ")) if text.strip()]


def best_match(question: str | None, expected: str, reply: str) -> Match:
    """The reply against whichever alternative it comes nearest to."""
    if not reply.strip():
        return Match(0, fault=Message("The reply is empty."))
    asked, given = read(question or ""), read(reply)
    matches = [_compare(asked, read(text), given) for text in alternatives(expected)]
    best = max(matches, key=lambda match: (match.coverage, match.fault is not None), default=Match(0))
    if not best.coverage and REFUSAL in given.forms:
        return Match(0, fault=Message("The reply declines to answer."))
    return best
