"""The change between two tasks that were paired by case. `a` and `b` name the sides."""

from collections.abc import Iterator, Sequence

from turnscore.core.analysis.change import TWO_RATES, Change, Name
from turnscore.core.analysis.comparing.comparison import Comparison, Pair
from turnscore.core.analysis.formats import MOST_NAMED, some_of
from turnscore.core.judging.checks import CheckName
from turnscore.core.values.i18n import Joined, Message, Text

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
    "Live traffic has no fixed cases, and the questions that happen to match are no fair sample of it. To try "
    "a version on live traffic, make a forecast."
)
ON_REPEATS = Message("A case that a set holds more than once counts once in the rates.")
TWO_LOOKS = Message(
    "An interval leaves out 0, but only just. A forecast asks for more, since it tests two rates and can be extended."
)


def paired_change(comparison: Comparison, a: Name = "A", b: Name = "B") -> Change:
    # In traffic some check always fails here and holds there, so only a test set has hard requirements.
    same_cases = not (comparison.live or comparison.sampled)
    return Change(
        a=a,
        b=b,
        rates=comparison.rates,
        worst_case=comparison.worst_case,
        doubts=list(_doubts(comparison)),
        cautions=list(_cautions(comparison, a, b)),
        broken=list(_broken(comparison)) if same_cases else (),
        fallen=list(_fallen(comparison)) if same_cases else (),
        mended=list(_mended(comparison)) if same_cases and not comparison.second_try else (),
        unsettled=TWO_LOOKS if comparison.sampled else TWO_RATES,
    )


def evidence(comparison: Comparison, change: Change) -> list[Message]:
    counts = Message(
        "Of {n:,} paired {n:case|cases}, {better:,} scored higher and {worse:,} scored lower.",
        n=len(comparison.cases),
        better=len(comparison.better),
        worse=len(comparison.worse),
    )
    return [*change.evidence, counts] if change.rates else []


def remarks(comparison: Comparison, change: Change) -> list[Message]:
    found = [
        Message("Cases that only {side} has: {n:,}.", side=side, n=count)
        for side, count in ((change.a, comparison.only_in_a), (change.b, comparison.only_in_b))
        if count
    ]
    if comparison.dropped:
        found.append(Message("Cases left out as excluded or flaky: {n:,}.", n=comparison.dropped))
    unclear = change.verdict == "unclear" and not (change.why_no_verdict or comparison.sampled)
    if unclear and (more := comparison.rates[0].more_cases):
        found.append(Message("If the gain is real, about {n:,} more {n:case|cases} would show it.", n=more))
    return found


def _doubts(comparison: Comparison) -> Iterator[Message]:
    if comparison.second_try:
        yield SECOND_TRY
    elif comparison.live:
        yield LIVE
    elif not comparison.pairs:
        yield Message("No case has a score on both sides, so there is nothing to compare.")
    elif comparison.small_overlap:
        yield Message(
            "The two tasks share only {n:,} {n:case|cases}, a small part of each, so the rates give no verdict.",
            n=comparison.shared,
        )
    elif comparison.tested == "unclear" and comparison.missing > len(comparison.pairs):
        yield Message("Most cases lack a score on one side or both.")


def _cautions(comparison: Comparison, a: Name, b: Name) -> Iterator[Message]:
    for side, pairs in ((b, comparison.missing_in_b), (a, comparison.missing_in_a)):
        if pairs:
            yield Message("Cases that failed or have no score in {side} only: {n:,}.", side=side, n=len(pairs))
    if comparison.missing_in_both:
        yield Message("Cases with no score on either side: {n:,}.", n=comparison.missing_in_both)
    if any(_doubts(comparison)):
        return
    if comparison.shared < (others := max(comparison.only_in_a, comparison.only_in_b)):
        yield Message(
            "This covers only {n:,} of the larger task's {total:,} {total:case|cases}.",
            n=comparison.shared,
            total=comparison.shared + others,
        )
    if by_people := sum(pair.by_people for pair in comparison.pairs):
        yield Message("Pairs that count by people's scores, since people scored both sides: {n:,}.", n=by_people)
    lost = sum(pair.b.score == 0 for pair in comparison.worse)
    if comparison.sampled:
        yield from _broken(comparison)
    elif lost and not (comparison.tested == "worse" or comparison.fallen or any(_broken(comparison))):
        yield Message("{n:,} {n:case|cases} turned unusable.", n=lost)
    yield from _on_tries(comparison, a, b)


def _on_tries(comparison: Comparison, a: Name, b: Name) -> Iterator[Message]:
    if (least := min(comparison.tries)) < (most := max(comparison.tries)):
        yield Message(
            "Of the {most} tries of each case in {side}, the rates count only {n}, as many as the other side made.",
            n=least,
            most=most,
            side=a if comparison.tries[0] == most else b,
        )
    if any(pair.copy and pair.change for pair in comparison.pairs):
        yield ON_REPEATS


def _broken(comparison: Comparison) -> Iterator[Message]:
    for check, pairs in comparison.broken.checks.items():
        yield Message("The check “{check}” newly fails in {n:,} {n:case|cases}.", check=CheckName(check), n=len(pairs))
    if pairs := comparison.broken.must_pass:
        yield Message(
            "{n:,} must-pass {n:case newly fails|cases newly fail}: {names}.", n=len(pairs), names=_names(pairs)
        )


def _fallen(comparison: Comparison) -> Iterator[Message]:
    if names := [
        f"{pair.b.session_id} ({tries.hits_before}/{tries.before} → {tries.hits_after}/{tries.after})"
        for pair, tries in comparison.fallen
    ]:
        yield Message(
            "The usable tries of {n:,} {n:case|cases} fell beyond chance: {names}.", n=len(names), names=some_of(names)
        )


def _mended(comparison: Comparison) -> Iterator[Message]:
    """The checks are one sentence, so that a headline can name them all."""
    if checks := comparison.mended.checks:
        named: list[Text] = [Message("“{check}”", check=CheckName(check)) for check in list(checks)[:MOST_NAMED]]
        yield Message(
            "{checks:The check|The checks} {names} newly {checks:holds|hold} in {n:,} {n:case|cases}.",
            checks=len(checks),
            names=Joined(", ", named + ["…"] * (len(checks) > MOST_NAMED)),
            n=len({pair.b.case_key for pairs in checks.values() for pair in pairs}),
        )
    if pairs := comparison.mended.must_pass:
        yield Message(
            "{n:,} must-pass {n:case newly passes|cases newly pass}: {names}.", n=len(pairs), names=_names(pairs)
        )


def _names(pairs: Sequence[Pair]) -> str:
    return some_of([pair.b.session_id for pair in pairs])
