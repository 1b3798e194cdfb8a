"""Whether a result is good enough to ship. No gate passes thanks to a missing score."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from turnscore.core.analysis.comparing import comparison_text as text
from turnscore.core.analysis.comparing.baseline import Baseline, Measured
from turnscore.core.analysis.figures import Figures, figures_of
from turnscore.core.analysis.formats import percent
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import Filter, iter_sessions
from turnscore.core.store.tallies import check_counts, must_pass_cases
from turnscore.core.store.tasks import get_task
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring

Gate = dict[str, Any]  # `passed`, a `message`, and the figures behind them
UsableGate = Callable[[float], Gate]  # of the minimum
SIDES = ("the baseline", "this run")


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
    store: Store, scoring: Scoring, wanted: Gates, baseline: Baseline | None = None, usable: UsableGate | None = None
) -> dict[str, Gate]:
    """By name, the result of each gate that applies. `usable` is for a rate that is not the plain one."""
    figures = figures_of(store, scoring)
    usable = usable or partial(usable_gate, figures)
    complete = {
        "finished": finished_gate(scoring.status or get_task(store, scoring.task_id).status),
        "max_missing": missing_gate(figures.missing, wanted.max_missing),
    }
    possible = {
        "checks": checks_gate(store, scoring, figures, wanted.max_failed_checks),
        "must_pass": must_pass_gate(store, scoring),
        "min_usable": None if wanted.min_usable is None else usable(wanted.min_usable),
        "baseline": baseline_gate(baseline.measure(store, scoring)) if baseline else None,
    }
    quality = {name: gate for name, gate in possible.items() if gate}
    if failed_gates(complete):
        for gate in quality.values():
            gate.update(passed=False, message=f"The results are incomplete. {gate['message']}")
    return complete | quality


def failed_gates(results: dict[str, Gate]) -> list[str]:
    return [name for name, gate in results.items() if not gate["passed"]]


def finished_gate(status: str) -> Gate:
    return {"passed": status == "done", "message": f"The task's status is “{status}”.", "status": status}


def missing_gate(missing: int, limit: int) -> Gate:
    message = f"Sessions without a score: {missing}; allowed: {limit}."
    return {"passed": missing <= limit, "message": message, "limit": limit, "missing": missing}


def checks_gate(store: Store, scoring: Scoring, figures: Figures, limit: int) -> Gate | None:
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
    said = [f"Failed checks: {failures.total()}; allowed: {limit}."]
    said += [f"{count} × “{check}”." for check, count in failures.items()]
    if undecided:
        said.append(f"Sessions whose checks were not decided, each of which counts as a failed check: {undecided}.")
    return {
        "passed": failures.total() + undecided <= limit,
        "message": " ".join(said),
        "limit": limit,
        "failed": failures.total(),
        "undecided": undecided,
        "checks": counts,
    }


def must_pass_gate(store: Store, scoring: Scoring) -> Gate | None:
    cases = must_pass_cases(store, scoring)
    if not cases:
        return None
    failed = [session_id for session_id, usable in cases if not usable]
    named = f" ({text.some_of(failed)})" if failed else ""
    message = f"Must-pass cases that are not usable: {len(failed)} of {len(cases)}{named}."
    return {"passed": not failed, "message": message, "cases": len(cases), "failed": failed}


def usable_gate(figures: Figures, limit: float) -> Gate:
    usable = figures.sessions.usable
    rate = usable.value
    if rate is None:
        passed, message = False, "No session counts towards the usable rate."
    else:
        passed = (usable.bounds.low if usable.bounds else rate) >= limit
        counts = f"{usable.hits} of {usable.counted}"
        message = f"The usable rate is {percent(rate)} ({counts}); the minimum is {percent(limit)}."
        if rate >= limit and not passed:
            message += " The sessions without a score could take it below that."
    return {"passed": passed, "message": message, "limit": limit, "usable_rate": rate}


def baseline_gate(measured: Measured) -> Gate:
    comparison = measured.comparison
    problem = ""
    if measured.itself:
        problem = "The baseline is this very task. Name an earlier one by its ID."
    elif measured.mismatch:
        problem = str(measured.mismatch)
    elif "worse" in (comparison.verdict, comparison.tested):
        problem = "This run is worse than the baseline."
    elif comparison.worst_case == "worse":
        problem = "The missing scores could hide a regression."
    elif comparison.small_overlap or not comparison.pairs:
        problem = "This run cannot be held against the baseline."
    all_clear = (
        "Some cases scored lower, but chance could explain that." if comparison.worse else "No case scored lower."
    )
    said = [
        problem or all_clear,
        *text.breaches(comparison),
        *text.evidence(comparison),
        *text.warnings(comparison, *SIDES),
        *text.remarks(comparison, *SIDES),
    ]
    if measured.judge_changed and not measured.mismatch:
        said.append("Warning: the judge's settings or turnscore's release have changed, so make a new baseline soon.")
    if measured.by_name:
        said.append("The baseline's rule was checked by its name only.")
    return {
        "passed": not problem,
        "message": " ".join(map(str, said)),
        "comparable": not measured.mismatch,
        **text.comparison_summary(comparison),
    }
