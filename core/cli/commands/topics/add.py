"""add a topic, which the next `find` sorts into"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli.console import Console
from turnscore.core.cli.topics import add_topic_name, show_list
from turnscore.core.logs.intake import find_log
from turnscore.core.topics.editing import add_topic


def configure(parser: ArgumentParser) -> None:
    add_topic_name(parser)
    parser.add_argument("--describe", default="", metavar="TEXT", help="a sentence that tells the model what belongs")


def run(options: Namespace, console: Console) -> int:
    log = find_log(console.store, options.bot)
    add_topic(console.store, log, options.topic, options.describe)
    show_list(console, log)
    return 0
