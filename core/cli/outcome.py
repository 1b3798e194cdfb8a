"""Following a task to its end and reporting it."""

from typing import Any

from turnscore.core.analysis.comparing.changed_cases import changed_lines
from turnscore.core.analysis.comparing.gate_results import BaselineGate, GateResult, failed_gates, gates_record
from turnscore.core.analysis.formats import decimal, money, percent, percent_range, percent_within
from turnscore.core.analysis.summary import task_summary, with_revision
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates
from turnscore.core.store.tasks import get_task, scoring_to_resume
from turnscore.core.tasks import control
from turnscore.core.values.i18n import PluralFormatter
from turnscore.core.values.records import Scoring, Task


def await_tasks(console: Console, *task_ids: int) -> None:
    """Ctrl-C stops the tasks and keeps what they have."""
    store = console.store
    works = {task_id: work for task_id in task_ids if (work := control.work_on(store, task_id))}
    try:
        for task_id, work in works.items():
            console.follow(work, f"Task {task_id}")
    except KeyboardInterrupt:
        for task_id in works:
            control.stop(store, task_id)
        console.note("Stopping…")
        for work in works.values():
            work.finished.wait()


def finish(console: Console, task_id: int, gates: Gates) -> int:
    await_tasks(console, task_id)
    task = get_task(console.store, task_id)
    scoring = scoring_to_resume(console.store, task)
    results = report(console, task, scoring, gates)
    if failed_gates(results) and scoring.status != "stopped":
        console.alert_on(task, scoring, results)
    return 1 if failed_gates(results) else 0


def report(console: Console, task: Task, scoring: Scoring, gates: Gates) -> dict[str, GateResult]:
    summary, results = task_summary(console.store, task, scoring), gates.check(scoring)
    console.show(summary | gates_record(results), describe(summary | {"name": with_revision(task)}))
    if summary["error"] and scoring.id == task.scoring_id:
        console.note(f"turnscore: the task stopped. {summary['error']}")
    if missing := summary["failed"] + summary["unscored"] + summary["waiting"]:
        note = "{n} of {total} {total:session|sessions} {n:has|have} no score. To retry: turnscore resume {task}"
        console.note(PluralFormatter().format(note, n=missing, total=summary["total"], task=task.id))
    for name, gate in results.items():
        if not gate.passed or name not in ("finished", "max_missing"):
            console.note(f"Gate {name} {'passed' if gate.passed else 'FAILED'}. {gate.message}")
    if isinstance(baseline := results.get("baseline"), BaselineGate) and baseline.changed_cases:
        console.note("\n".join(["A is the baseline, and B this run.", *changed_lines(baseline.changed_cases)]))
    return results


def describe(summary: dict[str, Any]) -> str:
    lines = [
        "Task {task}: {name} ({status})\nRule: {rule}   Judge: {judge}".format_map(summary),
        f"{'':10}{'scored':>8}{'usable (95% interval)':>25}{'high-usable':>25}{'mean':>7}",
    ]
    for unit in ("sessions", "replies"):
        row = summary[unit]
        rates = "".join(
            f"{percent_within(row[f'{each}_rate'], row[f'{each}_interval']):>25}" for each in ("usable", "high_usable")
        )
        lines.append(f"{unit.title():10}{row['scored']:>8}{rates}{decimal(row['mean']):>7}")
    lines.append(
        f"Test success {percent(summary['test_success_rate'])}, scoring success "
        f"{percent(summary['scoring_success_rate'])}; {summary['failed']} failed, {summary['unscored']} unscored"
    )
    if bounds := summary["sessions"]["usable_bounds"]:
        lines.append(f"With the missing scores, the usable rate could be {percent_range(bounds)}")
    lines += [f"Check “{each.check}”: {each.passed} passed, {each.failed} failed" for each in summary["checks"]]
    if any(summary["causes"].values()):
        causes = "Low replies: {not_retrieved} not retrieved, {answered_wrongly} retrieved but answered wrongly"
        lines.append(causes.format_map(summary["causes"]))
    if len(summary["pass_k"]) > 1:
        lines.append(", ".join(f"pass^{k} {percent(rate)}" for k, rate in enumerate(summary["pass_k"], 1)))
    if costs := [f"{party} {money(cost)}" for party, cost in summary["cost"].items() if cost is not None]:
        lines.append(f"Cost: {', '.join(costs)}")
    if summary["reused"]:
        reused = "{n} {n:verdict was|verdicts were} reused from {n:an identical conversation|identical conversations}"
        lines.append(PluralFormatter().format(reused, n=summary["reused"]))
    return "\n".join(lines + [f"  {each['sessions']} × {each['example']}" for each in summary["failures"]])
