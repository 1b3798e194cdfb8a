"""The cells and blocks that several kinds of report have."""

from core.analysis.figures import Figures, Quality, Rate
from core.analysis.formats import decimal, percent, percent_range
from core.analysis.report.blocks import Bar, Cell, Facts, Spread, Stack, Text
from core.analysis.summary import KEY_CONTENT
from core.i18n import Message
from core.store.judging.rules import texts_of
from core.store.running.records import Scoring
from core.values import SCORES

QUALITY_HEAD = (Message("Usable rate"), "", Message("High-usable rate"), Message("Mean"), Message("Scores"))
INTERVALS = Message("The small figures and the whiskers are 95% intervals: where the true rate is likely to lie.")


def quality_cells(quality: Quality) -> list[Cell]:
    """Under `QUALITY_HEAD`."""
    rate, interval = quality.usable.value, quality.usable.interval
    bar = "" if rate is None or interval is None else Bar(rate, interval)
    spread = Spread(quality.distribution) if quality.scored else ""
    return [_rate(quality.usable), bar, _rate(quality.high_usable), decimal(quality.mean), spread]


def scored_cell(figures: Figures) -> Stack:
    missing = Message("{n:,} without a score", n=figures.missing) if figures.missing else ""
    return Stack(f"{figures.sessions.scored:,}", missing)


def judge_text(scoring: Scoring) -> Text:
    return scoring.judge.label if scoring.judge else KEY_CONTENT


def criteria_facts(scoring: Scoring) -> Facts:
    """The part of the rule that its judge reads."""
    criteria = scoring.rule.criteria
    if scoring.judge:
        return Facts([(SCORES[score], text) for score, text in texts_of(criteria).items()])
    shares = Message(
        "A 2 needs {usable} of the key content, and a 1 needs {basic}",
        usable=f"{criteria.thresholds.usable:.0%}",
        basic=f"{criteria.thresholds.basic:.0%}",
    )
    return Facts([(KEY_CONTENT, shares)])


def _rate(rate: Rate) -> Stack:
    return Stack(percent(rate.value), "" if rate.value is None else percent_range(rate.interval))
