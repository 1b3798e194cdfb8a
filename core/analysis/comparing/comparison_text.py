"""A comparison in words, the same on the page, in the report and in the terminal. `a` and `b` name its sides."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from turnscore.core.analysis.comparing.comparison import Change, Comparison, Side, comparable
from turnscore.core.analysis.figures import Reading, read_both_ways
from turnscore.core.analysis.formats import percent
from turnscore.core.analysis.summary import judge_name, task_summary
from turnscore.core.store.database import Store
from turnscore.core.values.i18n import Language, Message

MOST_NAMED = 10  # cases in a sentence
EARLIER_AND_LATER = Message("the earlier task"), Message("the later task")
NOT_COMPARABLE = Message(
    "These tasks were not scored by the same rule version and judge, so a difference may come from the scoring and "
    "not from the bot. Re-score them alike first."
)
SECOND_TRY = Message(
    "The later task ran only cases that had scored below 2. Some of those pass on any second try, and the others were "
    "not checked. Run the whole test set for a verdict."
)
LIVE = Message(
    "Live traffic has no fixed cases, and the questions that happen to match are no fair sample of it. Compare "
    "periods under Live traffic."
)
ON_REPEATS = Message("A case that a set holds more than once counts once in the rates.")
TWO_RATES = Message("One rate's interval leaves out 0, but the two rates together do not settle it.")


def signed(difference: float) -> str:
    """In percentage points."""
    return f"{difference * 100:+.1f}" if difference else "0.0"


def signed_range(change: Change) -> Message:
    return Message("{low} to {high}", low=signed(change.interval.low), high=signed(change.interval.high))


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + ", …" * (len(names) > MOST_NAMED)


def must_pass_failures(session_ids: Sequence[str]) -> Message:
    return Message(
        "{n:,} must-pass {n:case is|cases are} not usable: {names}.", n=len(session_ids), names=some_of(session_ids)
    )


def headline(comparison: Comparison, a: str | Message, b: str | Message) -> Message:
    if comparison.verdict == "better":
        return Message("{b} is better than {a}", a=a, b=b)
    if comparison.verdict == "worse":
        return Message("{b} is worse than {a}", a=a, b=b)
    return Message("Cannot tell whether {b} is better or worse than {a}", a=a, b=b)


def breaches(comparison: Comparison) -> list[Message]:
    """The hard requirements that newly fail. They come before the rates."""
    found = [
        Message("The check “{check}” newly fails in {n:,} {n:case|cases}.", check=check, n=len(pairs))
        for check, pairs in comparison.broken_checks.items()
    ]
    if pairs := comparison.broken_cases:
        names = some_of([pair.b.session_id for pair in pairs])
        found.append(
            Message("{n:,} must-pass {n:case newly fails|cases newly fail}: {names}.", n=len(pairs), names=names)
        )
    return found


def evidence(comparison: Comparison) -> list[Message]:
    if comparison.usable is None or comparison.high_usable is None:
        return [Message("No case has a score on both sides, so there is nothing to compare.")]
    counts = Message(
        "Of {n:,} paired {n:case|cases}, {better:,} scored higher and {worse:,} scored lower.",
        n=len(comparison.cases),
        better=len(comparison.better),
        worse=len(comparison.worse),
    )
    usable, high = Message("Usable rate"), Message("High-usable rate")
    return [_moved(usable, comparison.usable), _moved(high, comparison.high_usable), counts]


def warnings(comparison: Comparison, a: str | Message, b: str | Message) -> list[Message]:
    """What the verdict alone would hide."""
    found = [
        Message("Cases that failed or have no score in {side} only: {n:,}.", side=side, n=len(pairs))
        for side, pairs in ((b, comparison.missing_in_b), (a, comparison.missing_in_a))
        if pairs
    ]
    if comparison.withheld:
        found.append(Message("The paired cases favour {b}, but the missing scores could overturn that.", b=b))
    if comparison.missing_in_both:
        found.append(Message("Cases with no score on either side: {n:,}.", n=comparison.missing_in_both))
    if comparison.second_try:
        found.append(SECOND_TRY)
    elif comparison.live:
        found.append(LIVE)
    elif comparison.small_overlap and comparison.pairs:
        few = Message(
            "The two tasks share only {n:,} {n:case|cases}, a small part of each, so the rates give no verdict.",
            n=comparison.shared,
        )
        found.append(few)
    elif comparison.pairs and comparison.shared < max(comparison.only_in_a, comparison.only_in_b):
        part = Message(
            "This covers only {n:,} of the larger task's {total:,} {total:case|cases}.",
            n=comparison.shared,
            total=comparison.shared + max(comparison.only_in_a, comparison.only_in_b),
        )
        found.append(part)
    if comparison.tested == "unclear" and any(
        rate and rate.verdict != "unclear" for rate in (comparison.usable, comparison.high_usable)
    ):
        found.append(TWO_RATES)
    if "worse" not in (comparison.verdict, comparison.tested) and (
        lost := sum(pair.b.judge_score == 0 for pair in comparison.worse)
    ):
        found.append(Message("{n:,} {n:case|cases} turned unusable.", n=lost))
    return found + _on_repeats(comparison, a, b)


def _on_repeats(comparison: Comparison, a: str | Message, b: str | Message) -> list[Message]:
    found = []
    if comparison.pairs and (least := min(comparison.tries)) < (most := max(comparison.tries)):
        uneven = Message(
            "Of the {most} tries of each case in {side}, the rates count only {n}, as many as the other side made.",
            n=least,
            most=most,
            side=a if comparison.tries[0] == most else b,
        )
        found.append(uneven)
    if any(pair.copy and pair.change for pair in comparison.pairs):
        found.append(ON_REPEATS)
    return found


def remarks(comparison: Comparison, a: str, b: str) -> list[Message]:
    found = [
        Message("Cases that only {side} has: {n:,}.", side=side, n=count)
        for side, count in ((a, comparison.only_in_a), (b, comparison.only_in_b))
        if count
    ]
    if comparison.dropped:
        found.append(Message("Cases left out as excluded or flaky: {n:,}.", n=comparison.dropped))
    if (
        comparison.verdict == "unclear"
        and not comparison.in_doubt
        and comparison.usable
        and (more := comparison.usable.more_pairs)
    ):
        found.append(Message("If the gain is real, about {n:,} more {n:case|cases} would show it.", n=more))
    return found


def _moved(rate: Message, change: Change) -> Message:
    return Message(
        "{rate}: {before} → {after}, {difference} points (95% interval {range}; {p}).",
        rate=rate,
        before=percent(change.a),
        after=percent(change.b),
        difference=signed(change.difference),
        range=signed_range(change),
        p="p < 0.001" if change.p < 0.001 else f"p = {change.p:.3f}",
    )


def full_record(
    store: Store, sides: Sequence[Side], comparison: Comparison, language: Language = "en"
) -> dict[str, Any]:
    alike = comparable(side.scoring for side in sides)
    cautions = [*([] if alike else [NOT_COMPARABLE]), *warnings(comparison, "A", "B")]
    read = read_both_ways(store, [side.scoring for side in sides])
    return {
        **comparison_summary(comparison),
        "comparable": alike,
        "warnings": [each.text(language) for each in cautions],
        **{side.letter.lower(): _side(store, side, read[side.scoring.id]) for side in sides},
    }


def comparison_summary(comparison: Comparison) -> dict[str, Any]:
    return {
        "paired": len(comparison.cases),
        "better": len(comparison.better),
        "worse": len(comparison.worse),
        "usable_rate": _change(comparison.usable),
        "high_usable_rate": _change(comparison.high_usable),
        "verdict": comparison.verdict,
        "newly_failing_checks": [
            {"check": check, "sessions": [pair.b.session_id for pair in pairs]}
            for check, pairs in comparison.broken_checks.items()
        ],
        "newly_failing_must_pass": [pair.b.session_id for pair in comparison.broken_cases],
        "missing_in_a": [pair.a.session_id for pair in comparison.missing_in_a],
        "missing_in_b": [pair.b.session_id for pair in comparison.missing_in_b],
        **{name: getattr(comparison, name) for name in ("missing_in_both", "dropped", "only_in_a", "only_in_b")},
        "tags": {tag: {"paired": change.pairs, **_change(change)} for tag, change in comparison.by_tag().items()},
    }


def _side(store: Store, side: Side, reading: Reading) -> dict[str, Any]:
    """One task of a comparison, over all its sessions."""
    task, scoring = side.task, side.scoring
    judged, verified = reading.judged, reading.verified
    summary = task_summary(store, task, scoring)
    return {
        "task": str(task.id),
        "name": task.name,
        "rule": scoring.rule.label,
        "judge": judge_name(scoring.judge),
        "usable_rate": judged.sessions.usable.value,
        "missing": judged.missing,
        "usable_bounds": judged.sessions.usable.bounds,
        **{name: summary[name] for name in ("checks", "cost", "usage", "response_seconds")},
        "verified": verified.verified,
        "verified_usable_rate": verified.sessions.usable.value,
    }


def _change(change: Change | None) -> dict[str, float | None]:
    if change is None:
        return dict.fromkeys(("difference", "low", "high", "p", "a", "b"))
    return {"difference": change.difference, **asdict(change.interval), "p": change.p, "a": change.a, "b": change.b}
