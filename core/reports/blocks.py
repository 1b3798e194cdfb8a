"""What a report is made of. `blocks.html` draws each with the macro of its name."""

from collections.abc import Sequence
from typing import Literal

from turnscore.core.analysis.figures import Figures, Quality, Rate
from turnscore.core.analysis.formats import EMPTY, decimal, duration, exact_percent, money, percent, percent_range
from turnscore.core.analysis.statistics.intervals import Conclusion, Interval
from turnscore.core.analysis.summary import KEY_CONTENT, Spent
from turnscore.core.store.rules import texts_of
from turnscore.core.store.sessions import Session
from turnscore.core.store.tallies import CheckCount, Timing
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import SCORES

Text = str | Message


class Bar(Value, frozen=True):
    """A chart in a cell: a rate with its interval."""

    rate: float
    interval: Interval


class DifferenceChart(Value, frozen=True):
    """A chart in a cell: a difference with its interval, on an axis from -reach to +reach."""

    difference: float
    interval: Interval
    reach: float
    tone: Conclusion


class ScoreBar(Value, frozen=True):
    """A chart in a cell: how many scored 0, 1 and 2."""

    counts: tuple[int, ...]


class TwoLineCell(Value, frozen=True):
    """A cell with a smaller line under its first."""

    main: Text
    below: Text
    warning: Text = ""


Cell = Text | Bar | DifferenceChart | ScoreBar | TwoLineCell


class Table(Value, frozen=True):
    head: Sequence[Text]
    rows: Sequence[Sequence[Cell]]


class Note(Value, frozen=True):
    text: Text
    tone: Literal["plain", "faint", "warning"] | Conclusion = "plain"


class Headline(Value, frozen=True):
    text: Text
    tone: Conclusion


class Facts(Value, frozen=True):
    items: Sequence[tuple[Text, Text]]


class Conversations(Value, frozen=True):
    """Sessions next to each other, each under its heading."""

    sides: Sequence[tuple[Text, Session]]


class Fold(Value, frozen=True):
    """Blocks that a click on their title opens."""

    title: Text
    blocks: "Sequence[Block]"


class Tiles(Value, frozen=True):
    """A few figures in large type, each under its name."""

    items: Sequence[tuple[Text, TwoLineCell]]


Block = Table | Note | Headline | Facts | Conversations | Fold | Tiles


class Section(Value, frozen=True):
    """One without blocks is not shown."""

    title: Text
    blocks: Sequence[Block]


QUALITY_HEAD = (Message("Usable rate"), "", Message("High-usable rate"), Message("Mean"), Message("Scores"))
INTERVALS = Message("The small figures and the whiskers are 95% intervals: where the true rate is likely to lie.")


def quality_cells(quality: Quality) -> list[Cell]:
    """The cells for the columns of `QUALITY_HEAD`."""
    rate, interval = quality.usable.value, quality.usable.interval
    bar = "" if rate is None or interval is None else Bar(rate, interval)
    spread = ScoreBar(quality.distribution) if quality.scored else ""
    return [rate_cell(quality.usable), bar, rate_cell(quality.high_usable), decimal(quality.mean), spread]


def scored_cell(figures: Figures) -> TwoLineCell:
    missing = Message("{n:,} without a score", n=figures.missing) if figures.missing else ""
    return TwoLineCell(f"{figures.sessions.scored:,}", "", missing)


def judge_text(scoring: Scoring) -> Text:
    return scoring.judge.label if scoring.judge.is_model else KEY_CONTENT


def criteria_facts(scoring: Scoring) -> Facts:
    """The part of the rule that its judge reads."""
    criteria = scoring.rule.criteria
    if scoring.judge.is_model:
        return Facts([(SCORES[score], text) for score, text in texts_of(criteria).items()])
    shares = Message(
        "A 2 needs {usable} of the key content, and a 1 needs {basic}",
        usable=exact_percent(criteria.thresholds.usable),
        basic=exact_percent(criteria.thresholds.basic),
    )
    return Facts([(KEY_CONTENT, shares)])


def rate_cell(rate: Rate) -> TwoLineCell:
    if rate.value is None:
        return TwoLineCell(EMPTY, "")
    gaps = Message("with the gaps: {range}", range=percent_range(rate.bounds)) if rate.bounds else ""
    return TwoLineCell(percent(rate.value), percent_range(rate.interval), gaps)


def check_cell(count: CheckCount) -> TwoLineCell:
    total = count.passed + count.failed
    failed = Message("{n:,} failed", n=count.failed) if count.failed else ""
    return TwoLineCell(
        percent(count.passed / total), Message("{passed:,} of {total:,}", passed=count.passed, total=total), failed
    )


def time_cell(timing: Timing | None) -> TwoLineCell:
    if timing is None:
        return TwoLineCell(EMPTY, "")
    slowest = Message("95% within {p95}; longest {longest}", p95=duration(timing.p95), longest=duration(timing.longest))
    return TwoLineCell(duration(timing.median), slowest)


def spent_cell(spent: Spent) -> TwoLineCell:
    tokens = spent.usage.tokens_in + spent.usage.tokens_out
    cost = "" if spent.cost is None else Message("Cost {cost}", cost=money(spent.cost))
    return TwoLineCell(f"{tokens:,}" if tokens else EMPTY, cost)
