"""The `turnscore` command. Only the chosen command's module is imported, so that start-up stays short."""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

COMMANDS = {
    "serve": "open the dashboard (the default)",
    "demo": "load and run the demo",
    "run": "play a test set against a bot and score it",
    "resume": "finish a task that was interrupted, stopped or failed",
    "rescore": "score a task again, with any rule or judge",
    "compare": "compare two tasks, case by case",
    "export": "write a task's results",
    "sets": "import, export and generate test sets",
}


def parse(arguments: Sequence[str]) -> Namespace:
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["serve", *arguments]
    parser = ArgumentParser(prog="turnscore", description="Tells a team how usable its chatbot is.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == arguments[0]:
            module = import_module(f"core.cli.commands.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    from core.cli.console import Console

    return Console(options).execute()


def run_and_exit() -> NoReturn:
    gc.set_threshold(50_000, 20, 100)  # imports and large files make many objects and little garbage
    code = 1
    with suppress(BrokenPipeError):
        code = main(sys.argv[1:])
        sys.stdout.flush()
    os._exit(code)  # everything is committed, and a normal exit would wait for abandoned calls to time out
