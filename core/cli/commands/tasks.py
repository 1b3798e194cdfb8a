from argparse import ArgumentParser, Namespace

from turnscore.core.analysis.comparing.gate_results import failed_gates
from turnscore.core.analysis.figures import Figures, figures_by_scoring
from turnscore.core.analysis.formats import STATUS_WORDS, percent, percent_range
from turnscore.core.analysis.summary import revision_record, with_revision
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.outcome import report
from turnscore.core.cli.tables import Table
from turnscore.core.store.tasks import current_scorings, get_scoring, get_task, list_tasks
from turnscore.core.values.i18n import Joined, Message, Text, UserError
from turnscore.core.values.records import Task

FIELDS = ("name", "type", "status", "author", "created_at")


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("task", nargs="?", type=flags.filled, metavar="TASK", help="show this one's figures and gates")
    flags.add_json(parser)
    add_gates(parser)


def run(options: Namespace, console: Console) -> int:
    store = console.store
    if options.task:
        task = get_task(store, options.task)
        gates = report(console, task, get_scoring(store, task.scoring_id), Gates(console, options))
        return 1 if failed_gates(gates) else 0
    if options.min_usable or options.baseline or options.junit:
        raise UserError("Gates need a task: turnscore tasks TASK …")
    tasks = list_tasks(store)
    figures = figures_by_scoring(store, list(current_scorings(store, tasks).values()))
    found = [(task, figures[task.scoring_id]) for task in tasks]
    header = "ID", Message("Created (UTC)"), Message("Status"), Message("Usable"), Message("Name")
    table = Table("{:>4}  {:16}  {:7}  {:>6}  {}", [header, *(_row(*each) for each in found)])
    console.show([_record(*each) for each in found], table)
    return 0


def _record(task: Task, figures: Figures) -> dict[str, object]:
    usable = figures.sessions.usable
    rates = {"usable_rate": usable.value, "missing": figures.missing, "usable_bounds": usable.bounds}
    return {"task": str(task.id), **{name: getattr(task, name) for name in FIELDS}, **revision_record(task), **rates}


def _row(task: Task, figures: Figures) -> list[Text]:
    usable, name = figures.sessions.usable, list[Text]([with_revision(task)])
    if bounds := usable.bounds:
        name.append(
            Message("({n} without a score, so usable could be {range})", n=usable.missing, range=percent_range(bounds))
        )
    created = f"{task.created_at:%Y-%m-%d %H:%M}"
    return [str(task.id), created, STATUS_WORDS[task.status], percent(usable.value), Joined("  ", name)]
