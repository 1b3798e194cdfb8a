"""show the usable rate by day or week, or by the values of a field"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from turnscore.core.analysis.formats import percent, percent_range
from turnscore.core.analysis.summary import checks_only
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.logs.reading import field_of
from turnscore.core.logs.trend import By, Counts, Period, trend

HEADER = f"{'conversations':>15}{'scored':>8}{'usable':>8}{'95% interval':>15}{'high-usable':>13}"


def configure(parser: ArgumentParser) -> None:
    add_selection(parser)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--by", choices=get_args(By), default="day", help="weeks start on Monday (day)")
    how.add_argument("--split", metavar="FIELD", help="a row for each of its values")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    log, selection = selection_of(console, options)
    if options.split is None:
        rows = {str(each.start): each for each in trend(console.store, log, options.by, selection)}
        shown = [each.summary for each in rows.values()]
    else:
        rows = Counts(console.store, log, selection, field_of(log, options.split)).by_value()
        shown = [{"value": value, **each.summary} for value, each in rows.items()]
    width = max(map(len, rows), default=0)
    lines = [f"{'':{width}}{HEADER}", *(f"{name:{width}}{_figures(each)}" for name, each in rows.items())]
    console.show(shown, "\n".join(lines) if rows else "No conversations match.")
    if len({method for each in rows.values() for method in each.methods}) > 1:
        console.note("More than one rule or judge gave these scores, so the rows cannot all be compared.")
    if count := sum(each.checks_only for each in rows.values()):
        console.note(str(checks_only(count)))
    return 0


def _figures(period: Period) -> str:
    usable, high = (period.usable, period.high_usable) if period.has_rates else (None, None)
    interval = percent_range(usable.interval if usable else None)
    gaps = {
        f"{period.scored_days} of {period.days} days scored": 0 < period.scored_days < period.days,
        f"{period.missing:,} without a score": period.missing,
        f"{period.unanswered:,} unanswered": period.unanswered,
    }
    return (
        f"{period.conversations:>15,}{period.scored:>8,}{percent(usable.value if usable else None):>8}{interval:>15}"
        f"{percent(high.value if high else None):>13}  {', '.join(gap for gap, there in gaps.items() if there)}"
    ).rstrip()
