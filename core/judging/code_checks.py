"""Checks that are a user's functions. They rule on each reply, as a judge does on the checks that are its own."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from turnscore.core.calls.stopping import Signal
from turnscore.core.functions.caller import Caller
from turnscore.core.functions.naming import is_code_check
from turnscore.core.functions.turns import turns_of
from turnscore.core.judging.judges import Judge
from turnscore.core.values.failures import CallError
from turnscore.core.values.records import Fingerprint
from turnscore.core.values.scores import Criteria, Ruling, Verdict
from turnscore.core.values.sessions import Transcript, Usage


def code_checks(criteria: Criteria) -> list[str]:
    return [line for line in criteria.checks if is_code_check(line)]


@dataclass(frozen=True)
class JudgeWithCode:
    """For one session. The code runs every time, and first, so that a fault in it costs no call."""

    judge: Judge
    caller: Caller
    fields: Mapping[str, str]
    earlier: Verdict | None = None

    @property
    def fingerprint(self) -> Fingerprint:
        return self.judge.fingerprint

    def score(self, criteria: Criteria, transcript: Transcript, stop: Signal) -> Verdict:
        try:
            by_code = [
                Ruling(n, line, *self.caller.decide(line, turn))
                for n, turn in enumerate(turns_of(transcript, self.fields))
                for line in code_checks(criteria)
            ]
        except CallError as error:
            return Verdict(failure=error.blame("judge"))
        if self.earlier:
            verdict = replace(self.earlier.own, reused=True, usage=Usage())
        else:
            verdict = self.judge.score(criteria, transcript, stop)
        by_judge = [ruling for ruling in verdict.rulings if not is_code_check(ruling.check)]
        return replace(verdict, rulings=(*by_judge, *by_code))
