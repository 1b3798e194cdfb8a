"""A comparison as `compare --json` and the API give it."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from turnscore.core.analysis.change import Change, RateChange
from turnscore.core.analysis.comparing.comparison import Comparison, Pair
from turnscore.core.analysis.comparing.paired_change import NOT_COMPARABLE, paired_change
from turnscore.core.analysis.comparing.sides import Side, comparable
from turnscore.core.analysis.figures import Reading, read_both_ways
from turnscore.core.analysis.summary import cost_record, judge_name, revision_record
from turnscore.core.store.database import Store
from turnscore.core.store.tallies import check_counts, costs_of
from turnscore.core.values.i18n import Language


def full_record(
    store: Store, sides: Sequence[Side], comparison: Comparison, language: Language = "en"
) -> dict[str, Any]:
    change, alike = paired_change(comparison), comparable(side.scoring for side in sides)
    cautions = [*([] if alike else [NOT_COMPARABLE]), *change.warnings]
    read = read_both_ways(store, [side.scoring for side in sides])
    return {
        **comparison_summary(comparison, change),
        "headline": change.headline.text(language),
        "comparable": alike,
        "warnings": [each.text(language) for each in cautions],
        **{side.letter.lower(): _side(store, side, read[side.scoring.id]) for side in sides},
    }


def comparison_summary(comparison: Comparison, change: Change) -> dict[str, Any]:
    return {
        "paired": len(comparison.cases),
        "better": len(comparison.better),
        "worse": len(comparison.worse),
        "usable_rate": rate_record(change.usable),
        "high_usable_rate": rate_record(change.high_usable),
        "verdict": change.verdict,
        "newly_failing_checks": _checks(comparison.broken.checks),
        "newly_failing_must_pass": [pair.b.session_id for pair in comparison.broken.must_pass],
        "newly_passing_checks": _checks(comparison.mended.checks),
        "newly_passing_must_pass": [pair.b.session_id for pair in comparison.mended.must_pass],
        "fallen_cases": [pair.b.session_id for pair, _ in comparison.fallen],
        "missing_in_a": [pair.a.session_id for pair in comparison.missing_in_a],
        "missing_in_b": [pair.b.session_id for pair in comparison.missing_in_b],
        **{name: getattr(comparison, name) for name in ("missing_in_both", "dropped", "only_in_a", "only_in_b")},
        "tags": {tag: {"paired": rate.cases, **rate_record(rate)} for tag, rate in comparison.by_tag().items()},
    }


def _side(store: Store, side: Side, reading: Reading) -> dict[str, Any]:
    """One task of a comparison, over all its sessions."""
    task, scoring = side.task, side.scoring
    judged, verified = reading.judged, reading.verified
    return {
        "task": str(task.id),
        "name": task.name,
        **revision_record(task),
        "rule": scoring.rule.label,
        "judge": judge_name(scoring.judge),
        "usable_rate": judged.sessions.usable.value,
        "missing": judged.missing,
        "usable_bounds": judged.sessions.usable.bounds,
        "checks": check_counts(store, scoring),
        **cost_record(store, task, scoring, costs_of(store, scoring)),
        "verified": verified.verified,
        "verified_usable_rate": verified.sessions.usable.value,
    }


def _checks(checks: dict[str, list[Pair]]) -> list[dict[str, Any]]:
    return [{"check": check, "sessions": [pair.b.session_id for pair in pairs]} for check, pairs in checks.items()]


def rate_record(rate: RateChange | None) -> dict[str, float | None]:
    if rate is None:
        return dict.fromkeys(("difference", "low", "high", "p", "a", "b"))
    return {"difference": rate.difference, **asdict(rate.interval), "p": rate.p, "a": rate.before, "b": rate.after}
