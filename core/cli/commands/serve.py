import runpy
import signal
import sys
from argparse import ArgumentParser, Namespace

from turnscore.core import paths
from turnscore.core.cli import address
from turnscore.core.cli.console import Console
from turnscore.core.cli.terminal import INTERRUPTED
from turnscore.core.values.i18n import Message, UserError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", metavar="H", help="the address to listen on (127.0.0.1); any other needs logins")
    parser.add_argument("--port", type=int, metavar="P", help="(8501)")
    parser.set_defaults(purges=False)


def run(options: Namespace, console: Console) -> int:
    if not 0 <= (options.port or 0) < 2**16:
        raise UserError("--port must be from 0 to 65535.")
    try:
        console.note(Message("Store: {home}", home=console.store.home))
    except UserError:
        if running := address.find(paths.home()):
            console.note(Message("The dashboard last started at {url}", url=running.url))
        raise
    given = {"--server.address": options.host or None, "--server.port": options.port}
    flags = [f"{flag}={value}" for flag, value in given.items() if value is not None]
    sys.argv = ["streamlit", "run", str(paths.ROOT / "app.py"), *flags]
    # Uvicorn passes Ctrl-C on once it has shut down, and Streamlit's command would report that as a failure.
    signal.signal(signal.SIGINT, lambda *_: sys.exit(INTERRUPTED))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        runpy.run_module("streamlit", run_name="__main__")
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 0
    except OSError as error:
        raise UserError("The server cannot listen there: {cause}. Check --host and --port.", cause=error) from None
    return 0
