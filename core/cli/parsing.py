"""An argument parser whose terminal may be on another machine, and whose refusals are short."""

import re
from argparse import Action, ArgumentParser, HelpFormatter, Namespace
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NoReturn

from turnscore.core.values.i18n import Message, UserError


class HelpWantedError(Exception):
    pass


class _Declaring(Action):
    """An argument says what it needs by its `action`, and `declared` finds those that were given."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, flag: str | None = None) -> None:
        setattr(namespace, self.dest, self.kept(getattr(namespace, self.dest), values))
        given = values if isinstance(values, list) else [values]
        vars(namespace).setdefault("declared", []).extend((type(self), flag, value) for value in given)

    def kept(self, before: Any, values: Any) -> object:
        return values


class ReadsFile(_Declaring):
    """A server that runs the command may read this file, and none that is not declared."""


class WritesFile(_Declaring):
    """A server that runs the command may write this file, and none that is not declared."""


class NeedsAdmin(_Declaring):
    """It chooses where conversations and keys are sent, or which model a stored key pays for."""


class MayNameCode(_Declaring):
    """A server that runs the command may ask for this function to be called, and for none that is not declared."""


class EachMayNameCode(MayNameCode):
    """For a flag that repeats."""

    def kept(self, before: Any, values: Any) -> object:
        return [*(before or ()), values]


def declared(options: Namespace, need: type[_Declaring]) -> list[tuple[str | None, str]]:
    """The flags, each with its value."""
    return [(flag, value) for kind, flag, value in getattr(options, "declared", ()) if issubclass(kind, need)]


class Parser(ArgumentParser):
    """Raises where argparse would print and exit."""

    def __init__(self, columns: int, **settings: Any) -> None:
        super().__init__(formatter_class=partial(HelpFormatter, width=columns - 2), allow_abbrev=False, **settings)
        self._columns = columns

    def add_subparsers(self, **settings: Any) -> Any:
        return super().add_subparsers(parser_class=partial(Parser, self._columns), **settings)  # type: ignore[call-overload]

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        """The command itself refuses what is left over, since only it knows which flag may have been meant."""
        options, unknown = super().parse_known_args(args, namespace)
        if unknown:
            self.error(self._about(next((word.partition("=")[0] for word in unknown if word[:1] == "-"), unknown[0])))
        return options, unknown

    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWantedError(self.format_help())

    def error(self, message: object) -> NoReturn:
        raise UserError("{cause}\nFor the usage: {command} --help", cause=message, command=self.prog)

    def _about(self, word: str) -> Message:
        from difflib import get_close_matches

        if not word.startswith("-"):
            return Message("“{word}” is an argument too many. Put a name that has spaces in quotes.", word=word)
        if word.endswith("key"):
            return Message("Keys come from TURNSCORE_BOT_KEY and TURNSCORE_JUDGE_KEY, never from flags.")
        if close := get_close_matches(word, re.findall(r"--[\w-]+", self.format_help()), 1, 0.7):
            return Message("There is no flag {flag}. Did you mean {meant}?", flag=word, meant=close[0])
        return Message("There is no flag {flag}.", flag=word)


COMMANDS = {
    "serve": "open the dashboard (the default)",
    "demo": "load and run the demo",
    "run": "play a test set against a bot and score it",
    "tasks": "list the tasks, latest first",
    "resume": "finish a task that was interrupted, stopped or failed",
    "rescore": "score a task again, with any rule or judge",
    "compare": "compare two tasks, case by case",
    "forecast": "tell from real conversations whether a new version will help",
    "releases": "mark releases, and see whether their forecasts came true",
    "export": "write a task's results",
    "sets": "import, export and generate test sets",
    "logs": "take in, score and chart a bot's real conversations",
    "schedules": "run a test set or score a log every night",
    "topics": "say what users ask, and what to fix first",
    "rules": "export and optimise rules",
    "backup": "write the whole store to one file",
    "restore": "put a backup in the store's place",
    "cluster": "start a cluster's scheduler or one of its workers",
    "accounts": "manage who may log in, and API tokens",
}


def parse(arguments: Sequence[str], columns: int) -> Namespace:
    about = "Tells a team how usable its chatbot is."
    parser = Parser(columns, prog="turnscore", description=about, parents=[server_flags()])
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == arguments[0]:
            module = import_module(f"turnscore.core.cli.commands.{name}")
            if hasattr(module, "run"):
                module.configure(command)
                command.set_defaults(run=module.run)
            else:
                add_subcommands(command, module.__name__)
    return parser.parse_args(arguments)


def server_flags() -> ArgumentParser:
    parser = ArgumentParser(prog="turnscore", add_help=False, allow_abbrev=False)
    parser.add_argument("--server", metavar="URL", help="run the command there, with the token in TURNSCORE_TOKEN")
    parser.add_argument("--allow-http", action="store_true", help="let the token and keys travel unencrypted")
    return parser


def add_subcommands(parser: ArgumentParser, package: str) -> None:
    """Each module of the package is one, with its docstring as the help, `configure` and `run`."""
    actions = parser.add_subparsers(required=True)
    for found in iter_modules(import_module(package).__path__):
        module = import_module(f"{package}.{found.name}")
        name = found.name.removesuffix("_")  # `import` is a keyword, and `list` a builtin
        action = actions.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(action)
        action.set_defaults(run=module.run)
