"""Forecasts on a log's traffic, and the releases that they are checked against."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from msgspec.structs import asdict
from pydantic import Field

from turnscore.core.actions import forecasting
from turnscore.core.api.common import Body, Id, Model, Page, Paging, PathId, TheLanguage, TheStore
from turnscore.core.api.errors import refusing
from turnscore.core.api.routes.comparisons import Comparison, TagDifference
from turnscore.core.api.routes.tasks import Method, Running
from turnscore.core.forecasts import releases
from turnscore.core.forecasts.result import ForecastResult, result_of
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.reading import days_between, label_of
from turnscore.core.store.database import Store
from turnscore.core.store.forecasts import list_forecasts as stored_forecasts
from turnscore.core.tasks.choosing import bot_named
from turnscore.core.values.failures import Party
from turnscore.core.values.forecasts import DEFAULT_SAMPLE
from turnscore.core.values.logs import Selection
from turnscore.core.values.records import Status
from turnscore.core.values.specs import Spec, pinned

router = APIRouter(tags=["Forecasts"])

TEST_SYSTEM = "Confirms that a bot which runs its own tools is a test system, and may act"


class NewForecast(Method):
    name: str = ""
    log: str = Field(description="The name of the bot whose traffic is replayed")
    bot: str = Field(description="The candidate: NAME, or NAME@2 for its second version")
    against: str | None = Field(default=None, description="Replay this bot as side A, in place of the live replies")
    first: date | None = Field(default=None, alias="from", description="By default, the last seven days with traffic")
    last: date | None = Field(default=None, alias="to")
    where: list[str] = Field(default=[], description="FIELD=VALUE")
    sample: int = DEFAULT_SAMPLE
    version: str = Field(default="", description="What the candidate will be called once it is released")
    test_system: bool = Field(default=False, description=TEST_SYSTEM)


class Extension(Running):
    sample: int | None = Field(default=None, description="The new total. By default, three times the first")
    test_system: bool = Field(default=False, description=TEST_SYSTEM)


class Outlay(Model):
    sample: int
    conversations: int
    bot_calls: int
    judge_calls: int = Field(description="At the most")
    reused: int
    cost: dict[Party, float | None]
    margin: float = Field(description="Half the interval's width, if one conversation in five changes")
    needs_test_system: bool


class TopicDifference(TagDifference):
    topic: str


class UsableRate(Model):
    usable_rate: float
    low: float
    high: float


class FollowUp(Model):
    released: date
    state: releases.State
    forecast: UsableRate
    followed: UsableRate | None


class Forecast(Comparison):
    task: str
    status: Status
    summary: list[str]
    log: str
    first: date = Field(alias="from")
    last: date = Field(alias="to")
    where: list[str]
    conversations: int
    days: int
    version: str
    extended: bool
    usable_a_day: float | None = Field(description="The gain")
    live_usable_rate: float | None
    fixed: list[str]
    broken: list[str]
    topics: list[TopicDifference]
    release: FollowUp | None


class KeptCases(Body):
    set: str = Field(description="The test set's name. It is created if there is none")


class AddedCases(Model):
    set_id: int
    added: int


class NewRelease(Body):
    version: str = Field(default="", description="By default, the forecast's")
    day: date | None = Field(default=None, description="The first on which it served. By default the log's, or today")
    forecast: Id | None = Field(default=None, description="The one that was made for it")
    log: str | None = Field(default=None, description="The bot's name, where there is no forecast")


class Release(Model):
    version: str
    day: date
    marked: bool = Field(description="By hand, and not only by the log's version field")


def _result(store: TheStore, task_id: PathId) -> ForecastResult:
    with refusing(404):
        return result_of(store, task_id)


TheResult = Annotated[ForecastResult, Depends(_result)]


@router.get("/forecasts", response_model=Page[Forecast])
def list_forecasts(store: TheStore, paging: Paging, language: TheLanguage) -> Any:
    """Latest first, each with what followed its release."""
    return paging.of(
        stored_forecasts(store),
        lambda part: [releases.full_record(store, ForecastResult(store, each), language) for each in part],
    )


@router.post("/forecasts", response_model=Forecast, status_code=201)
def create_forecast(store: TheStore, body: NewForecast, language: TheLanguage) -> Any:
    """It runs in the background: ask for it until it has ended. It is stopped, resumed and deleted as a task."""
    return releases.full_record(store, result_of(store, forecasting.forecast(store, *_asked(store, body))), language)


@router.post("/forecasts/estimate", response_model=Outlay)
def estimate_forecast(store: TheStore, body: NewForecast) -> Any:
    """What that forecast would take. Nothing is created."""
    return forecasting.draft_of(store, *_asked(store, body)).record


@router.get("/forecasts/{task_id}", response_model=Forecast)
def get_forecast(store: TheStore, result: TheResult, language: TheLanguage) -> Any:
    """As `turnscore forecast --json` prints it, without the gates."""
    return releases.full_record(store, result, language)


@router.post("/forecasts/{task_id}/extend", response_model=Forecast, status_code=202)
def extend_forecast(store: TheStore, result: TheResult, language: TheLanguage, body: Extension = Extension()) -> Any:
    """Once only."""
    task_id = result.forecast.task_id
    forecasting.extend(store, task_id, body.sample, body.test_system, limits=body.limits)
    return releases.full_record(store, result_of(store, task_id), language)


@router.post("/forecasts/{task_id}/cases")
def keep_broken(store: TheStore, result: TheResult, body: KeptCases) -> AddedCases:
    """Adds the conversations that it broke to a test set."""
    set_id, addition = forecasting.keep_broken(store, result, body.set)
    return AddedCases(set_id=set_id, added=len(addition.new))


@router.get("/releases", response_model=Page[Release])
def list_releases(store: TheStore, log: str, paging: Paging) -> Any:
    """Of the bot whose log has that name, oldest first."""
    return paging.of(releases.releases_of(store, find_log(store, log)), lambda part: list(map(asdict, part)))


@router.post("/releases", response_model=Release, status_code=201)
def mark_released(store: TheStore, body: NewRelease) -> Any:
    return asdict(forecasting.release(store, body.log, body.forecast, body.version, body.day))


@router.delete("/releases", status_code=204)
def unmark_release(store: TheStore, log: str, version: str) -> None:
    releases.unmark(store, find_log(store, log), version)


def _asked(store: Store, body: NewForecast) -> tuple[Spec, Selection]:
    log, method = find_log(store, body.log), body.method(store)
    spec = Spec(
        **body.model_dump(include={"name", "sample", "version", "test_system", *Running.model_fields}),
        log_id=log.bot_id,
        where=tuple(label_of(log, each) for each in body.where),
        bot=pinned(bot_named(store, body.bot)),
        against=None if body.against is None else pinned(bot_named(store, body.against)),
        rule=method.rule,
        judge=method.judge,
        checks=tuple(method.checks or ()),
    )
    return spec, days_between(body.first, body.last)
