from argparse import ArgumentParser, Namespace

from core.analysis.export import Format, export_results
from core.cli import flags
from core.cli.console import Console
from core.store.scorings import get_scoring
from core.store.tasks import get_task

FORMATS: tuple[Format, ...] = ("jsonl", "xlsx", "csv")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="its ID or name")
    parser.add_argument("-o", "--output", metavar="FILE", help=".xlsx, .csv or .jsonl (JSON Lines on standard output)")


def run(options: Namespace, console: Console) -> int:
    format = flags.format_of(options.output, FORMATS)
    scoring = get_scoring(console.store, get_task(console.store, options.task).scoring_id)
    console.write(options.output, export_results(console.store, scoring, format))
    return 0
