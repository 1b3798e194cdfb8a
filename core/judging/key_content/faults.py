"""What makes a reply wrong however much of the key content it holds: a wrong number, or a reversal."""

from collections.abc import Iterator

from core.i18n import Message
from core.judging.key_content.polarity import denial
from core.judging.key_content.reading import Reading, Term

QUOTE_CHARS = 60


def clip(phrase: str) -> str:
    return phrase if len(phrase) <= QUOTE_CHARS else phrase[:QUOTE_CHARS] + "…"


def _quote(text: Reading, terms: list[Term]) -> str:
    return clip(text.text[terms[0].start : terms[-1].end].strip())


def _roles(text: Reading) -> Iterator[tuple[Term, list[str]]]:
    """Each number with what tells its role: its unit, or failing that the terms beside it."""
    for clause in text.clauses:
        keys = ["", *(term.key for term in clause.terms), ""]
        for index, term in enumerate(clause.terms):
            if term.quantity:
                neighbours = [role for role in (f">{keys[index + 2]}", f"{keys[index]}<") if len(role) > 1]
                yield term, [term.quantity.unit] if term.quantity.unit else neighbours


def wrong_number(question: Reading, expected: Reading, key: list[Term], reply: Reading) -> Message | None:
    """A key number that the reply lacks, where it has another in the same role."""
    lacking = {term.start for term in key if term.quantity and not reply.holds(term)}
    if not lacking:
        return None
    strangers = [(term, roles) for term, roles in _roles(reply) if not (expected.holds(term) or question.holds(term))]
    rivals = {role: term for term, roles in reversed(strangers) for role in roles}
    for term, roles in _roles(expected):
        found = [rivals[role] for role in roles if role in rivals]
        if len(key) == 1:  # the number is the whole answer, so any other stands in its place
            found += [stranger for stranger, _ in strangers[:1]]
        if found and term.start in lacking:
            return Message(
                "Wrong number: expected {expected}, but the reply says {given}.",
                expected=_quote(expected, [term]),
                given=_quote(reply, found[:1]),
            )
    return None


def reversal(question: Reading, expected: Reading, reply: Reading) -> Message | None:
    if denied := denial(question, reply, expected):
        return Message("Reversed: the reply denies “{words}”.", words=_quote(reply, denied))
    if denied := denial(question, expected, reply):
        words = _quote(expected, denied)
        return Message("Reversed: the expected answer denies “{words}”, and the reply does not.", words=words)
    return None


def opposite_answer(wanted: bool) -> Message:
    if wanted:
        return Message("Reversed: the expected answer is yes, and the reply says no.")
    return Message("Reversed: the expected answer is no, and the reply says yes.")
