"""rename, describe, merge or delete a topic, or give it conversations"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.topics import add_topic_name, show_list
from turnscore.core.logs.intake import find_log
from turnscore.core.topics import editing


def configure(parser: ArgumentParser) -> None:
    add_topic_name(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--rename", metavar="NAME")
    what.add_argument("--describe", metavar="TEXT", help="a sentence that tells the model what belongs")
    what.add_argument("--merge-into", type=flags.filled, metavar="TOPIC")
    what.add_argument("--delete", action="store_true", help="its conversations wait to be sorted again")
    what.add_argument("--conversation", action="append", metavar="ID", help="one that belongs; it can be repeated")


def run(options: Namespace, console: Console) -> int:
    store, topic = console.store, options.topic
    log = find_log(store, options.bot)
    if options.merge_into:
        editing.merge_topic(store, log, topic, options.merge_into)
    elif options.delete:
        editing.delete_topic(store, log, topic)
    elif options.conversation:
        editing.correct(store, log, editing.keys_of(store, log, options.conversation), topic)
    else:
        editing.change_topic(store, log, topic, options.rename, options.describe)
    show_list(console, log)
    return 0
