"""mark a version as released"""

from argparse import ArgumentParser, Namespace

from turnscore.core.actions import forecasting
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import day
from turnscore.core.values.i18n import Message


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("version", nargs="?", default="", metavar="VERSION", help="by default, the forecast's")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--forecast", type=flags.filled, metavar="TASK", help="the forecast that was made for it")
    which.add_argument("--bot", type=flags.filled, metavar="NAME", help="where there was no forecast")
    parser.add_argument("--on", type=day, metavar="DAY", help="the first day that it served (the log's, or today)")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    release = forecasting.release(console.store, options.bot, options.forecast, options.version, options.on)
    console.show(release, Message("{version} was released on {day}.", version=release.version, day=release.day))
    return 0
