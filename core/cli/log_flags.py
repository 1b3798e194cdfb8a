"""The flags that choose part of a bot's log."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import date

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.reading import days_between, label_of
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.times import day_first_in, read_time


def add_selection(parser: ArgumentParser, where: bool = True) -> None:
    parser.add_argument("--bot", required=True, type=flags.filled, metavar="NAME")
    add_days(parser)
    if where:
        add_where(parser)
    parser.set_defaults(creates_store=False, where=None)


def add_days(parser: ArgumentParser) -> None:
    parser.add_argument("--from", dest="first", type=day, metavar="DAY", help="the first day, such as 2026-12-21")
    parser.add_argument("--to", dest="last", type=day, metavar="DAY", help="the last day, which is included")


def add_where(parser: ArgumentParser) -> None:
    parser.add_argument("--where", action="append", metavar="FIELD=VALUE", help="only these; it can be repeated")


def selection_of(console: Console, options: Namespace) -> tuple[Log, Selection]:
    log = find_log(console.store, options.bot)
    return log, days_between(options.first, options.last, [label_of(log, each) for each in options.where or ()])


def day(text: str) -> date:
    day_first = day_first_in([text])
    if day_first is None or not (moment := read_time(text, day_first=day_first)):
        raise ArgumentTypeError(f"{text!r} is not a clear day. Write it like 2026-12-21")
    return moment.date()
