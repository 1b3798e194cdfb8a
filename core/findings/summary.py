"""Findings as the page and the report show them. Every count is of sessions assigned, never a model's own figure."""

from turnscore.core.store.database import Store
from turnscore.core.store.findings import Findings, problem_counts
from turnscore.core.store.sessions import LOW, session_numbers
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Scoring

OTHER = Message("Other problems")


class ProblemCount(Value, frozen=True):
    number: int
    name: str | Message
    suggestion: str
    sessions: int
    share: float  # of the sessions assigned


class ProblemSummary(Value, frozen=True):
    problems: list[ProblemCount]  # the commonest first
    caveats: list[Message]


def problem_name(findings: Findings, number: int) -> str | Message:
    return findings.problems[number - 1].name if 0 < number <= len(findings.problems) else OTHER


def grouped(store: Store, scoring: Scoring, findings: Findings) -> ProblemSummary:
    counts = problem_counts(store, scoring, findings.id)
    drawn, low = sum(counts.values()), len(session_numbers(store, scoring, LOW))
    unassigned = counts.pop(None, 0)
    suggestions = ["", *(each.suggestion for each in findings.problems)]
    problems = [
        ProblemCount(n, problem_name(findings, n), suggestion, counts[n], counts[n] / (drawn - unassigned))
        for n, suggestion in enumerate(suggestions)
        if n in counts
    ]
    caveats = []
    if drawn < low and findings.sampled is False:
        caveats.append(Message("Sessions that fell below 2 later, and are not counted: {n:,}.", n=low - drawn))
    elif drawn < low:
        caveats.append(
            Message(
                "The counts are of a sample: {drawn:,} of the {low:,} {low:session|sessions} that scored below 2.",
                drawn=drawn,
                low=low,
            )
        )
    if unassigned:
        caveats.append(
            Message("This is incomplete: {n:,} {n:session has|sessions have} not been grouped.", n=unassigned)
        )
    if findings.failure:
        caveats.append(findings.failure.message)
    return ProblemSummary(sorted(problems, key=lambda each: (each.number == 0, -each.sessions)), caveats)
