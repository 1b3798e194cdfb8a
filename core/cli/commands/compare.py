from argparse import ArgumentParser, Namespace
from typing import Any

from turnscore.core.actions.comparing import TaskComparison
from turnscore.core.analysis.comparing.paired_change import NOT_COMPARABLE, evidence, paired_change, remarks
from turnscore.core.analysis.comparing.sides import Side
from turnscore.core.analysis.formats import percent, percent_range
from turnscore.core.cli import flags
from turnscore.core.cli.commands.export import add_language
from turnscore.core.cli.console import Console
from turnscore.core.reports.comparison import comparison_report
from turnscore.core.store.tasks import get_task


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("a", metavar="TASK_A", help="the baseline's ID or name")
    parser.add_argument("b", metavar="TASK_B", help="differences are B minus A")
    flags.add_output(parser, "also write a report, as .html")
    add_language(parser, "of the verdict and the report")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    flags.format_of(options.output, ("html",))
    store = console.store
    compared = TaskComparison(store, [get_task(store, options.a), get_task(store, options.b)])
    a, b = sides = compared.sides
    language = options.language
    if options.output:
        console.write(options.output, [comparison_report(store, sides, language)])
    comparison, result = compared.by_letter["B"], compared.record(language)
    if not result["comparable"]:
        console.note(f"turnscore: warning: {NOT_COMPARABLE.text(language)}")
    change = paired_change(comparison)
    verdict = change.headline, *(each for each, _ in change.under_headline), *evidence(comparison, change)
    lines = [
        _describe(a, result["a"]),
        _describe(b, result["b"]),
        "",
        *(each.text(language) for each in verdict),
        *result["warnings"],
        *(each.text(language) for each in remarks(comparison, change)),
    ]
    console.show(result, "\n".join(lines))
    return 0


def _describe(side: Side, about: dict[str, Any]) -> str:
    names = "Task {task}: {name} (rule: {rule}; judge: {judge})".format_map(about)
    line = f"{side.letter}  {names}: {percent(about['usable_rate'])} usable"
    if about["usable_bounds"]:
        line += f" ({about['missing']} without a score, so it could be {percent_range(about['usable_bounds'])})"
    return line + (f", {percent(about['verified_usable_rate'])} with verifications" if about["verified"] else "")
