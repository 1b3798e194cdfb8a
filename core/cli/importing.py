"""Reading test set files named on the command line."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from turnscore.core.cli.console import Console
from turnscore.core.files.fields import Field
from turnscore.core.files.sheet import MAX_MEGABYTES
from turnscore.core.testsets.importing import Imported, Mapped, Report, assemble, map_files
from turnscore.core.testsets.mapping.choices import Choices


def add_mapping(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading a file whose columns are not recognised")
    group.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help=f"a column by header, letter or number. Fields: {', '.join(Field)}",
    )
    header = group.add_mutually_exclusive_group()
    header.add_argument("--header-row", type=int, metavar="N")
    header.add_argument("--no-header", action="store_true")
    group.add_argument("--bot-speaker", action="append", default=[], metavar="NAME", help="the bot, in a call log")


def map_paths(console: Console, paths: Sequence[str], options: Namespace, for_log: bool = False) -> Mapped:
    choices = Choices(options.map, options.header_row, options.no_header, options.bot_speaker, for_log)
    return map_files([console.read(path, MAX_MEGABYTES * 2**20) for path in paths], choices)


def show_report(console: Console, report: Report) -> None:
    for note in report.notes:
        console.remark(note)
    for note in report.skipped:
        console.note(note)


def import_files(console: Console, paths: Sequence[str], options: Namespace) -> Imported:
    imported = assemble(map_paths(console, paths, options))
    show_report(console, imported.report)
    return imported
