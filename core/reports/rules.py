"""The report of two rule versions on the same sessions. The dashboard shows the same verdict."""

from collections.abc import Sequence

from turnscore.core.analysis.comparing.rule_comparison import RuleComparison, RuleSide
from turnscore.core.analysis.formats import EMPTY, decimal, money, percent, percent_range
from turnscore.core.reports.blocks import (
    INTERVALS,
    QUALITY_HEAD,
    Block,
    Cell,
    Headline,
    Note,
    Section,
    Table,
    TwoLineCell,
    criteria_facts,
    quality_cells,
)
from turnscore.core.reports.render import render_report
from turnscore.core.store.score_pairs import Pairing
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.scores import SCORES

COST = Message("Cost of 1,000 sessions")


def rules_report(comparison: RuleComparison, pairing: Pairing, names: Sequence[str], language: Language) -> bytes:
    sides = zip(names, (comparison.first, comparison.second), strict=True)
    rows = [
        [name, *_agreement_cells(side), *quality_cells(side.quality), TwoLineCell(*cost_of(side))]
        for name, side in sides
    ]
    head = ("", Message("Agrees with people"), Message("Weighted kappa"), *QUALITY_HEAD, COST)
    figures = [Table(head, rows), Note(INTERVALS, "faint"), *coverage_notes(comparison, pairing)]
    matrix = Table(
        [f"{names[0]} ↓ {names[1]} →", *SCORES.values()],
        [[name, *(f"{comparison.changes[first][second]:,}" for second in SCORES)] for first, name in SCORES.items()],
    )
    sections = [
        Section(Message("Which to trust"), verdict_blocks(comparison, names)),
        Section(Message("Side by side"), figures),
        Section(Message("Scores that changed: {n:,}", n=comparison.changed), [matrix]),
        Section(names[0], [criteria_facts(pairing.first[0])]),
        Section(names[1], [criteria_facts(pairing.second[0])]),
    ]
    one_rule = pairing.first[0].rule.criteria == pairing.second[0].rule.criteria
    title = Message("Compare judges") if one_rule else Message("Compare rule versions")
    return render_report(title, sections, language)


def verdict_blocks(comparison: RuleComparison, names: Sequence[str]) -> list[Block]:
    if comparison.first.quality.scored and not comparison.changed:
        return [Headline(Message("The two gave the same score to every session"), "unclear")]
    evidence: list[Block] = []
    if closer := comparison.closer:
        sided = Message(
            "Of {n:,} verified {n:session|sessions}, people sided with {first} on {lost:,} and with {second} on "
            "{gained:,}. The rest do not tell the two apart.",
            n=closer.pairs,
            first=names[0],
            second=names[1],
            lost=closer.lost,
            gained=closer.gained,
        )
        evidence = [Note(sided)]
        if closer.verdict != "unclear":
            name = names[closer.verdict == "better"]
            if comparison.trusted:
                return [Headline(Message("Trust {name}: it agrees with people more", name=name), "better"), *evidence]
            by_chance = Message(
                "{name} matches people more often, but not clearly more than a guess of their commonest score would. "
                "Verify sessions of every score, or optimise the rule.",
                name=name,
            )
            return [Headline(Message("Neither has earned trust yet"), "unclear"), *evidence, Note(by_chance)]
    if waiting := sum(comparison.disputed.values()):
        advice = Message(
            "They differ on {n:,} {n:session|sessions} that nobody has verified. Verify {n:it|those} to tell.",
            n=waiting,
        )
    else:
        advice = Message("No session on which they differ is left to verify. Score more tasks by both to tell.")
    return [Headline(Message("Cannot tell yet which to trust"), "unclear"), *evidence, Note(advice)]


def coverage_notes(comparison: RuleComparison, pairing: Pairing) -> list[Block]:
    """Which sessions the figures are of."""
    own = Message(
        "The judge's own scores of the sessions that both scored. Sessions: {sessions:,}. Tasks: {tasks:,}.",
        sessions=comparison.first.quality.scored,
        tasks=len(pairing.first),
    )
    notes: list[Block] = [Note(own, "faint")]
    if n := comparison.learned:
        notes.append(
            Note(Message("Left out of agreement because a version was optimised on them: {n:,}.", n=n), "faint")
        )
    if n := comparison.unpaired:
        notes.append(Note(Message("Left out for want of a score from both: {n:,}.", n=n), "warning"))
    return notes


def cost_of(side: RuleSide) -> tuple[str, Message]:
    """The figure, and what stands beneath it."""
    if side.tokens is None:
        return EMPTY, Message("No tokens were counted")
    if side.cost is None:
        return EMPTY, Message("{n:,.0f} tokens a session, with no price set", n=side.tokens)
    return money(1000 * side.cost), Message("{n:,.0f} tokens a session", n=side.tokens)


def _agreement_cells(side: RuleSide) -> list[Cell]:
    found = side.agreement
    if not found.count:
        return [EMPTY, EMPTY]
    ends = found.kappa_interval
    within = Message("{low} to {high}", low=decimal(ends.low), high=decimal(ends.high)) if ends else ""
    return [
        TwoLineCell(percent(found.share), percent_range(found.share_interval)),
        TwoLineCell(decimal(found.kappa), within),
    ]
