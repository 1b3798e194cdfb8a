"""What verifications say of the judge: how well it agrees, and the rates that a random sample of them corrects."""

from itertools import takewhile

from turnscore.core.analysis.statistics.agreement import Agreement, agreement
from turnscore.core.analysis.statistics.corrected import CorrectedRate, corrected_rate, in_order
from turnscore.core.store.database import Store
from turnscore.core.store.opinions import Opinion, list_opinions
from turnscore.core.store.optimisations import learned_from
from turnscore.core.store.review_queues import draw_size, drawn
from turnscore.core.store.tallies import tallies
from turnscore.core.store.verifications import score_pairs
from turnscore.core.values.base import Value
from turnscore.core.values.records import Scoring


class Audit(Value, frozen=True):
    pairs: tuple[tuple[int, int], ...]  # the judge's score and the person's, of the sessions that count
    held_back: int  # verified, and not counted until those before them are
    random: frozenset[int]  # the verified sessions that chance chose, those held back included
    learned: bool  # the rule learned from some of those that count


class CorrectedRates(Value, frozen=True):
    usable: CorrectedRate
    high_usable: CorrectedRate
    sessions: int  # the rates are of these: scored by the judge, and neither flaky nor excluded
    all_verified: bool  # then the task's own rates are exact, and better than these
    audit: Audit


class Agreements(Value, frozen=True):
    """The judge's figures leave out the cases that its rule learned from, since it was fitted to those."""

    judge: Agreement
    learned: int  # verified sessions left out
    audit: Agreement  # the part of `judge` that was drawn at random
    people: Agreement  # verifications against second opinions
    judge_and_second: Agreement
    conflicts: list[Opinion]

    @property
    def hand_picked(self) -> int:
        return self.judge.count - self.audit.count


def audit_of(store: Store, scoring: Scoring) -> Audit:
    """Only the unbroken start of the random order counts, since people skip the hard sessions."""
    scored = [entry for entry in drawn(store, scoring) if entry.judge_score is not None]
    start = list(takewhile(lambda entry: entry.verified_score is not None, scored))
    # Until the audit has begun, an unbroken start can hold nothing but sessions that were picked by hand.
    if len(start) < len(scored) and not any(entry.verified_since for entry in start):
        start = []
    pairs = [
        (e.judge_score, e.verified_score) for e in scored if e.judge_score is not None and e.verified_score is not None
    ]
    random = frozenset(entry.number for entry in (*start, *(entry for entry in scored if entry.verified_since)))
    learned = not learned_from(store, scoring.rule.id).isdisjoint(entry.case_key for entry in start)
    return Audit(tuple(pairs[: len(start)]), len(pairs) - len(start), random, learned)


def corrected_rates(store: Store, scoring: Scoring) -> CorrectedRates | None:
    """What people would have given had they verified every session. None until an audit has a session that counts."""
    if not draw_size(store, scoring.task_id):
        return None
    with store.write():  # one snapshot, so that the audit is a sample of exactly these sessions
        audit = audit_of(store, scoring)
        judged = tallies(store, [scoring], judge_only=True)
    kept = [tally for tally in judged if not tally.flaky and not tally.excluded]
    counts = [(tally.score, tally.sessions) for tally in kept if tally.score is not None]
    total = sum(sessions for _, sessions in counts)
    pairs = audit.pairs
    if audit.learned:  # the judge would look better on the audit than it is elsewhere, so people's scores stand alone
        counts, pairs = [(0, total)], tuple((0, person) for _, person in pairs)
    usable, high_usable = (
        corrected_rate(
            sum(sessions for score, sessions in counts if score >= least),
            total,
            ((judge >= least, person >= least) for judge, person in pairs),
        )
        for least in (1, 2)
    )
    all_verified = all(tally.verified for tally in kept if tally.score is not None)
    if usable is None or high_usable is None:
        return None
    return CorrectedRates(*in_order(usable, high_usable), total, all_verified, audit)


def agreements_of(store: Store, scoring: Scoring) -> Agreements:
    verified, learned = score_pairs(store, scoring), learned_from(store, scoring.rule.id)
    pairs = {each.number: (each.judge, each.person) for each in verified if each.case_key not in learned}
    drawn, opinions = audit_of(store, scoring).random, list_opinions(store, scoring.task_id)
    return Agreements(
        judge=agreement(pairs.values()),
        learned=len(verified) - len(pairs),
        audit=agreement(pair for number, pair in pairs.items() if number in drawn),
        people=agreement((each.first_score, each.score) for each in opinions),
        judge_and_second=agreement((pairs[each.number][0], each.score) for each in opinions if each.number in pairs),
        conflicts=[each for each in opinions if each.in_conflict],
    )
