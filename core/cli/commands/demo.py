from argparse import ArgumentParser, Namespace

from core import demo
from core.cli import flags
from core.cli.console import Console
from core.cli.outcome import await_tasks, describe


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    summaries = await_tasks(console, *demo.run(console.store))
    console.show(summaries, "\n\n".join(map(describe, summaries)))
    return 0 if all(summary["status"] == "done" for summary in summaries) else 1
