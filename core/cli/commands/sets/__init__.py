"""`turnscore sets`. Each module here is a subcommand, with its docstring as the help, `configure` and `run`."""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pkgutil import iter_modules

from core.cli.console import Console


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        name = found.name.removesuffix("_")  # `import` is a keyword, and `list` a builtin
        action = actions.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(action)
        action.set_defaults(run_action=module.run)


def run(options: Namespace, console: Console) -> int:
    return int(options.run_action(options, console))
