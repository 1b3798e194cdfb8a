from argparse import Action, ArgumentParser, Namespace
from typing import Literal

from turnscore.core.analysis.export import Format, export_results
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.reports.task import task_report
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.values.i18n import LANGUAGES, language_of_locale

FORMATS: tuple[Format | Literal["html"], ...] = ("jsonl", "xlsx", "csv", "html")


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("task", metavar="TASK", help="its ID or name")
    flags.add_output(parser, ".xlsx, .csv, .jsonl or .html (JSON Lines on standard output)")
    add_language(parser, "of a report, or of a table's titles")


class _AsksLanguage(Action):
    """Given outright, it also goes before the locale in what the command says."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: object, flag: str | None = None) -> None:
        namespace.language = namespace.asked_language = values


def add_language(parser: ArgumentParser, meaning: str) -> None:
    def spelt(typed: str) -> str:
        return language_of_locale(typed) if typed.lower().startswith(("en", "zh")) else typed

    parser.add_argument(
        "--language", action=_AsksLanguage, type=spelt, choices=LANGUAGES, default="en", help=f"{meaning} (en)"
    )


def run(options: Namespace, console: Console) -> int:
    format = flags.format_of(options.output, FORMATS)
    store = console.store
    task = get_task(store, options.task)
    scoring = get_scoring(store, task.scoring_id)
    if format == "html":
        console.write(options.output, [task_report(store, task, scoring, options.language)])
    else:
        console.write(options.output, export_results(store, scoring, format, options.language))
    return 0
