"""What makes a reply wrong however much of the key content it holds: a wrong number, or a reversal."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, groupby

from turnscore.core.judging.key_content.polarity import denial
from turnscore.core.judging.key_content.quoting import phrase_of, quote
from turnscore.core.judging.key_content.reading import Reading, Term
from turnscore.core.values.i18n import Message

PAIRED = 12  # numbers of an expected answer that are checked for swaps, each against each


def _quote(text: Reading, term: Term) -> str:
    return quote(text, term.wording or (term.start, term.end))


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
    contrary = {term.key: term for term, _ in strangers}
    rivals = {role: term for term, roles in reversed(strangers) for role in roles}
    for term, roles in _roles(expected):
        found = [contrary[term.key]] if term.key in contrary else [rivals[role] for role in roles if role in rivals]
        if len(key) == 1:  # the number is the whole answer, so any other stands in its place
            found += [stranger for stranger, _ in strangers[:1]]
        if found and term.start in lacking:
            wanted, given = _quote(expected, term), _quote(reply, found[0])
            if term.quantity and isinstance(term.quantity.value, str):
                return Message("Expected {expected}, but the reply says {given}.", expected=wanted, given=given)
            return Message(
                "Wrong number: expected {expected}, but the reply says {given}.", expected=wanted, given=given
            )
    return None


def _labels(text: Reading, unit: str) -> dict[str, set[str]]:
    """The terms that go with each number of a unit: those leading up to it, and after a point's last, the rest."""
    labels: dict[str, set[str]] = defaultdict(set)
    for _, point in groupby(text.terms, lambda term: term.point):
        numbers: set[str] = set()  # several in a range, which has one label
        words: set[str] = set()
        for is_number, run in groupby(point, lambda term: term.quantity is not None and term.quantity.unit == unit):
            keys = {term.key for term in run}
            if is_number:
                numbers = keys
                for number in numbers:
                    labels[number] |= words
            words = set() if is_number else keys
        for number in numbers:
            labels[number] |= words
    return labels


def swapped_numbers(expected: Reading, reply: Reading) -> Message | None:
    """Two numbers that the reply has, each with the other's label and neither with its own."""
    numbers = {term.key: term for term in expected.terms if term.quantity and term.key in reply.forms}
    units = {key: term.quantity.unit for key, term in list(numbers.items())[:PAIRED] if term.quantity}
    for unit in dict.fromkeys(units.values()):
        wanted, given = _labels(expected, unit), _labels(reply, unit)
        for one, other in combinations([key for key in units if units[key] == unit], 2):
            own, others = wanted[one] - wanted[other], wanted[other] - wanted[one]
            moved = own & given[other], others & given[one]
            # Where only one has a label, as in 满300减50, all of it must have moved.
            crossed = all(moved) or (any(moved) and moved == (own, others))
            if crossed and not (own & given[one] or others & given[other]):
                first, second = (_quote(expected, numbers[key]) for key in (one, other))
                return Message("Wrong number: {one} and {other} have changed places.", one=first, other=second)
    return None


def reversal(question: Reading, expected: Reading, reply: Reading) -> Message | None:
    if denied := denial(question, reply, expected):
        return Message(
            "Reversed: the reply says “{words}”, against the expected answer.", words=phrase_of(reply, denied[0])
        )
    if denied := denial(question, expected, reply):
        words = phrase_of(expected, denied[0])
        return Message("Reversed: the expected answer says “{words}”, and the reply says the opposite.", words=words)
    return None


def opposite_answer(wanted: bool) -> Message:
    if wanted:
        return Message("Reversed: the expected answer is yes, and the reply says no.")
    return Message("Reversed: the expected answer is no, and the reply says yes.")
