"""Forecasting a release on a log's traffic, extending the forecast, and keeping what it broke as tests."""

from datetime import date

from msgspec.structs import replace

from turnscore.core.actions.references import reference_to, version_of
from turnscore.core.actions.specs import plan_of, spec_of
from turnscore.core.endpoints.keys import Keys
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.forecasts.planning import Draft
from turnscore.core.forecasts.releases import mark_released, releases_of, same_version
from turnscore.core.forecasts.result import ForecastResult, result_of
from turnscore.core.logs.intake import find_log, log_of
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import versions_of
from turnscore.core.store.log_scores import log_scorings
from turnscore.core.store.logs import as_logged
from turnscore.core.store.planning import count_sessions
from turnscore.core.tasks import control
from turnscore.core.tasks.planning import with_saved_limit
from turnscore.core.testsets.appending import Addition, cases_from, keep_sessions
from turnscore.core.values.cases import Case
from turnscore.core.values.forecasts import DEFAULT_SAMPLE, MOST_SAMPLE, Forecast, Release
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.plans import Limits, Plan
from turnscore.core.values.records import Task, Version
from turnscore.core.values.specs import Spec, pinned

EXTENDED_BY = 3  # a second look asks for more, so doubling the sample would hardly help


def draft_of(store: Store, spec: Spec, days: Selection = Selection()) -> Draft:
    """It stores nothing, and tells what the forecast would take."""
    if spec.log_id is None or spec.bot is None:
        raise UserError("A forecast needs a log, and the bot to try on it.")
    log = log_of(store, spec.log_id)
    plan = plan_of(store, replace(spec, judge=spec.judge or reference_to(store, usual_judge(store, log))))
    against = version_of(store, "bot", spec.against) if spec.against else None
    size = DEFAULT_SAMPLE if spec.sample is None else spec.sample
    return Draft(store, log, replace(days, labels=as_logged(store, log, spec.where)), size, plan, against)


def checked_plan(store: Store, spec: Spec) -> Plan:
    """Refuses what could not start today."""
    draft = draft_of(store, spec)
    draft.check_confirmed(spec.test_system)
    return draft.plan


def spec_of_forecast(store: Store, task: Task) -> Spec:
    """What makes it again on later traffic, with the candidate's latest version."""
    result = result_of(store, task.id)
    against, made = result.a.task.bot, result.forecast
    return replace(
        spec_of(store, result.b.task),
        log_id=made.bot_id,
        sample=count_sessions(store, made.task_id),
        where=made.selection.labels,
        against=pinned(against) if against else None,
    )


def usual_judge(store: Store, log: Log) -> Version:
    """The one that scored the log last, so that its verdicts serve again."""
    for judge in (scoring.judge for scoring in log_scorings(store, log)[:1]):
        if not judge.is_model or versions_of(store, judge.endpoint_id):
            return with_saved_limit(store, judge)
    return default_judge(store)


def present_version(store: Store, log: Log, candidate: Version) -> Version | None:
    """Of the log's own bot: the last that was released, or else the last before the candidate."""
    own = [each for each in versions_of(store, log.bot_id) if each != candidate]
    released = (
        version
        for each in reversed(releases_of(store, log))
        for version in own
        if same_version(each.version, f"v{version.number}")
    )
    earlier = (each for each in own if candidate.endpoint_id != log.bot_id or each.number < candidate.number)
    return next(released, None) or next(earlier, None)


def forecast(store: Store, spec: Spec, days: Selection = Selection()) -> int:
    """Starts it in the background, and returns its ID."""
    with store.write():
        return start(store, draft_of(store, spec, days), spec)


def start(store: Store, draft: Draft, spec: Spec, keys: Keys = Keys(), cluster: str | None = None) -> int:
    """For a caller that has drafted it, to say what it will take."""
    with store.write():
        task_id = draft.save(spec.version, spec.test_system)
        control.start(store, task_id, keys, cluster=cluster)
        return task_id


def extended_size(store: Store, of: Forecast) -> int:
    return min(MOST_SAMPLE, EXTENDED_BY * count_sessions(store, of.task_id))


def extension_of(store: Store, result: ForecastResult, sample: int | None = None) -> Draft:
    """`sample` is the new total."""
    old, (a, b) = result.forecast, result.sides
    if old.extended:
        raise UserError("A forecast can be extended only once, or luck would give it a verdict in the end.")
    if not result.finished:
        raise UserError("Let the forecast finish first.")
    size = extended_size(store, old) if sample is None else sample
    plan = Plan(name="", type="replay", bot=b.task.bot, rule=b.scoring.rule, judge=b.scoring.judge)
    return Draft(store, log_of(store, old.bot_id), old.selection, size, plan, a.task.bot, extending=old)


def extend(
    store: Store,
    task_id: int,
    sample: int | None = None,
    test_system: bool = False,
    keys: Keys = Keys(),
    limits: Limits | None = None,
    cluster: str | None = None,
) -> None:
    """Only the added conversations are played and scored."""
    with store.write():
        extension_of(store, result_of(store, task_id), sample).save(test_system=test_system)
        control.start(store, task_id, keys, limits, cluster)


def release(store: Store, log_name: str | None, task: int | str | None, version: str, day: date | None) -> Release:
    """Marks a version of that log's bot as released, or the one that a forecast was made for."""
    if task is not None and log_name is None:
        made = result_of(store, task).forecast
        return mark_released(store, log_of(store, made.bot_id), version or made.version, day, made)
    if task is None and log_name is not None:
        return mark_released(store, find_log(store, log_name), version, day)
    raise UserError("Give either a forecast or a bot.")


def keep_broken(store: Store, result: ForecastResult, set_name: str) -> tuple[int, Addition]:
    """As cases of that set, which is created if need be. Side A's reply is the answer where none was expected."""
    if not result.broken:
        raise UserError("The forecast broke no conversation.")
    cases = cases_from(store, result.a.scoring, [pair.a.number for pair in result.broken]).cases
    return keep_sessions(store, set_name, list(map(_expecting_as_before, cases)))


def _expecting_as_before(case: Case) -> Case:
    """A reply that was at fault in an otherwise usable conversation is no model answer."""
    turns = (
        replace(turn, expected=turn.historical_reply or None) if turn.lacks_answer and turn.fault is None else turn
        for turn in case.turns
    )
    return replace(case, turns=tuple(turns))
