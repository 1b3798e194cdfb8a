"""What a bot's users ask about."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from turnscore.core.actions.topics import find_topics
from turnscore.core.api.common import LARGEST_ID, Body, Model, TheLanguage, TheStore
from turnscore.core.api.errors import refusing
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.reading import days_between
from turnscore.core.store.sets import find_set
from turnscore.core.store.topics import list_topics
from turnscore.core.tasks.choosing import JudgeChoice
from turnscore.core.topics import coverage, editing, finding, gaps
from turnscore.core.topics.ranking import rank, usual_days
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Status

router = APIRouter(prefix="/topics", tags=["Topics"])


class RankedTopic(Model):
    topic: str | None
    conversations: int
    share: float
    share_low: float | None
    share_high: float | None
    usable_rate: float | None
    low: float | None
    high: float | None
    unusable: int | None = Field(description="Their estimated number in the period")
    new: bool
    growing: bool
    scored: int
    missing: int
    unsorted: int = Field(description="Of the conversations without a topic, those that no model has sorted")
    cases: int


class Topic(Model):
    name: str
    description: str


class NewTopic(Body):
    name: str
    description: str = ""


class TopicChanges(Body):
    name: str | None = None
    description: str | None = None


class Correction(Body):
    conversations: list[str] = Field(max_length=500, description="Their IDs")
    topic: str | None


class SortingRequest(Body):
    judge: str | None = Field(default=None, description="A stored judge model. By default the bot's last")
    sample: int | None = Field(default=None, ge=1, le=LARGEST_ID, description="Conversations a day")
    budget: int | None = Field(default=None, ge=0, le=LARGEST_ID, description="The most calls")
    estimate: bool = Field(default=False, description="Starts nothing")
    keep_up: bool | None = Field(default=None, description="Whether scoring the log also sorts it, from now on")


class SortingEstimate(Model):
    conversations: int
    cases: int
    calls: int
    most_calls: int
    cost: float | None


class Sorting(Model):
    status: Status | None = Field(description="Of the latest run")
    error: str | None
    keep_up: bool


class Question(Model):
    question: str
    times: int
    reply: str
    reason: str


class Gap(Model):
    topic: str | None
    replies: int
    questions: list[Question]


class Filled(Model):
    set: int
    added: int


def _log(store: TheStore, bot: str) -> Log:
    with refusing(404):
        return find_log(store, bot)


def _days(
    first: Annotated[date | None, Query(alias="from")] = None, last: Annotated[date | None, Query(alias="to")] = None
) -> Selection:
    return days_between(first, last)


def _set_id(store: TheStore, set: str | None = None) -> int | None:
    with refusing(404):
        return find_set(store, set).id if set else None


TheLog = Annotated[Log, Depends(_log)]
TheDays = Annotated[Selection, Depends(_days)]
TheSetId = Annotated[int | None, Depends(_set_id)]


@router.get("", response_model=list[RankedTopic])
def rank_topics(store: TheStore, log: TheLog, days: TheDays, set_id: TheSetId) -> Any:
    """As `turnscore topics list --json`."""
    return coverage.records(rank(store, log, days), coverage.coverage_of(store, log, set_id))


@router.post("/sorting", response_model=SortingEstimate, status_code=202)
def start_sorting(store: TheStore, log: TheLog, days: TheDays, set_id: TheSetId, body: SortingRequest) -> Any:
    """As `turnscore topics find`, in the background."""
    judge = JudgeChoice(body.judge)
    planned, _ = find_topics(store, log, days, set_id, judge, body.sample, body.budget, start=not body.estimate)
    if body.keep_up is not None and not body.estimate:
        editing.keep_up(store, log, body.keep_up)
    return planned.record


@router.get("/sorting", response_model=Sorting)
def get_sorting(store: TheStore, log: TheLog, language: TheLanguage) -> Any:
    latest, _ = finding.latest_run(store, log)
    error = latest and latest.failure and latest.failure.message.text(language)
    return {"status": latest and latest.status, "error": error, "keep_up": log.keeps_topics}


@router.get("/list", response_model=list[Topic])
def get_topic_list(store: TheStore, log: TheLog) -> Any:
    return list_topics(store, log)


@router.post("/list", response_model=list[Topic], status_code=201)
def add_topic(store: TheStore, log: TheLog, body: NewTopic) -> Any:
    editing.add_topic(store, log, body.name, body.description)
    return list_topics(store, log)


@router.patch("/list", response_model=list[Topic])
def change_topic(store: TheStore, log: TheLog, topic: str, body: TopicChanges) -> Any:
    editing.change_topic(store, log, topic, body.name, body.description)
    return list_topics(store, log)


@router.delete("/list", response_model=list[Topic])
def remove_topic(store: TheStore, log: TheLog, topic: str, merge_into: str | None = None) -> Any:
    """Its conversations go to `merge_into`, or else wait to be sorted again."""
    if merge_into is None:
        editing.delete_topic(store, log, topic)
    else:
        editing.merge_topic(store, log, topic, merge_into)
    return list_topics(store, log)


@router.post("/corrections", status_code=204)
def correct_topics(store: TheStore, log: TheLog, body: Correction) -> None:
    editing.correct(store, log, editing.keys_of(store, log, body.conversations), body.topic)


@router.get("/gaps", response_model=list[Gap])
def list_gaps(store: TheStore, log: TheLog, days: TheDays) -> Any:
    """The low replies whose passages held no answer."""
    return gaps.gaps_in(store, log, usual_days(store, log, days))


@router.post("/fill", response_model=Filled)
def fill_set(store: TheStore, log: TheLog, days: TheDays, set: str) -> Any:
    """As `turnscore topics fill`."""
    set_id, added = coverage.fill_gaps(store, log, set, days)
    return {"set": set_id, "added": added.total()}
