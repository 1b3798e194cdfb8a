"""Whether a result is good enough to ship. No gate passes thanks to a missing score."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import partial

from msgspec.structs import replace

from turnscore.core.analysis.comparing.baseline import Baseline, BaselineComparison
from turnscore.core.analysis.comparing.gate_results import (
    BaselineGate,
    ChecksGate,
    FinishedGate,
    GateResult,
    MissingGate,
    MustPassGate,
    UsableGate,
    failed_gates,
)
from turnscore.core.analysis.comparing.paired_change import evidence, paired_change, remarks
from turnscore.core.analysis.figures import Figures, Rate, figures_of
from turnscore.core.analysis.formats import STATUS_WORDS, percent, some_of
from turnscore.core.analysis.statistics.intervals import Estimate
from turnscore.core.judging.checks import CheckName
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import Filter, iter_sessions
from turnscore.core.store.tallies import check_counts, must_pass_cases
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import Joined, Message, Text, UserError
from turnscore.core.values.records import Scoring

SIDES = Message("the baseline"), Message("this run")


def parse_rate(typed: str) -> float:
    """0.9 or 90%. A bare 90 and 0.9% are more likely slips than meant, and the second would pass anything."""
    if found := re.fullmatch(
        r"(\d{1,3}(?:\.\d{0,20})?|\.\d{1,20}) *(%?)", unicodedata.normalize("NFKC", typed).strip()
    ):
        number = Decimal(found[1])
        if not found[2] and number <= 1:
            return float(number)
        if found[2] and (number == 0 or 1 <= number <= 100):
            return float(number / 100)
    raise UserError(
        "“{value}” is not a clear rate. Write a share such as 0.9, or a percentage such as 90%.", value=typed
    )


def check_gates(
    store: Store,
    scoring: Scoring,
    wanted: Gates,
    baseline: Baseline | None = None,
    usable: Callable[[float], UsableGate] | None = None,
) -> dict[str, GateResult]:
    """By name, the result of each gate that applies. `usable` is for a rate that is not the plain one."""
    figures = figures_of(store, scoring)
    rate = figures.sessions.usable
    usable = usable or partial(usable_gate, rate, Message("{part} of {whole}", part=rate.hits, whole=rate.counted))
    complete = {
        "finished": finished_gate(scoring.status),
        "max_missing": missing_gate(figures.missing, wanted.max_missing),
    }
    possible = {
        "checks": checks_gate(store, scoring, figures, wanted.max_failed_checks),
        "must_pass": must_pass_gate(store, scoring),
        "min_usable": None if wanted.min_usable is None else usable(wanted.min_usable),
        "baseline": baseline_gate(baseline.measure(store, scoring)) if baseline else None,
    }
    return if_complete(complete, {name: gate for name, gate in possible.items() if gate})


def if_complete(complete: dict[str, GateResult], quality: dict[str, GateResult]) -> dict[str, GateResult]:
    """All the gates. Those on quality fail too where the results are not complete."""
    if failed_gates(complete):
        incomplete = Message("The results are incomplete.")
        quality = {
            name: replace(gate, passed=False, message=Joined(" ", [incomplete, gate.message]))
            for name, gate in quality.items()
        }
    return complete | quality


def finished_gate(status: str) -> FinishedGate:
    message = Message("The task's status is “{status}”.", status=STATUS_WORDS.get(status, status))
    return FinishedGate(status == "done", message, status)


def missing_gate(missing: int, limit: int) -> MissingGate:
    message = Message("Sessions without a score: {n}; allowed: {limit}.", n=missing, limit=limit)
    return MissingGate(missing <= limit, message, limit, missing)


def checks_gate(store: Store, scoring: Scoring, figures: Figures, limit: int) -> ChecksGate | None:
    counts = check_counts(store, scoring, with_flaky=False)
    failures = Counter({each.check: each.failed for each in counts if each.failed})
    all_judged = not (figures.missing or figures.verified)  # a person's score can stand in for a missing verdict
    unjudged = Filter(states=("to_play", "failed", "to_score", "unscored"))
    undecided = sum(
        bool(scoring.rule.criteria.checks or session.case.checks or any(turn.checks for turn in session.case.turns))
        for session in (() if all_judged else iter_sessions(store, scoring, unjudged))
        if not (session.flaky or session.excluded)
    )
    if not (counts or undecided or limit):
        return None
    failed = failures.total()
    said = [Message("Failed checks: {n}; allowed: {limit}.", n=failed, limit=limit)]
    said += [Message("{n} × “{check}”.", n=count, check=CheckName(check)) for check, count in failures.items()]
    if undecided:
        said.append(
            Message("Sessions whose checks were not decided, each of which counts as a failed check: {n}.", n=undecided)
        )
    return ChecksGate(failed + undecided <= limit, Joined(" ", said), limit, failed, undecided, counts)


def must_pass_gate(store: Store, scoring: Scoring) -> MustPassGate | None:
    cases = must_pass_cases(store, scoring)
    if not cases:
        return None
    failed = [session_id for session_id, usable in cases if not usable]
    named = f" ({some_of(failed)})" if failed else ""
    message = Message(
        "Must-pass cases that are not usable: {n} of {total}{named}.", n=len(failed), total=len(cases), named=named
    )
    return MustPassGate(not failed, message, len(cases), failed)


def usable_gate(usable: Rate | Estimate | None, basis: Text, limit: float) -> UsableGate:
    """`basis` says what the rate is of. Missing scores count as unusable."""
    if usable is None or (rate := usable.value) is None:
        return UsableGate(False, Message("No session counts towards the usable rate."), limit, None)
    passed = round(usable.bounds.low if usable.bounds else rate, 12) >= limit
    message = Message(
        "The usable rate is {rate} ({basis}); the minimum is {limit}.",
        rate=percent(rate),
        basis=basis,
        limit=percent(limit),
    )
    if rate >= limit and not passed:
        message = Joined(" ", [message, Message("The sessions without a score could take it below that.")])
    return UsableGate(passed, message, limit, rate)


def baseline_gate(measured: BaselineComparison) -> BaselineGate:
    comparison = measured.comparison
    change = paired_change(comparison, *SIDES)
    problem: Message | None = None
    if measured.itself:
        problem = Message("The baseline is this very task. Name an earlier one by its ID.")
    elif measured.mismatch:
        problem = measured.mismatch.message
    elif "worse" in (change.verdict, change.tested):
        problem = Message("This run is worse than the baseline.")
    elif change.fallen:
        problem = Message("Some cases are worse than in the baseline.")
    elif change.needs_attention or comparison.small_overlap or not change.rates:
        problem = Message("This run cannot be held against the baseline.")
    all_clear = (
        Message("Some cases scored lower, but chance could explain that.")
        if comparison.worse
        else Message("No case scored lower.")
    )
    said = [
        problem or all_clear,
        *(finding for finding, _ in change.findings),
        *evidence(comparison, change),
        *change.warnings,
        *remarks(comparison, change),
    ]
    if measured.judge_changed and not measured.mismatch:
        said.append(
            Message("Warning: the judge's settings or turnscore's release have changed, so make a new baseline soon.")
        )
    if measured.by_name:
        said.append(Message("The baseline's rule was checked by its name only."))
    message = Joined(" ", said)
    return BaselineGate(not problem, message, not measured.mismatch, comparison, change, measured.changed_cases)
