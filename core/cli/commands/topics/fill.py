"""add real conversations to a test set, for the topics that it lacks"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.cli.tables import Table
from turnscore.core.topics.coverage import fill_gaps
from turnscore.core.topics.ranking import NO_TOPIC
from turnscore.core.values.i18n import Message


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, where=False)
    parser.add_argument("--set", required=True, type=flags.filled, help="its name; it is made if there is none")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    log, days = selection_of(console, options)
    set_id, added = fill_gaps(console.store, log, options.set, days)
    lines = Table("{:>6}  {}", [(f"{count:,}", topic or NO_TOPIC) for topic, count in added.most_common()])
    record = {"set": str(set_id), "added": [{"topic": topic, "cases": count} for topic, count in added.most_common()]}
    console.show(record, Message("Cases added: {n:,}", n=added.total()), lines)
    return 0
