from argparse import ArgumentParser, Namespace

from turnscore.core import paths
from turnscore.core.access.backups import backup_chunks, save_backup
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.values.i18n import Message, UserError


def configure(parser: ArgumentParser) -> None:
    flags.add_output(parser, "a .zip file (in the store's backups folder)")
    parser.add_argument(
        "--with-keys", action="store_true", help="include the secret, so that whoever has the file has the API keys"
    )
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    if not console.has_store:
        raise UserError("There is no store in {home} to back up. Check TURNSCORE_HOME.", home=paths.home())
    if (path := options.output) is not None:
        flags.format_of(path, ("zip",))  # and so never one of the store's own files
        console.write(path, backup_chunks(console.store, options.with_keys))
    else:
        path = str(save_backup(console.store, options.with_keys))
    console.show({"file": path, "with_keys": options.with_keys}, Message("Backed up to {path}", path=path))
    return 0
