"""Whether a forecast lets a release through."""

from turnscore.core.analysis.comparing.baseline import Baseline
from turnscore.core.analysis.comparing.gate_results import GateResult
from turnscore.core.analysis.comparing.gates import check_gates, missing_gate
from turnscore.core.analysis.figures import figures_of
from turnscore.core.analysis.statistics.intervals import Conclusion
from turnscore.core.forecasts.result import ForecastResult
from turnscore.core.store.database import Store
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import Joined, Message


class ForecastGate(GateResult, frozen=True):
    verdict: Conclusion

    @property
    def why_failed(self) -> Message:
        if self.verdict == "worse":
            return Message("The forecast is that this version is worse.")
        return Message("Too many scores are missing for a forecast.")


def forecast_gates(
    store: Store, result: ForecastResult, wanted: Gates, baseline: Baseline | None = None
) -> dict[str, GateResult]:
    """Those of a run, on the candidate, and `forecast`. The scores that side A lacks count as missing too."""
    change = result.change
    missing = missing_gate(sum(figures_of(store, side.scoring).missing for side in result.sides), wanted.max_missing)
    passed = result.finished and missing.passed and bool(change.rates) and not change.needs_attention
    said = Joined("\n", [change.headline, *result.summary, *result.warnings])
    own = {"max_missing": missing, "forecast": ForecastGate(passed, said, change.verdict)}
    return check_gates(store, result.b.scoring, wanted, baseline) | own
