"""take back a release that was marked by hand"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.forecasts.releases import unmark
from turnscore.core.logs.intake import find_log
from turnscore.core.values.i18n import Message


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("version", metavar="VERSION")
    parser.add_argument("--bot", required=True, type=flags.filled, metavar="NAME")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    unmark(console.store, find_log(console.store, options.bot), options.version)
    said = Message("{version} is no longer marked as released.", version=options.version)
    console.show({"deleted": options.version}, said)
    return 0
