from argparse import ArgumentParser, Namespace

from turnscore.core import demo
from turnscore.core.analysis.summary import task_summary
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.outcome import await_tasks, describe
from turnscore.core.store.tasks import get_scoring, get_task, list_tasks
from turnscore.core.tasks import control
from turnscore.core.values.i18n import Joined


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    store = console.store
    await_tasks(console, *(task_ids := demo.run(store)))
    tasks = [get_task(store, task_id) for task_id in task_ids]
    summaries = [task_summary(store, task, get_scoring(store, task.scoring_id)) for task in tasks]
    for task in list_tasks(console.store):  # its made-up traffic, which the command's end would interrupt
        if task.demo and (work := control.work_on(console.store, task.id)):
            work.finished.wait()
    console.show(summaries, Joined("\n\n", map(describe, summaries)))
    return 0 if all(summary["status"] == "done" for summary in summaries) else 1
