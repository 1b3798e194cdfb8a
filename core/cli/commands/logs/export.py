"""write conversations with their fields and scores"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.logs.exporting import Format, export_log
from turnscore.core.store.log_scores import ListFilter, listed


def configure(parser: ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--search", default="", metavar="TEXT", help="only those in which it was said")
    flags.add_output(parser, ".xlsx, .csv or .jsonl (JSON Lines on standard output)")


def run(options: Namespace, console: Console) -> int:
    format = flags.format_of(options.output, get_args(Format))
    log, selection = selection_of(console, options)
    rows = listed(console.store, log, selection, ListFilter(search=options.search))
    console.write(options.output, export_log(console.store, log, rows, format))
    return 0
