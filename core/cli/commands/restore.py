from argparse import ArgumentParser, Namespace
from pathlib import Path

from turnscore.core import paths
from turnscore.core.access.backups import restore
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.values.i18n import Message


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="made by turnscore backup")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    """Never runs through a server, so the file and the store are both on this machine."""
    replaced, with_keys = restore(paths.home(), Path(options.file))
    lines = [Message("Restored into {home}", home=paths.home())]
    if replaced:
        lines.append(Message("The store that was there is kept in {path}", path=replaced))
    if not with_keys:
        lines.append(Message("The backup holds no secret. If it is from another machine, enter the API keys again."))
    console.show({"replaced": replaced and str(replaced), "with_keys": with_keys}, *lines)
    return 0
