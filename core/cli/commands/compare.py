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
        console.note(f"turnscore: warning: {NOT_COMPARABLE.text(language)}")
    change = paired_change(comparison)
    sides = [_describe(side, result[side.letter.lower()]) for side in compared.sides]
    details = [each.text(language) for each in evidence(comparison, change)] + result["warnings"]
    details += [each.text(language) for each in remarks(comparison, change)]
    markdown = change_markdown(change, sides + details, cases, language)
    if options.output:
        report = markdown.encode() if format == "md" else comparison_report(store, compared.sides, language)
        console.write(options.output, [report])
    verdict = [each.text(language) for each in (change.headline, *(each for each, _ in change.under_headline))]
    text = "\n".join([*sides, "", *verdict, *details, *changed_lines(cases, language)])
    if options.markdown:
        result["markdown"] = markdown
    console.show(result, markdown if options.markdown and not options.json else text)
    return 0


def _describe(side: Side, about: dict[str, Any]) -> str:
    names = f"Task {side.task.id}: {with_revision(side.task)} (rule: {about['rule']}; judge: {about['judge']})"
    line = f"{side.letter}  {names}: {percent(about['usable_rate'])} usable"
    if about["usable_bounds"]:
        line += f" ({about['missing']} without a score, so it could be {percent_range(about['usable_bounds'])})"
    return line + (f", {percent(about['verified_usable_rate'])} with verifications" if about["verified"] else "")
