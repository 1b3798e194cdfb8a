"""rank the topics by the unusable conversations that they cost"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.cli.topics import add_set, set_id_of, show_topics


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, where=False)
    add_set(parser)
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    show_topics(console, *selection_of(console, options), set_id_of(console, options))
    return 0
