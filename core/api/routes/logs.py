"""Bots' real conversations, and their trend."""

from datetime import date
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi.responses import JSONResponse
from msgspec import to_builtins
from msgspec.structs import asdict
from pydantic import Field

from turnscore.core.api.bodies import TheBody
from turnscore.core.api.common import Model, Page, Paging, TheLanguage, TheStore
from turnscore.core.api.errors import StatusError, refusing
from turnscore.core.logs import intake
from turnscore.core.logs.exporting import records
from turnscore.core.logs.posting import add_posted, read_posted
from turnscore.core.logs.reading import DateOrderError, dated, days_between, label_of, zone_named
from turnscore.core.logs.trend import By, trend
from turnscore.core.store import logs
from turnscore.core.store.log_scores import ListFilter, count_listed, listed
from turnscore.core.testsets.importing import Choices
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.workspace import team_zone

router = APIRouter(prefix="/logs", tags=["Live traffic"])

MOST_CONVERSATIONS = 10_000  # of a request
TURN = {"question": "Where is my order?", "reply": "It ships today."}
EXAMPLE = [{"id": "c-1", "time": "2026-12-21T14:05:00+08:00", "channel": "web", "turns": [TURN]}]
BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}, "example": EXAMPLE}}}}


class Summary(Model):
    name: str
    conversations: int
    fields: list[str]


class IntakeCounts(Model):
    added: int
    extended: int
    unchanged: int
    masked: int
    erased: int = 0
    skipped: list[str]
    rejected: list[str] = Field(default=[], description="Each conversation that could not be stored, and why")


class Period(Model):
    period: date
    conversations: int
    scored: int
    usable_rate: float | None
    low: float | None
    high: float | None
    high_usable_rate: float | None
    missing: int
    unanswered: int
    days: int
    scored_days: int
    rated: int
    satisfied_rate: float | None
    tasks: list[str]


class Conversation(Model):
    session_id: str | None
    time: str
    fields: dict[str, str]
    tags: list[str]
    usability: int | None
    turns: list[dict[str, Any]]


def _log(store: TheStore, name: str) -> Log:
    with refusing(404):
        return intake.find_log(store, name)


TheLog = Annotated[Log, Depends(_log)]


def _selection(
    log: TheLog,
    first: Annotated[date | None, Query(alias="from")] = None,
    last: Annotated[date | None, Query(alias="to")] = None,
    where: Annotated[list[str] | None, Query(description="FIELD=VALUE")] = None,
) -> Selection:
    return days_between(first, last, [label_of(log, each) for each in where or ()])


TheSelection = Annotated[Selection, Depends(_selection)]


@router.get("", response_model=Page[Summary])
def list_logs(store: TheStore, paging: Paging) -> Any:
    return paging.of([asdict(log) | {"conversations": logs.log_size(store, log)} for log in logs.list_logs(store)])


@router.post("/{name:path}", response_model=IntakeCounts, openapi_extra=BODY)
def add_conversations(
    store: TheStore,
    name: str,
    body: TheBody,
    language: TheLanguage,
    mask: bool = True,
    day_first: bool | None = None,
    zone: Annotated[str | None, Query(description="of the times that name none, such as Asia/Shanghai")] = None,
    map: Annotated[list[str] | None, Query(description="FIELD=KEY, as --map")] = None,
) -> Any:
    """Adds conversations in any JSON shape that `turnscore logs import` reads. A bad one is `rejected` alone."""
    if b"".join(body[:40].split()) in (b"[]", b'{"conversations":[]}'):  # a sender's quiet minute
        return {"added": 0, "extended": 0, "unchanged": 0, "masked": 0, "skipped": []}
    named_zone = zone_named(zone) if zone else None
    dating = partial(dated, zone=team_zone(store), day_first=day_first, live=True, named_zone=named_zone)
    try:
        posted = read_posted(body, Choices(map or (), for_log=True), dating)
    except DateOrderError as error:
        raise UserError("{cause} Add ?day_first=true or ?day_first=false.", cause=error.message) from None
    if len(posted.conversations) > MOST_CONVERSATIONS:
        why = UserError("The request has more than {most:,} conversations. Split it.", most=MOST_CONVERSATIONS)
        raise StatusError(413, why)
    taken, rejected = add_posted(store, name, posted, mask)
    notes = {"skipped": posted.skipped, "rejected": rejected}
    counts = asdict(taken) | {kind: [note.text(language) for note in found] for kind, found in notes.items()}
    return JSONResponse(counts)  # which spares it a trip to another thread, to be checked against the model


@router.get("/{name:path}/trend", response_model=list[Period])
def get_log_trend(store: TheStore, log: TheLog, selection: TheSelection, by: By = "day") -> Any:
    """As `turnscore logs trend --json`."""
    return [period.summary for period in trend(store, log, by, selection)]


@router.get("/{name:path}/conversations", response_model=Page[Conversation])
def list_conversations(store: TheStore, log: TheLog, selection: TheSelection, paging: Paging, search: str = "") -> Any:
    """The latest first. `usability` is the score, where there is one. `search` looks at what was said, and the ID."""
    wanted = ListFilter(search=search)
    rows = listed(store, log, selection, wanted, paging.offset, paging.limit)
    total = count_listed(store, log, selection, wanted) if search else logs.log_size(store, log, selection)
    return {"items": to_builtins(list(records(store, log, rows))), "total": total, **vars(paging)}
