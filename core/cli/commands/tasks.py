from argparse import ArgumentParser, Namespace

from turnscore.core.analysis.figures import Figures, figures_by_scoring
from turnscore.core.analysis.formats import percent, percent_range
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.store.tasks import current_scorings, list_tasks
from turnscore.core.values.records import Task

FIELDS = ("name", "type", "status", "author", "created_at")


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    store = console.store
    tasks = list_tasks(store)
    figures = figures_by_scoring(store, list(current_scorings(store, tasks).values()))
    found = [(task, figures[task.scoring_id]) for task in tasks]
    rows = [("ID", "Created (UTC)", "Status", "Usable", "Name"), *(_row(*each) for each in found)]
    text = "\n".join("{:>4}  {:16}  {:7}  {:>6}  {}".format(*row) for row in rows)
    console.show([_record(*each) for each in found], text)
    return 0


def _record(task: Task, figures: Figures) -> dict[str, object]:
    usable = figures.sessions.usable
    rates = {"usable_rate": usable.value, "missing": figures.missing, "usable_bounds": usable.bounds}
    return {"task": str(task.id), **{name: getattr(task, name) for name in FIELDS}, **rates}


def _row(task: Task, figures: Figures) -> tuple[str, str, str, str, str]:
    usable, name = figures.sessions.usable, task.name
    if usable.bounds:
        name += f"  ({usable.missing} without a score, so usable could be {percent_range(usable.bounds)})"
    return str(task.id), f"{task.created_at:%Y-%m-%d %H:%M}", task.status, percent(usable.value), name
