import runpy
import sys
from argparse import ArgumentParser, Namespace

from core.cli.console import Console
from core.paths import ROOT


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", metavar="H", help="the address to listen on (127.0.0.1); any other needs logins")
    parser.add_argument("--port", type=int, metavar="P", help="(8501)")


def run(options: Namespace, console: Console) -> int:
    console.note(f"Store: {console.store.home}")
    given = {"--server.address": options.host, "--server.port": options.port}
    sys.argv = [
        "streamlit",
        "run",
        str(ROOT / "app.py"),
        *(f"{flag}={value}" for flag, value in given.items() if value),
    ]
    try:
        runpy.run_module("streamlit", run_name="__main__")
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 0
    return 0
