"""Sorting a bot's conversations and cases into topics."""

from turnscore.core.background.work import Work
from turnscore.core.endpoints.keys import Keys
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import log_scorings
from turnscore.core.tasks.choosing import JudgeChoice, chosen_judge
from turnscore.core.topics import finding
from turnscore.core.topics.finding import SortingEstimate
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Version


def usual_model(store: Store, log: Log) -> Version:
    """The one that sorted the log last, or else the last that scored it, or else the default judge."""
    latest, _ = finding.latest_run(store, log)
    used = [*([latest.model] if latest else []), *(scoring.judge for scoring in log_scorings(store, log))]
    return next((each for each in used if each.is_model), default_judge(store))


def find_topics(
    store: Store,
    log: Log,
    days: Selection = Selection(),
    set_id: int | None = None,
    judge: JudgeChoice = JudgeChoice(),
    sample: int | None = None,
    budget: int | None = None,
    keys: Keys = Keys(),
    start: bool = True,
) -> tuple[SortingEstimate, Work | None]:
    """Names what is new and sorts the rest, in the background. There is no work where nothing is left to sort."""
    plan = finding.plan_sorting(store, log, days, sample, set_id)
    with store.write():
        model = chosen_judge(store, judge, usual_model(store, log))
        planned = finding.estimate(store, log, plan, model, budget)
        return planned, finding.start(store, log, planned, model, keys.judge) if start else None


def keep_topics_up(store: Store, log: Log, days: Selection, sample: int | None, judge: Version, keys: Keys) -> None:
    """Beside a scoring of these days, by its judge if that is a model."""
    model, key = (judge, keys.judge) if judge.is_model else (usual_model(store, log), "")
    if log.keeps_topics and model.is_model:
        planned = finding.estimate(store, log, finding.plan_sorting(store, log, days, sample), model)
        finding.start(store, log, planned, model, key)
