"""write a test set's cases"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.store.sets import find_set
from turnscore.core.testsets.managing import Format, export_set


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("set", metavar="SET", help="its name or ID")
    flags.add_output(parser, ".xlsx, .csv or .jsonl (JSON Lines on standard output)")


def run(options: Namespace, console: Console) -> int:
    format = flags.format_of(options.output, get_args(Format))
    console.write(options.output, [export_set(console.store, find_set(console.store, options.set).id, format)])
    return 0
