"""A task's sessions, and people's verifications of them."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from turnscore.core.analysis.summary import session_record
from turnscore.core.api.common import Body, Id, Model, Page, Paging, PathId, Score, TheStore
from turnscore.core.api.errors import StatusError, TheScoring
from turnscore.core.api.routes.sets import Scenario
from turnscore.core.reviewing import verifying
from turnscore.core.store import sessions, verifications
from turnscore.core.store.database import Store
from turnscore.core.store.results import State
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.base import storable
from turnscore.core.values.cases import Marks
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import LowCause

router = APIRouter(prefix="/tasks/{task_id}/sessions", tags=["Sessions and verifications"])


class Passage(Model):
    text: str
    source: str


class ToolCall(Model):
    name: str
    arguments: Any
    result: str | None


class CheckResult(Model):
    check: str
    passed: bool


class Turn(Model):
    """`passages`, `tools` and `handed_over` are null where the platform or file does not tell."""

    question: str | None
    reply: str
    expected: str | None
    score: int | None
    judge_score: int | None
    reason: str | None
    seconds: float | None
    passages: list[Passage] | None
    tools: list[ToolCall] | None
    handed_over: bool | None
    case_checks: list[str]
    checks: list[CheckResult]
    cause: LowCause | None


class Session(Model):
    """A line of the JSON Lines export, with `number`, `state` and `verification_id`."""

    number: int
    session_id: str
    state: State
    score: int | None
    judge_score: int | None
    reason: str | None
    error: str | None
    verification_id: int | None
    verified_score: int | None
    verified_reason: str | None
    verified_by: str | None
    excluded: bool
    flaky: bool
    must_pass: bool
    attempt: int
    checks: list[CheckResult]
    rule: str
    judge: str
    tags: list[str]
    scenario: Scenario | None
    outcome: str | None
    ending: str | None
    case: str
    method: str
    fields: dict[str, str]
    case_checks: list[str] = Field(description="the case's own, decided or not")
    opening: str | None
    turns: list[Turn]
    unanswered: list[dict[str, Any]] = Field(description="the script's turns after the last reply")


class NewVerification(Body):
    score: Score | None = None
    replies: list[Score | None] = Field([], description="One for each reply. Empty confirms their present scores")
    reason: str = ""
    excluded: bool = False
    based_on: Id | None = Field(None, description="The session's `verification_id` as last seen. If it differs: 409")


class Verification(Model):
    id: int
    score: int | None
    replies: list[int | None]
    reason: str
    excluded: bool
    undone: bool
    rule: str | None = Field(description="The rule that it was made under, where that is known")
    rule_version_id: int | None
    author: str
    created_at: datetime


@router.get("", response_model=Page[Session])
def list_sessions(
    store: TheStore,
    scoring: TheScoring,
    paging: Paging,
    search: str = "",
    score: Annotated[list[Annotated[int, Field(ge=0, le=2)]] | None, Query()] = None,
    state: Annotated[list[State] | None, Query()] = None,
    verified: bool | None = None,
    excluded: bool | None = None,
    tag: str | None = None,
) -> Any:
    wanted = sessions.Filter(search, tuple(score or ()), tuple(state or ()), verified, excluded, tag and storable(tag))
    return paging.of(
        sessions.session_numbers(store, scoring, wanted),
        lambda part: [_shown(scoring, each) for each in sessions.get_sessions(store, scoring, part)],
    )


@router.get("/{number}", response_model=Session)
def get_session(store: TheStore, scoring: TheScoring, number: PathId) -> Any:
    return _shown(scoring, _find(store, scoring, number))


@router.get("/{number}/verifications", response_model=Page[Verification])
def list_verifications(store: TheStore, scoring: TheScoring, number: PathId, paging: Paging) -> Any:
    """Latest first, with those that were undone."""
    return paging.of(verifications.history(store, scoring.task_id, _find(store, scoring, number).number))


@router.post("/{number}/verifications", response_model=Verification, status_code=201)
def verify_session(store: TheStore, scoring: TheScoring, number: PathId, body: NewVerification) -> Any:
    marks = Marks(body.score, body.reason, tuple(body.replies))
    _find(store, scoring, number)
    try:
        return verifying.verify(store, scoring.task_id, scoring.id, number, marks, body.excluded, body.based_on)
    except StaleEditError:
        raise StaleEditError(
            "Read the session's present verification, then send its verification_id as based_on."
        ) from None


@router.delete("/{number}/verifications/{verification_id}", status_code=204)
def undo_verification(store: TheStore, scoring: TheScoring, number: PathId, verification_id: PathId) -> None:
    """The one before it stands again. Any but the session's present verification: 409."""
    verifying.take_back(store, scoring.task_id, _find(store, scoring, number).number, verification_id)


def _find(store: Store, scoring: Scoring, number: int) -> sessions.Session:
    if found := sessions.get_sessions(store, scoring, [number]):
        return found[0]
    raise StatusError(404, UserError("This task has no such session."))


def _shown(scoring: Scoring, session: sessions.Session) -> dict[str, Any]:
    added = {name: getattr(session, name) for name in ("number", "state", "verification_id")}
    return session_record(scoring, session) | added
