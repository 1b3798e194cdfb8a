"""A rule's criteria, and a judge's verdicts."""

from typing import Literal

from msgspec.structs import asdict, replace

from turnscore.core.values.base import Value, digest
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import Message
from turnscore.core.values.sessions import Turn, Usage

SCORES = {2: Message("Usable"), 1: Message("Basically usable"), 0: Message("Unusable")}


class Thresholds(Value, frozen=True):
    """The share of the expected answer's key content that the key-content judge wants for a 2 and for a 1."""

    usable: float = 0.8
    basic: float = 0.5


class VerifiedExample(Value, frozen=True):
    """A session with people's score, which a rule shows to the judge."""

    turns: tuple[Turn, ...]
    score: int
    reason: str = ""


class Criteria(Value, frozen=True):
    usable: str
    basic: str
    unusable: str
    thresholds: Thresholds = Thresholds()
    checks: tuple[str, ...] = ()  # on every reply
    session: str = ""  # how to score the session as a whole
    background: str = ""  # what the judge should know of the business
    examples: tuple[VerifiedExample, ...] = ()

    @property
    def key(self) -> str:
        """Equal for equal criteria. Empty fields do not count, so a release can add one."""
        return digest({name: value for name, value in asdict(self).items() if value})


class CheckResult(Value, frozen=True):
    check: str
    passed: bool


LowCause = Literal["not_retrieved", "answered_wrongly"]


class Grade(Value, frozen=True):
    score: int | None  # None for a reply that the judge does not score
    reason: str = ""
    checks: tuple[CheckResult, ...] = ()  # a reply's own; a session has only its scenario's
    cause: LowCause | None = None
    own: "Grade | None" = None  # the judge's own grade, where a failed check overruled it
    in_passages: bool | None = None  # a model's word on whether they held an answer, where none was expected


class Ruling(Value, frozen=True):
    """The judge's word on a check that only it can decide, with any not- left aside."""

    reply: int  # counted from 0
    check: str
    holds: bool
    reason: str = ""


class Verdict(Value, frozen=True):
    """A session's grade and one for each of its replies, or else a failure."""

    session: Grade = Grade(None)
    replies: tuple[Grade, ...] = ()
    usage: Usage = Usage()
    failure: Failure | None = None
    reused: bool = False
    coverage: float | None = None  # from the key-content judge: the lowest of its replies
    rulings: tuple[Ruling, ...] = ()

    @property
    def own(self) -> "Verdict":
        """As the judge gave it, before any check."""
        session, *replies = (
            grade.own or replace(grade, checks=(), cause=None) for grade in (self.session, *self.replies)
        )
        return replace(self, session=session, replies=tuple(replies))
