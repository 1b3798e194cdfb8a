"""Following a task to its end and reporting it."""

from collections.abc import Iterator, Mapping
from typing import Any

from turnscore.core.analysis.comparing.changed_cases import changed_lines
from turnscore.core.analysis.comparing.gate_results import BaselineGate, GateResult, failed_gates, gates_record
from turnscore.core.analysis.formats import STATUS_WORDS, decimal, money, percent, percent_range, percent_within
from turnscore.core.analysis.summary import task_summary, with_revision
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates
from turnscore.core.cli.tables import Table
from turnscore.core.judging.checks import CheckName
from turnscore.core.store.tallies import failure_counts
from turnscore.core.store.tasks import get_task, scoring_to_resume
from turnscore.core.tasks import control
from turnscore.core.values.failures import Party
from turnscore.core.values.i18n import Joined, Message, Text
from turnscore.core.values.records import Scoring, Task

PAYERS = {"bot": Message("bot"), "judge": Message("judge"), "simulator": Message("simulator")}


def await_tasks(console: Console, *task_ids: int) -> None:
    """Ctrl-C stops the tasks and keeps what they have."""
    store = console.store
    works = {task_id: work for task_id in task_ids if (work := control.work_on(store, task_id))}
    try:
        for task_id, work in works.items():
            console.follow(work, Message("Task {id}", id=task_id))
    except KeyboardInterrupt:
        for task_id in works:
            control.stop(store, task_id)
        console.note(Message("Stopping…"))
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
    failures = failure_counts(console.store, scoring) if summary["failures"] else []
    examples = (Joined(" × ", [f"  {count}", example.message]) for example, count in failures)
    console.show(summary | gates_record(results), describe(summary | {"name": with_revision(task)}), *examples)
    if scoring.failure and scoring.id == task.scoring_id:
        console.warn(Message("the task stopped. {cause}", cause=scoring.failure.message))
    if missing := summary["failed"] + summary["unscored"] + summary["waiting"]:
        console.note(
            Message(
                "{n} of {total} {total:session|sessions} {n:has|have} no score. To retry: turnscore resume {task}",
                n=missing,
                total=summary["total"],
                task=task.id,
            )
        )
    for name, gate in results.items():
        if not gate.passed:
            console.note(Message("Gate {name} FAILED. {why}", name=name, why=gate.message))
        elif name not in ("finished", "max_missing"):
            console.note(Message("Gate {name} passed. {why}", name=name, why=gate.message))
    if isinstance(baseline := results.get("baseline"), BaselineGate) and baseline.changed_cases:
        cases = changed_lines(baseline.changed_cases, console.language)
        console.note(Joined("\n", [Message("A is the baseline, and B this run."), *cases]))
    return results


def describe(summary: dict[str, Any]) -> Message:
    status = STATUS_WORDS[summary["status"]]
    lines = [
        Message("Task {task}: {name} ({status})", task=summary["task"], name=summary["name"], status=status),
        Message("Rule: {rule}   Judge: {judge}", rule=summary["rule"], judge=summary["judge"]),
        _rates(summary),
        Message(
            "Test success {tested}, scoring success {scored}; {failed} failed, {unscored} unscored",
            tested=percent(summary["test_success_rate"]),
            scored=percent(summary["scoring_success_rate"]),
            failed=summary["failed"],
            unscored=summary["unscored"],
        ),
    ]
    return Joined("\n", [*lines, *_remarks(summary)])


def costs_in_words(costs: Mapping[Party, float | None]) -> Message:
    amounts = {party: Message("unknown") if cost is None else money(cost) for party, cost in costs.items()}
    return Joined(", ", (Joined(" ", [PAYERS[party], amount]) for party, amount in amounts.items()))


def _rates(summary: dict[str, Any]) -> Table:
    rows: list[list[Text]] = [
        ["", Message("scored"), Message("usable (95% interval)"), Message("high-usable"), Message("mean")]
    ]
    for name, row in (Message("Sessions"), summary["sessions"]), (Message("Replies"), summary["replies"]):
        rates = (percent_within(row[f"{each}_rate"], row[f"{each}_interval"]) for each in ("usable", "high_usable"))
        rows.append([name, str(row["scored"]), *rates, decimal(row["mean"])])
    return Table("{:10}{:>8}{:>25}{:>25}{:>7}", rows)


def _remarks(summary: dict[str, Any]) -> Iterator[Text]:
    if bounds := summary["sessions"]["usable_bounds"]:
        yield Message("With the missing scores, the usable rate could be {range}", range=percent_range(bounds))
    for each in summary["checks"]:
        name = CheckName(each.check)
        yield Message(
            "Check “{check}”: {passed} passed, {failed} failed", check=name, passed=each.passed, failed=each.failed
        )
    if any((causes := summary["causes"]).values()):
        yield Message(
            "Low replies: {missed} not retrieved, {wrong} retrieved but answered wrongly",
            missed=causes["not_retrieved"],
            wrong=causes["answered_wrongly"],
        )
    if len(summary["pass_k"]) > 1:
        yield ", ".join(f"pass^{k} {percent(rate)}" for k, rate in enumerate(summary["pass_k"], 1))
    if costs := {party: cost for party, cost in summary["cost"].items() if cost is not None}:
        yield Message("Cost: {costs}", costs=costs_in_words(costs))
    if reused := summary["reused"]:
        yield Message(
            "{n} {n:verdict was|verdicts were} reused from {n:an identical conversation|identical conversations}",
            n=reused,
        )
