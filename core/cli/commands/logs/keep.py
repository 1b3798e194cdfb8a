"""show or set how long every bot's conversations are kept"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.logs.retention import count_expired, retention_days, set_retention
from turnscore.core.values.i18n import Message, UserError


def configure(parser: ArgumentParser) -> None:
    how_long = parser.add_mutually_exclusive_group()
    how_long.add_argument("--days", type=flags.count, metavar="N", help="delete conversations once they are older")
    how_long.add_argument("--forever", action="store_true", help="delete none (the default)")
    parser.add_argument("--yes", action="store_true", help="needed where some are older already")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    store, deleted = console.store, 0
    if not options.yes and (expired := count_expired(store, options.days)):
        raise UserError(
            "{n:,} {n:conversation|conversations} would go for good, with the copies in tasks. Add --yes to delete.",
            n=expired,
        )
    if options.forever or options.days is not None:
        deleted = set_retention(store, options.days)
    days = retention_days(store)
    text = (
        Message("Days that conversations are kept: {days:,}. Deleted now: {deleted:,}", days=days, deleted=deleted)
        if days
        else Message("Conversations are kept for ever.")
    )
    console.show({"days": days, "deleted": deleted}, text)
    return 0
