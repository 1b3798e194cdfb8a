from argparse import ArgumentParser, Namespace

from turnscore.core import demo
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.outcome import await_tasks, describe
from turnscore.core.store.tasks import list_tasks
from turnscore.core.tasks import control


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    summaries = await_tasks(console, *demo.run(console.store))
    for task in list_tasks(console.store):  # its made-up traffic, which the command's end would interrupt
        if task.demo and (work := control.work_on(console.store, task.id)):
            work.finished.wait()
    console.show(summaries, "\n\n".join(map(describe, summaries)))
    return 0 if all(summary["status"] == "done" for summary in summaries) else 1
