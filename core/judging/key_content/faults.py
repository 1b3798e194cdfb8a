"""What makes a reply wrong however much of the key content it holds: a wrong number, or a reversal."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, groupby

from turnscore.core.judging.key_content.polarity import denial
from turnscore.core.judging.key_content.quoting import phrase_of, quote
from turnscore.core.judging.key_content.reading import Reading, Term, share_of, weight_of
from turnscore.core.values.i18n import Message

SWAPPED = 2  # the most weight of the words that another can stand in place of
PAIRED = 12  # numbers of an expected answer that are checked for swaps, each against each


def _quote(text: Reading, term: Term) -> str:
    return quote(text, term.wording or (term.start, term.end))


def wrong_number(question: Reading, expected: Reading, reply: Reading, key: list[Term]) -> Message | None:
    """A key number that the reply lacks, where it has another of that unit. Any will do for a lone number."""
    strangers = [term for term in reply.terms if term.quantity and not (expected.has(term) or question.has(term))]
    rivals = {term.unit: term for term in reversed(strangers)}
    for term in key:
        rival = rivals.get(term.unit) if len(key) > 1 else rivals.get(term.unit) or next(iter(strangers), None)
        if term.quantity and rival and not reply.has(term):
            return _instead(_quote(expected, term), _quote(reply, rival))
    return None


def _instead(expected: str, given: str) -> Message:
    return Message("Expected {expected}, but the reply says {given}.", expected=expected, given=given)


def _labels(text: Reading, unit: str) -> dict[str, set[str]]:
    """The terms that go with each number of a unit: those leading up to it, and after a point's last, the rest."""
    labels: dict[str, set[str]] = defaultdict(set)
    for _, point in groupby(text.terms, lambda term: term.point):
        numbers: set[str] = set()  # several in a range, which has one label
        words: set[str] = set()
        for is_number, run in groupby(point, lambda term: term.unit == unit):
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


def _gaps(text: Reading, other: Reading) -> Iterator[tuple[list[Term], str, str]]:
    """Each run of terms that the other text lacks, with what leads up to it and what follows it."""
    runs = [list(run) for _, run in groupby(text.terms, other.has)]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if not other.has(run[0]):
            lead = before[-1].key + text.folded[before[-1].end : run[0].start] if before else ""
            yield run, lead, text.folded[run[-1].end : after[0].start] + after[0].key if after else ""


def swapped_word(question: Reading, expected: Reading, reply: Reading) -> Message | None:
    """The reply follows the expected answer but for one place, where it says something else."""
    gaps = list(_gaps(expected, reply))
    gaps = [gap for gap in gaps if share_of(gap[0], question) < 1] or gaps  # the question's words go without saying
    if len(gaps) != 1:
        return None
    wanted, lead, tail = gaps[0]
    if not (lead or tail) or weight_of(wanted) > SWAPPED:
        return None
    for given, own_lead, own_tail in _gaps(reply, expected):
        is_passage = lead and tail and weight_of(given) > weight_of(wanted) + 0.5
        if is_passage or lead not in ("", own_lead) or tail not in ("", own_tail):
            continue
        one, other = ("".join(term.key for term in terms) for terms in (wanted, given))
        is_same = one in other or other in one  # as Pat for Patrick
        # A word of the question is swapped only for another, as in "Does the buyer or the seller pay?"
        if not is_same and (share_of(given, question) < 1) == (share_of(wanted, question) < 1):
            return _instead(phrase_of(expected, wanted[0]), phrase_of(reply, given[0 if lead else -1]))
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
