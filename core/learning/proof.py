"""Old rule against new on sessions that the new one never saw, and what that shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any, Literal

from turnscore.core.analysis.comparing.rule_comparison import beats_chance
from turnscore.core.analysis.statistics.agreement import Agreement, Matrix, agreement
from turnscore.core.analysis.statistics.paired import PairedDifference, paired_difference
from turnscore.core.store.database import Store
from turnscore.core.store.optimisations import Side, examples_of, learned_from, trial_key, trials_of
from turnscore.core.store.verified import scores_by_version
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message
from turnscore.core.values.optimisations import Example, Optimisation, Proof
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import SCORES, Grade, Verdict

Conclusion = Literal["better", "unclear", "worse"]
Lean = Literal["lenient", "strict", "even"]

WORTH_FINDING = 0.1  # a gain in agreement that a proof should be able to rule out


class Pair(Value, frozen=True):
    example: Example
    old: Grade
    new: Grade

    @property
    def gain(self) -> int:
        """1 where the new rule fixed it, -1 where it broke it."""
        return (self.new.score == self.example.score) - (self.old.score == self.example.score)


def pairs_of(tested: Sequence[Example], trials: Mapping[str, Verdict], new: Side = "new") -> list[Pair]:
    """`trials` holds no failures, so a session that either rule failed to score is in no pair."""
    found = ((each, trials.get(trial_key("old", each)), trials.get(trial_key(new, each))) for each in tested)
    return [Pair(each, one.own.session, other.own.session) for each, one, other in found if one and other]


def prove(pairs: Sequence[Pair], tested: int) -> Proof:
    def matrix(side: Side) -> Matrix:
        cells = Counter((getattr(pair, side).score, pair.example.score) for pair in pairs)
        return tuple(tuple(cells[judge, people] for people in sorted(SCORES)) for judge in sorted(SCORES))

    gains, agreed = [pair.gain for pair in pairs], sum(pair.old.score == pair.example.score for pair in pairs)
    return Proof(len(pairs), agreed, gains.count(1), gains.count(-1), tested - len(pairs), matrix("old"), matrix("new"))


def changed_pairs(store: Store, done: Optimisation) -> list[Pair]:
    """The broken sessions, then the fixed ones."""
    pairs = pairs_of(examples_of(store, done.id), trials_of(store, done.id))
    return sorted((pair for pair in pairs if pair.gain), key=lambda pair: pair.gain)


def difference_of(proof: Proof) -> PairedDifference | None:
    return paired_difference(proof.pairs, proof.fixed, proof.broken)


def conclusion_of(proof: Proof) -> Conclusion:
    """A gain must beat chance too: a rule that gives the commonest score to everything can beat the old one."""
    difference = difference_of(proof)
    if not difference or (difference.verdict == "better" and proof.new and not beats_chance(_agreement(proof.new))):
        return "unclear"
    return difference.verdict


def _agreement(matrix: Matrix) -> Agreement:
    return agreement((judge, people) for judge in SCORES for people in SCORES for _ in range(matrix[judge][people]))


def lean_of(matrix: Matrix) -> tuple[Lean, Message]:
    """Whether the judge's scores lie above or below people's, by more than chance would explain."""
    count = sum(map(sum, matrix))
    higher = sum(sum(row[:judge]) for judge, row in enumerate(matrix))
    lower = sum(sum(row[judge + 1 :]) for judge, row in enumerate(matrix))
    difference = paired_difference(count, higher, lower)
    lean, finding = LEANS[difference.verdict if difference else "unclear"]
    return lean, Message(
        "{finding} Of {n:,} {n:session|sessions}, it scored {higher:,} higher than your team and {lower:,} lower.",
        finding=finding,
        n=count,
        higher=higher,
        lower=lower,
    )


LEANS: dict[Conclusion, tuple[Lean, Message]] = {
    "better": ("lenient", Message("The judge runs lenient.")),
    "worse": ("strict", Message("The judge runs strict.")),
    "unclear": ("even", Message("The judge leans neither way clearly.")),
}


def running_score(store: Store, version: RuleVersion) -> Agreement:
    """On the verified cases that it did not learn from, one session each."""
    learned = learned_from(store, version.id)
    return agreement((judge, people) for key, judge, people in scores_by_version(store, version) if key not in learned)


def outcome_of(own: Optimisation) -> dict[str, Any]:
    """For the command and the API. Work that is not done has no conclusion."""
    proof = own.proof or Proof(0, 0, 0, 0, 0)
    return {
        "id": own.id,
        "status": own.status,
        "error": own.failure and str(own.failure.message),
        "conclusion": conclusion_of(proof) if own.status == "done" else None,
        "tested": proof.pairs,
        **{name: getattr(proof, name) for name in ("fixed", "broken", "unscored", "old_agreed", "new_agreed")},
        "calls": own.calls,
        "lean": lean_of(proof.old)[0] if proof.old else None,
        "analysis": own.analysis or None,
        "proposal": own.proposal,
        "saved_as": own.saved_as,
    }


def describe(own: Optimisation) -> list[Message | str]:
    """The finding, then what there is to say of it."""
    if own.failure:
        return [Message("The optimisation failed. {cause}", cause=own.failure.message)]
    if own.status != "done":
        return [Message("The optimisation was stopped before it had a result.")]
    if own.proof and own.proposal != own.rule.criteria:
        said: list[Message | str] = [_finding(own.proof, own.spare)]
    elif own.judge.is_model:
        said = [Message("No better rule was found. Verify more sessions, and give a reason for each correction.")]
    else:
        said = [Message("No other thresholds agree more often. A judge model may do better.")]
    if own.proof and own.proof.old:
        said.append(lean_of(own.proof.old)[1])
    if own.proof and own.proof.unscored:
        left_out = Message(
            "{n:,} more held-out {n:session is|sessions are} left out: a verdict failed, or the budget ran out.",
            n=own.proof.unscored,
        )
        said.append(left_out)
    return [*said, own.analysis] if own.analysis else said


def _finding(proof: Proof, spare: int) -> Message:
    """What the test shows, and what to do."""
    difference = difference_of(proof)
    if difference is None:
        return Message("The new rule is untested: no held-out session could be scored under both rules.")
    if conclusion_of(proof) == "better":
        return Message("The new rule agrees with your team more often, by more than chance would explain.")
    if difference.verdict == "worse":
        return Message("The new rule agrees with your team less often. Keep the old one.")
    if difference.verdict == "better":
        return Message(
            "Too little to tell: the new rule is ahead, but may only favour your commonest score. Verify sessions "
            "that deserve other scores."
        )
    if difference.difference > 0:
        finding = Message("Too little to tell: the new rule is ahead, but that could be chance.")
    else:
        finding = Message("The new rule is no better on the held-out sessions.")
    return Message("{cause} {advice}", cause=finding, advice=_advice(more_verifications(difference, spare), spare))


def _advice(more: int | None, spare: int) -> Message:
    if more is None:
        return Message("Keep the old one.")
    if more == 0:
        return Message("You have enough verifications to settle it: optimise again with a larger budget.")
    if spare:
        return Message(
            "A larger budget and about {n:,} more "
            "{n:verification, of another case|verifications, of other cases}, would settle it.",
            n=more,
        )
    return Message(
        "About {n:,} more {n:verification, of another case|verifications, of other cases}, would settle it.", n=more
    )


def more_verifications(difference: PairedDifference, spare: int) -> int | None:
    """About how many more verified cases would settle it, or None where it is settled.

    0 where the `spare` sessions, which the budget left out, would do. With no gain in sight, settled means that a gain
    of `WORTH_FINDING` is ruled out.
    """
    if difference.more_pairs:
        more = difference.more_pairs
    elif difference.verdict == "unclear" and difference.interval.high > WORTH_FINDING:
        narrowing = (difference.interval.high - difference.difference) / (WORTH_FINDING - difference.difference)
        # With no changed session, the interval narrows with the count itself and not with its root.
        more = ceil(difference.pairs * (narrowing ** (2 if difference.lost else 1) - 1))
    else:
        return None
    return max(0, more - spare)
