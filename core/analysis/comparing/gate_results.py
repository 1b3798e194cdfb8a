"""What each gate found. The fields are the keys of its JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec.structs import asdict

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.comparing.changed_cases import ChangedCase
from turnscore.core.analysis.comparing.comparison import Comparison
from turnscore.core.analysis.comparing.records import comparison_summary
from turnscore.core.analysis.formats import percent
from turnscore.core.store.tallies import CheckCount
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message, Text


class GateResult(Value, frozen=True):
    passed: bool
    message: Text  # for the terminal and JUnit

    @property
    def why_failed(self) -> Message:
        """For an alert, which names no case and quotes no check."""
        raise NotImplementedError

    @property
    def record(self) -> dict[str, Any]:
        return asdict(self) | {"message": str(self.message)}


class FinishedGate(GateResult, frozen=True):
    status: str

    @property
    def why_failed(self) -> Message:
        return Message("The task did not finish.")


class MissingGate(GateResult, frozen=True):
    limit: int
    missing: int

    @property
    def why_failed(self) -> Message:
        return Message("Sessions without a score: {n:,}; allowed: {limit:,}.", n=self.missing, limit=self.limit)


class ChecksGate(GateResult, frozen=True):
    limit: int
    failed: int
    undecided: int
    checks: list[CheckCount]

    @property
    def why_failed(self) -> Message:
        return Message("Failed checks: {n:,}; allowed: {limit:,}.", n=self.failed + self.undecided, limit=self.limit)


class MustPassGate(GateResult, frozen=True):
    cases: int
    failed: list[str]

    @property
    def why_failed(self) -> Message:
        return Message("Must-pass cases that are not usable: {n:,}.", n=len(self.failed))


class UsableGate(GateResult, frozen=True):
    limit: float
    usable_rate: float | None
    silence: Literal["no_traffic", "no_replies"] | None = None  # of a log, which fails it whatever the rate

    @property
    def why_failed(self) -> Message:
        if self.silence == "no_traffic":
            return Message("Conversations have stopped coming")
        if self.silence == "no_replies":
            return Message("The bot has stopped replying")
        return Message("The usable rate must be at least {limit}.", limit=percent(self.limit))


class BaselineGate(GateResult, frozen=True):
    comparable: bool
    comparison: Comparison
    change: Change
    changed_cases: Sequence[ChangedCase] = ()

    @property
    def why_failed(self) -> Message:
        return Message("It did not hold against the baseline.")

    @property
    def record(self) -> dict[str, Any]:
        own = {"passed": self.passed, "message": str(self.message), "comparable": self.comparable}
        return own | comparison_summary(self.comparison, self.change) | {"changed_cases": list(self.changed_cases)}


def failed_gates(results: Mapping[str, GateResult]) -> list[str]:
    return [name for name, gate in results.items() if not gate.passed]


def gates_record(results: Mapping[str, GateResult]) -> dict[str, Any]:
    """What the gates add to a command's JSON."""
    return {"gates": {name: gate.record for name, gate in results.items()}, "failed_gates": failed_gates(results)}
