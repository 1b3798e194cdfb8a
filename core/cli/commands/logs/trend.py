"""show the usable rate by day or week, or by the values of a field"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from turnscore.core.analysis.formats import percent, percent_range
from turnscore.core.analysis.summary import checks_only
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.cli.tables import Table
from turnscore.core.logs.reading import field_of
from turnscore.core.logs.trend import By, Counts, Period, trend
from turnscore.core.values.i18n import Joined, Message, Text
from turnscore.core.values.language import width_of

HEADER = (
    "",
    Message("conversations"),
    Message("scored"),
    Message("usable"),
    Message("95% interval"),
    Message("high-usable"),
    "",
)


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
    layout = f"{{:{max(map(width_of, rows), default=0)}}}" + "{:>15}{:>8}{:>8}{:>15}{:>13}  {}"
    table = Table(layout, [HEADER, *([name, *_figures(each)] for name, each in rows.items())])
    console.show(shown, table if rows else Message("No conversations match."))
    if len({method for each in rows.values() for method in each.methods}) > 1:
        console.note(Message("More than one rule or judge gave these scores, so the rows cannot all be compared."))
    if count := sum(each.checks_only for each in rows.values()):
        console.note(checks_only(count))
    return 0


def _figures(period: Period) -> list[Text]:
    usable, high = (period.usable, period.high_usable) if period.has_rates else (None, None)
    interval = percent_range(usable.interval if usable else None)
    gaps = {
        Message("{scored} of {days} days scored", scored=period.scored_days, days=period.days): 0
        < period.scored_days
        < period.days,
        Message("{n:,} without a score", n=period.missing): period.missing,
        Message("{n:,} unanswered", n=period.unanswered): period.unanswered,
    }
    rates = percent(usable.value if usable else None), interval, percent(high.value if high else None)
    return [f"{period.conversations:,}", f"{period.scored:,}", *rates, Joined(", ", (gap for gap in gaps if gaps[gap]))]
