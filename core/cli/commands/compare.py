from argparse import ArgumentParser, Namespace
from typing import Any

from turnscore.core.actions.comparing import TaskComparison
from turnscore.core.analysis.comparing.changed_cases import changed_lines
from turnscore.core.analysis.comparing.paired_change import NOT_COMPARABLE, evidence, paired_change, remarks
from turnscore.core.analysis.comparing.sides import Side
from turnscore.core.analysis.formats import percent, percent_range
from turnscore.core.analysis.summary import with_revision
from turnscore.core.cli import flags
from turnscore.core.cli.commands.export import add_language
from turnscore.core.cli.console import Console
from turnscore.core.reports.comparison import comparison_report
from turnscore.core.reports.markdown import change_markdown
from turnscore.core.store.tasks import get_task
from turnscore.core.values.i18n import Joined, Message


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    parser.add_argument("a", metavar="TASK_A", help="the baseline's ID or name")
    parser.add_argument("b", metavar="TASK_B", help="differences are B minus A")
    flags.add_output(parser, "also write a report, as .html, or as .md for a pull request")
    parser.add_argument("--markdown", action="store_true", help="print the Markdown; with --json, add it as a key")
    add_language(parser, "of the verdict and the report")
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    format, store, language = flags.format_of(options.output, ("html", "md")), console.store, options.language
    compared = TaskComparison(store, [get_task(store, options.a), get_task(store, options.b)])
    comparison, result, cases = compared.by_letter["B"], compared.record(language), compared.changed_cases
    if not result["comparable"]:
        console.warn(Message("warning: {what}", what=NOT_COMPARABLE))
    change = paired_change(comparison)
    sides = [_describe(side, result[side.letter.lower()]) for side in compared.sides]
    cautions = [] if result["comparable"] else [NOT_COMPARABLE]
    details = [*evidence(comparison, change), *cautions, *change.warnings, *remarks(comparison, change)]
    markdown = change_markdown(change, [each.text(language) for each in sides + details], cases, language)
    if options.output:
        report = markdown.encode() if format == "md" else comparison_report(store, compared.sides, language)
        console.write(options.output, [report])
    verdict = change.headline, *(each for each, _ in change.under_headline)
    text = Joined("\n", [*sides, "", *verdict, *details, *changed_lines(cases, console.language)])
    if options.markdown:
        result["markdown"] = markdown
    console.show(result, markdown if options.markdown and not options.json else text)
    return 0


def _describe(side: Side, about: dict[str, Any]) -> Message:
    parts = [
        Message(
            "{letter}  Task {task}: {name} (rule: {rule}; judge: {judge}): {rate} usable",
            letter=side.letter,
            task=side.task.id,
            name=with_revision(side.task),
            rule=about["rule"],
            judge=about["judge"],
            rate=percent(about["usable_rate"]),
        )
    ]
    if bounds := about["usable_bounds"]:
        parts.append(
            Message(" ({n} without a score, so it could be {range})", n=about["missing"], range=percent_range(bounds))
        )
    if about["verified"]:
        parts.append(Message(", {rate} with verifications", rate=percent(about["verified_usable_rate"])))
    return Joined("", parts)
