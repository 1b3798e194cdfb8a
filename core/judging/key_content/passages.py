"""Whether the bot's passages hold the expected answer's key content, and where."""

from collections.abc import Iterator
from itertools import pairwise

from turnscore.core.judging.key_content.matching import alternatives
from turnscore.core.judging.key_content.quoting import Span, joined
from turnscore.core.judging.key_content.reading import Reading, Term, share_of
from turnscore.core.values.scores import LowCause
from turnscore.core.values.sessions import Turn

RETRIEVED = 0.6  # the share of the key content that passages must hold


def _key_contents(question: str | None, expected: str) -> Iterator[list[Term]]:
    """Of each alternative. A bare yes or no has none, so the question's subject stands in."""
    asked = Reading(question or "")
    for text in alternatives(expected):
        terms = Reading(text).terms
        yield [term for term in terms if asked.holds(term) < 1] or terms or asked.terms


def low_cause(turn: Turn) -> LowCause | None:
    """Why a reply scored low. None without both passages and an expected answer."""
    if not turn.shows_passages or not turn.expected:
        return None
    found = Reading("\n".join(passage.text for passage in turn.evidence.passages or ()))
    retrieved = any(_holds(found, key) for key in _key_contents(turn.question, turn.expected) if key)
    return "answered_wrongly" if retrieved else "not_retrieved"


def _holds(found: Reading, key: list[Term]) -> bool:
    """A long passage has most single characters somewhere, so they earn nothing outside their word."""
    return all(found.has(term) for term in key if term.quantity) and share_of(key, found) >= RETRIEVED


def key_spans(question: str | None, expected: str, passage: str) -> list[Span]:
    """Where the passage has the expected answer's key content: (start, end) in order, with no overlap."""
    found = Reading(passage)
    key = [term for terms in _key_contents(question, expected) for term in terms]
    wanted, forms = Reading(expected), {form for term in key for form in term.forms}
    marked = [
        term for term in found.terms if (wanted.holds(term) if term.quantity else not forms.isdisjoint(term.forms))
    ]
    spans = found.in_original(joined(found, marked))
    # One character as written, such as ½, may be read as parts of two terms.
    return [(max(start, last), end) for (_, last), (start, end) in pairwise([(0, 0), *spans]) if end > last]
