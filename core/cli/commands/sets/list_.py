"""list the test sets"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.tables import Table
from turnscore.core.store.sets import list_sets
from turnscore.core.values.i18n import Message

FIELDS = ("name", "description", "size", "single_turn", "multi_turn", "author", "created_at", "updated_at")


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)
    parser.set_defaults(creates_store=False)


def run(options: Namespace, console: Console) -> int:
    found = list_sets(console.store)
    records = [{"set": str(each.id), **{name: getattr(each, name) for name in FIELDS}} for each in found]
    header = "ID", Message("Cases"), Message("Single-turn"), Message("Multi-turn"), Message("Name")
    rows = [(str(s.id), f"{s.size:,}", f"{s.single_turn:,}", f"{s.multi_turn:,}", s.name) for s in found]
    console.show(records, Table("{:>4} {:>9} {:>12} {:>11}  {}", [header, *rows]))
    return 0
