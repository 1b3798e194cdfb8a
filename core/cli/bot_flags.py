"""The flags that name the bot under test."""

from argparse import ArgumentParser, Namespace

from core.cli.flags import version_at
from core.i18n import UserError
from core.store.database import Store
from core.store.endpoints import find_version
from core.store.records import Version
from core.values import Endpoint


def add_bot(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--recorded", action="store_true", help="score the historical replies and call no bot")
    which.add_argument("--bot", metavar="NAME", help="a stored bot; NAME@2 is its second version")
    which.add_argument("--bot-url", metavar="URL", help="its key comes from TURNSCORE_BOT_KEY")
    parser.add_argument("--bot-model", metavar="M")


def bot_of(store: Store, options: Namespace) -> Version | None:
    if options.bot_url is not None:
        return version_at(store, "bot", Endpoint(url=options.bot_url, model=options.bot_model or ""), options)
    if options.bot_model:
        raise UserError("--bot-model goes with --bot-url.")
    return find_version(store, "bot", options.bot) if options.bot else None
