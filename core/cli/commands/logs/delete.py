"""delete conversations by age or by field, with their copies in tasks"""

from argparse import ArgumentParser, Namespace
from datetime import date

from msgspec.structs import replace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.logs.scoring import delete_conversations, older_than, what_would_go
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import Selection


def configure(parser: ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--older-than", type=flags.count, metavar="DAYS")
    parser.add_argument("--yes", action="store_true", help="delete them; without it they are only counted")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    log, selection = selection_of(console, options)
    if options.older_than is not None:
        selection = replace(selection, last=min(older_than(log, options.older_than), selection.last or date.max))
    if selection == Selection():
        raise UserError("Say which conversations, with --older-than, --from, --to or --where.")
    if not options.yes:
        raise UserError(
            "{n:,} {n:conversation|conversations} would go for good, with the copies in tasks. Add --yes to delete.",
            n=what_would_go(console.store, log, selection)[0],
        )
    count = delete_conversations(console.store, log, selection)
    console.show({"deleted": count}, Message("Conversations deleted: {n:,}", n=count))
    return 0
