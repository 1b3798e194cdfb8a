"""Following a forecast to its end and reporting it."""

from typing import Literal

from turnscore.core.analysis.comparing.changed_cases import changed_lines
from turnscore.core.analysis.comparing.gate_results import failed_gates, gates_record
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates
from turnscore.core.cli.outcome import await_tasks
from turnscore.core.forecasts.releases import full_record
from turnscore.core.forecasts.report import details, forecast_markdown, forecast_report
from turnscore.core.forecasts.result import result_of
from turnscore.core.values.i18n import Language, Message


def finish_forecast(
    console: Console,
    task_id: int,
    gates: Gates,
    language: Language = "en",
    output: str | None = None,
    markdown: Literal["alone", "in_json"] | None = None,
) -> int:
    await_tasks(console, task_id)
    store = console.store
    result = result_of(store, task_id)
    task, scoring, results = result.b.task, result.b.scoring, gates.check_forecast(result)
    record, written = full_record(store, result, language) | gates_record(results), forecast_markdown(result, language)
    if output:
        is_markdown = output.lower().endswith(".md")
        console.write(output, [written.encode() if is_markdown else forecast_report(store, result, language)])
    said = [Message("Task {task}: {name}", task=task.id, name=task.name), result.change.headline, *details(result)]
    broken = changed_lines([case for case in result.changed_cases if case.b.score == 0], console.language)
    lines = [written] if markdown == "alone" else [*said, *broken]
    console.show(record | {"markdown": written} if markdown else record, *lines)
    if scoring.failure:
        console.warn(Message("the task stopped. {cause}", cause=scoring.failure.message))
    for name in failed_gates(results):
        why = results[name].why_failed if name == "forecast" else results[name].message  # which was printed above
        console.note(Message("Gate {name} FAILED. {why}", name=name, why=why))
    if result.comparison.missing:
        console.note(Message("To retry what has no score: turnscore resume {task}", task=task.id))
    elif result.change.verdict == "unclear" and result.can_be_extended:
        console.remark(Message("For a narrower answer: turnscore forecast --extend {task}", task=task.id))
    if failed_gates(results) and scoring.status != "stopped":
        console.alert_on(task, scoring, results)
    return 1 if failed_gates(results) else 0
