"""list the test sets"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.store.sets import list_sets

FIELDS = ("name", "description", "size", "single_turn", "multi_turn", "author", "created_at", "updated_at")


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)
    parser.set_defaults(creates_store=False)


def run(options: Namespace, console: Console) -> int:
    found = list_sets(console.store)
    records = [{"set": str(each.id), **{name: getattr(each, name) for name in FIELDS}} for each in found]
    rows = [("ID", "Cases", "Single-turn", "Multi-turn", "Name")]
    rows += [(str(s.id), f"{s.size:,}", f"{s.single_turn:,}", f"{s.multi_turn:,}", s.name) for s in found]
    console.show(records, "\n".join("{:>4} {:>9} {:>12} {:>11}  {}".format(*row) for row in rows))
    return 0
