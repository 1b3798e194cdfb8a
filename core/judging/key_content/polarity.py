"""Yes and no: what a text answers, and whether one text denies what the other affirms."""

from core.judging.key_content.reading import Clause, Reading, Term

SCOPE = 4  # terms that a negation reaches


def stated_answer(text: Reading) -> bool | None:
    """The bare yes or no that a text opens with, after any greeting."""
    for clause in text.clauses:
        if clause.terms:
            break
        if clause.says_no or clause.says_yes:
            return not clause.says_no
    return None


def implied_answer(question: Reading, reply: Reading) -> bool | None:
    """Yes or no by the reply's first clause that takes up the question, as in "We do ship to Canada"."""
    for clause in reply.clauses:
        asked = [term for term in clause.terms if not question.forms.isdisjoint(term.forms)]
        negative = clause.negation is not None or any(term.denied for term in asked)
        if not clause.conditional and (asked or negative or clause.says_yes):
            return not negative
    return None


def _scope(clause: Clause) -> list[Term]:
    """What a clause denies: the words after its negation, or those before where it ends the clause."""
    if clause.negation is None:
        return [term for term in clause.terms if term.denied]
    return clause.terms[clause.negation :][:SCOPE] or clause.terms[-SCOPE:]


def _sides(text: Reading) -> tuple[set[str], set[str]]:
    """The forms that a text affirms, and those that stand near a negation."""
    affirmed: set[str] = set()
    negated: set[str] = set()
    for clause in text.clauses:
        for term in clause.terms:
            if clause.negation is not None or term.denied:
                negated.update((term.key, *term.pairs))
            elif not clause.conditional:
                affirmed.update((term.key, *term.pairs))
    return affirmed, negated


def denial(text: Reading, other: Reading) -> list[Term]:
    """The terms that `text` denies and `other` affirms."""
    if not any(clause.says_no for clause in text.clauses):
        return []
    conceded, _ = _sides(text)
    affirmed, negated = _sides(other)
    limits = {limit for clause in other.clauses for limit in clause.limits}
    for clause in text.clauses:
        if clause.conditional or (clause.limits and limits.isdisjoint(clause.limits)):
            continue
        scope = _scope(clause)
        forms = {form for term in scope for form in term.forms}
        shared = [term for term in scope if not affirmed.isdisjoint(term.forms)]
        agreed = forms & negated - affirmed
        if 2 * len(shared) > len(scope) and not agreed and forms & affirmed - negated - conceded:
            return shared
    return []
