"""What the store keeps of an optimisation."""

from datetime import datetime

from turnscore.core.values.base import Value
from turnscore.core.values.cases import Marks
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import RuleVersion, Status, Version
from turnscore.core.values.scores import Criteria
from turnscore.core.values.sessions import Transcript


class VerifiedSession(Value, frozen=True):
    """A verified session, without its conversation."""

    task_id: int
    number: int
    case_key: str
    corrected: bool


class Example(Value, frozen=True):
    """An optimisation's own copy of a verified session, so that later verifications cannot change it midway."""

    task_id: int
    number: int
    case_key: str
    transcript: Transcript
    marks: Marks

    @property
    def score(self) -> int:
        assert self.marks.score is not None  # it was verified
        return self.marks.score


class Proposal(Value, frozen=True):
    criteria: Criteria
    analysis: str = ""  # what the model learned, in its words


class Proof(Value, frozen=True):
    """Counts of tested cases. Only those that both rules scored are among the `pairs`."""

    pairs: int
    old_agreed: int
    fixed: int
    broken: int
    unscored: int
    old: tuple[tuple[int, ...], ...] = ()  # old[judge's score][people's score]. Format 1 kept neither matrix
    new: tuple[tuple[int, ...], ...] = ()

    @property
    def new_agreed(self) -> int:
        return self.old_agreed + self.fixed - self.broken


class Optimisation(Value, frozen=True):
    id: int
    rule_id: int
    rule: RuleVersion  # the version that it set out from
    judge: Version
    budget: int
    calls: int
    learned: int  # sessions
    held_out: int  # cases, each tested by a proposal that never saw it
    spare: int  # more cases, which a larger budget would test
    status: Status
    failure: Failure | None
    proposal: Criteria | None  # the rule's own criteria where there was nothing to learn
    analysis: str | None
    proof: Proof | None
    saved_as: int | None  # the number of the version that it became
    author: str
    created_at: datetime
