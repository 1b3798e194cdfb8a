"""A forecast as blocks, for its page and its report."""

from turnscore.core.analysis.comparing.comparison import Pair
from turnscore.core.analysis.formats import percent
from turnscore.core.analysis.statistics.intervals import Conclusion
from turnscore.core.forecasts.releases import State
from turnscore.core.forecasts.result import ForecastResult
from turnscore.core.reports import comparison
from turnscore.core.reports.blocks import Block, Headline, Note, Section
from turnscore.core.reports.markdown import change_markdown
from turnscore.core.reports.render import render_report
from turnscore.core.store.database import Store
from turnscore.core.values.i18n import Language, Message

TONES: dict[State, Conclusion] = {"came_true": "better", "better": "better", "worse": "worse"}


def forecast_report(store: Store, result: ForecastResult, language: Language = "en") -> bytes:
    a, b = result.sides
    sections = [
        Section("", answer_blocks(result)),
        Section(Message("By topic"), topic_blocks(result)),
        Section(Message("Side by side"), comparison.side_blocks(store, result.sides)),
        Section(Message("Checks"), comparison.check_blocks(store, result.sides)),
        Section(Message("Time and cost"), comparison.cost_blocks(store, result.sides)),
        *(
            Section(title, comparison.case_blocks(store, pairs, a, b))
            for title, pairs in changed_conversations(result).values()
        ),
    ]
    return render_report(Message("Forecast: {name}", name=b.task.name), sections, language)


def details(result: ForecastResult) -> list[Message]:
    """All that follows the headline, where there is no room for a table."""
    topics = [
        Message(
            "“{topic}”: {before} → {after} in {n:,} {n:conversation|conversations}.",
            topic=topic,
            before=percent(rate.before),
            after=percent(rate.after),
            n=rate.cases,
        )
        for topic, rate in result.topics.items()
        if rate.difference
    ]
    return [*result.summary, *result.warnings, *topics, *result.change.evidence[1:], result.on_replay]


def forecast_markdown(result: ForecastResult, language: Language = "en") -> str:
    return change_markdown(result.change, details(result), result.changed_cases, language)


def answer_blocks(result: ForecastResult) -> list[Block]:
    change = result.change
    return [
        Headline(change.headline, change.tone),
        *map(Note, result.summary),
        *(Note(each, "warning") for each in result.warnings),
        *(Note(each, "faint") for each in (*change.evidence[1:], result.on_replay)),
    ]


def topic_blocks(result: ForecastResult) -> list[Block]:
    if not result.topics:
        return []
    note = Message(
        "The usable rate under each topic, the largest change first. It covers the {n:,} of {total:,} in the sample "
        "that have one. Among many topics, one can stand out by chance.",
        n=sum(rate.cases for rate in result.topics.values()),
        total=len(result.comparison.pairs),
    )
    topics = dict(sorted(result.topics.items(), key=lambda item: -abs(item[1].difference) * item[1].cases))
    table = comparison.group_table(topics, *result.names, in_doubt=bool(result.change.why_no_verdict))
    return [table, Note(note, "faint")]


def changed_conversations(result: ForecastResult) -> dict[str, tuple[Message, list[Pair]]]:
    found = result.comparison
    return {
        "broken": (Message("Broken"), result.broken),
        "fixed": (Message("Fixed"), result.fixed),
        "worse": (Message("From 2 to 1"), [pair for pair in found.worse if pair.b.score]),
        "better": (Message("From 1 to 2"), [pair for pair in found.better if pair.a.score]),
        "missing": (Message("Scored on one side only"), found.missing_in_b + found.missing_in_a),
    }
