"""The `turnscore` command. Only the chosen command's module is imported, so that start-up stays short."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout, suppress
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from turnscore.core import paths
from turnscore.core.cli import address
from turnscore.core.cli.parsing import COMMANDS, HelpWantedError, parse, server_flags
from turnscore.core.cli.terminal import INTERRUPTED, Terminal
from turnscore.core.process import allow_more_open_files, treat_sigterm_as_ctrl_c
from turnscore.core.values.i18n import UserError

if TYPE_CHECKING:
    from turnscore.core.store.database import Store
LOCAL_ONLY = ("serve", "restore", "cluster")  # these need the store, or the process, to themselves


def execute(arguments: Sequence[str], terminal: Terminal, store: "Store | None" = None) -> int:
    """Runs a command in this process. A server gives its client's terminal and its own store."""
    try:
        options = parse(arguments, terminal.columns())
    except HelpWantedError as wanted:
        terminal.write(None, [str(wanted).encode()])
        return 0
    except UserError as error:
        terminal.complain(error, "--json" in arguments)
        return 2
    from turnscore.core.cli.console import Console

    return Console(options, terminal, store).execute()


def main(arguments: Sequence[str]) -> int:
    where, arguments = server_flags().parse_known_args(arguments)
    terminal = Terminal()
    try:
        if arguments == ["--version"]:
            from importlib.metadata import version

            terminal.write(None, [f"turnscore {version('turnscore')}\n".encode()])
            return 0
        arguments = _with_command(arguments)
        # What a user's function prints must stay out of the command's JSON.
        with nullcontext() if arguments[0] in LOCAL_ONLY else redirect_stdout(sys.stderr):
            if (code := _through_server(where, arguments, terminal)) is not None:
                return code
            _load(arguments[0])
            return execute(arguments, terminal)
    except UserError as error:
        terminal.complain(error, "--json" in arguments)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED


def _with_command(arguments: list[str]) -> list[str]:
    if arguments and (not arguments[0].startswith("-") or arguments[0] in ("-h", "--help")):
        return arguments
    if command := next((word for word in arguments if word in COMMANDS), None):
        raise UserError("Flags go after the command: turnscore {command} …", command=command)
    return ["serve", *arguments]


def _through_server(where: Namespace, arguments: Sequence[str], terminal: Terminal) -> int | None:
    """None where the command is to run here."""
    if arguments[0] in LOCAL_ONLY and where.server is not None:
        raise UserError("“{command}” cannot run through a server.", command=arguments[0])
    if arguments[0] in LOCAL_ONLY or arguments[0] not in COMMANDS or {"-h", "--help"} & set(arguments):
        return None
    if where.server is not None:
        from turnscore.core.cli.client import run_at

        return run_at(where.server, where.allow_http, arguments, terminal)
    if nearby := address.find(paths.home()):
        from turnscore.core.cli.client import run_nearby

        return run_nearby(nearby, arguments, terminal)
    return None


def _load(command: str) -> None:
    """Modules stay for good, so the garbage collector is kept off them."""
    if command in COMMANDS:
        gc.disable()
        import_module(f"turnscore.core.cli.commands.{command}")
        gc.freeze()
        gc.enable()


def run_and_exit() -> NoReturn:
    gc.set_threshold(50_000, 20, 100)  # large files make many objects and little garbage
    allow_more_open_files()
    treat_sigterm_as_ctrl_c()
    code = 1
    with suppress(BrokenPipeError):
        code = main(sys.argv[1:])
    os._exit(code)  # everything is committed, and a normal exit would wait for abandoned calls to time out
