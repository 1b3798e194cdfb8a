"""The flags that make a finished command exit 1."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from turnscore.core.analysis.comparing.baseline import (
    MOST_MEGABYTES,
    Baseline,
    FileBaseline,
    TaskBaseline,
    previous_run,
)
from turnscore.core.analysis.comparing.gate_results import GateResult, UsableGate
from turnscore.core.analysis.comparing.gates import check_gates, finished_gate, parse_rate
from turnscore.core.cli.console import Console
from turnscore.core.cli.flags import count, format_of
from turnscore.core.cli.parsing import ReadsFile, WritesFile
from turnscore.core.store.sessions import Session, iter_sessions
from turnscore.core.store.tasks import get_task
from turnscore.core.values import gates
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.records import RuleVersion, Scoring, Version

if TYPE_CHECKING:
    from turnscore.core.forecasts.result import ForecastResult

LAST = "last"


def add_gates(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("gates for CI")
    group.add_argument("--min-usable", metavar="RATE", help="exit 1 below this usable rate of sessions: 0.9 or 90%%")
    group.add_argument(
        "--baseline",
        action=ReadsFile,
        metavar="TASK",
        help="exit 1 if worse beyond chance than this task, this exported .jsonl, or the last run (last)",
    )
    group.add_argument(
        "--max-missing", type=count, default=0, metavar="N", help="exit 1 with more failed or unscored sessions (0)"
    )
    group.add_argument(
        "--max-failed-checks", type=count, default=0, metavar="N", help="exit 1 with more failed checks (0)"
    )
    group.add_argument("--junit", action=WritesFile, metavar="FILE", help="write the gates and sessions as JUnit XML")


class Gates:
    """Made before anything is stored, so that bad usage costs nothing."""

    def __init__(
        self, console: Console, options: Namespace, usable: Callable[[float], UsableGate] | None = None
    ) -> None:
        self._console, self._options, self._usable = console, options, usable
        min_usable = None if options.min_usable is None else parse_rate(options.min_usable)
        self._wanted = gates.Gates(min_usable, options.max_missing, options.max_failed_checks)
        self._baseline = None if options.baseline in (None, LAST) else _baseline(console, options.baseline)
        if options.junit is not None:
            format_of(options.junit, ("xml",))
            # This proves the path, and a run that is killed leaves no earlier, passing report behind.
            self._write_junit({"finished": finished_gate("unfinished")}, ())

    def check_method(self, rule: RuleVersion, judge: Version) -> None:
        """Refuses a run that the baseline gate would fail whatever its result, before it is paid for."""
        if self._baseline and (mismatch := self._baseline.mismatch(rule, judge)):
            raise mismatch

    def check(self, scoring: Scoring) -> dict[str, GateResult]:
        store = self._console.store
        results = check_gates(store, scoring, self._wanted, self._baseline_for(scoring), self._usable)
        self._write_junit(results, iter_sessions(store, scoring))
        return results

    def check_forecast(self, result: "ForecastResult") -> dict[str, GateResult]:
        """JUnit leaves out the conversations that were unusable before too, so that it shows what broke."""
        from turnscore.core.forecasts.gates import forecast_gates

        store, scoring = self._console.store, result.b.scoring
        results = forecast_gates(store, result, self._wanted, self._baseline_for(scoring))
        as_before = {pair.b.number for pair in result.comparison.pairs if pair.a.score == pair.b.score == 0}
        self._write_junit(results, (each for each in iter_sessions(store, scoring) if each.number not in as_before))
        return results

    def _baseline_for(self, scoring: Scoring) -> Baseline | None:
        if self._options.baseline != LAST:
            return self._baseline
        store = self._console.store
        if last := previous_run(store, get_task(store, scoring.task_id)):
            return TaskBaseline(store, last)
        self._console.warn(Message("warning: this bot has no earlier run on this set, so there is no baseline yet."))
        return None

    def _write_junit(self, results: dict[str, GateResult], sessions: Iterable[Session]) -> None:
        if self._options.junit is None:
            return
        from turnscore.core.analysis.comparing.junit import junit_report

        self._console.write(self._options.junit, [junit_report(results, sessions)])


def _baseline(console: Console, reference: str) -> Baseline:
    if console.is_file(reference):
        return FileBaseline(*console.read(reference, MOST_MEGABYTES * 2**20))
    store = console.store
    try:
        task = get_task(store, reference)
    except UserError:
        raise UserError("The baseline “{name}” is neither a file nor a task.", name=reference) from None
    return TaskBaseline(store, task)
