"""Yes and no: what a text answers, and whether one text denies what the other affirms."""

from turnscore.core.judging.key_content.reading import Clause, Reading, Term

SCOPE = 4  # terms that a negation reaches


def stated_answer(text: Reading) -> bool | None:
    """The bare yes or no that a text opens with, after any greeting."""
    for clause in text.clauses:
        if clause.terms:
            break
        if (clause.says_no or clause.says_yes) and not clause.conditional:
            return not clause.says_no
    return None


def implied_answer(question: Reading, text: Reading) -> bool | None:
    """Yes or no by the clause that takes up most of the question, as in "We do not ship to Canada"."""
    subject = {term.key for term in question.terms}

    def asked(clause: Clause) -> set[str]:
        return {term.key for term in clause.terms if question.holds(term) == 1}

    clauses = [clause for clause in text.clauses if not clause.conditional]
    if not clauses:
        return None
    clause = max(clauses, key=lambda clause: (len(asked(clause)), clause.says_yes or clause.says_no))
    shared = asked(clause)
    if shared and (clause.negation is not None or any(term.denied and term.key in shared for term in clause.terms)):
        return False
    if not clause.terms and (clause.says_yes or clause.says_no):
        return not clause.says_no
    # Sharing the topic alone is no yes: "we ship to Mexico" leaves "do you ship to Canada?" open.
    if shared and (2 * len(shared) > len(subject) or question.terms[-1].key in shared or clause.says_yes):
        return True
    return True if clauses[0].assents and clause.negation is None else None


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


def denial(question: Reading, text: Reading, other: Reading) -> list[Term]:
    """The terms that `text` denies and `other` affirms."""
    if not any(clause.says_no for clause in text.clauses):
        return []
    conceded, _ = _sides(text)
    affirmed, negated = _sides(other)
    only_negated, disputed = negated - affirmed, affirmed - negated - conceded
    limits = {limit for clause in other.clauses for limit in clause.limits}
    for clause in text.clauses:
        if clause.conditional or (clause.limits and limits.isdisjoint(clause.limits)):
            continue
        scope = _scope(clause)
        forms = {form for term in scope for form in term.forms}
        shared = [term for term in scope if not affirmed.isdisjoint(term.forms)]
        # Denied of something else: "gift cards cannot be returned" leaves "shoes can be returned" standing.
        subject = clause.terms[: clause.negation or 0]
        elsewhere = subject and not any(other.holds(term) == 1 or question.holds(term) == 1 for term in subject)
        if 2 * len(shared) > len(scope) and forms & disputed and not forms & only_negated and not elsewhere:
            return shared
    return []
