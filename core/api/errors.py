"""Every refusal is a 4xx with {"error": message}. What a path names and does not exist is a 404."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from turnscore.core.access.origins import language_of
from turnscore.core.api.common import Model, PathId, TheStore
from turnscore.core.store.database import StoreError
from turnscore.core.store.rules import get_rule
from turnscore.core.store.sets import CaseSet, get_set
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.values.authors import ForbiddenError, StaleEditError
from turnscore.core.values.base import storable
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.records import RuleVersion, Scoring, Task

STATUSES = {ForbiddenError: 403, StaleEditError: 409}

EXPLAINED = "turnscore.explained"  # in the scope of a request whose refusal already names its cause


class Refusal(Model):
    error: str


class StatusError(Exception):
    def __init__(self, status: int, error: UserError) -> None:
        self.status, self.error = status, error


@contextmanager
def refusing(status: int) -> Iterator[None]:
    """Gives this status to a refusal by core, which knows nothing of HTTP."""
    try:
        yield
    except UserError as error:
        raise StatusError(status, error) from None


def answer(request: Request, error: Exception) -> JSONResponse:
    status, text = status_and_text(request, error)
    return JSONResponse({"error": text}, status, error.headers if isinstance(error, HTTPException) else None)


def status_and_text(request: Request, error: Exception) -> tuple[int, str]:
    match error:
        case StatusError():
            request.scope[EXPLAINED] = True
            status, text = error.status, error.error.message.text(language_of(request))
        case UserError():
            status, text = STATUSES.get(type(error), 400), error.message.text(language_of(request))
        case HTTPException(status_code=404 | 405):
            why = Message(
                "There is no route {method} {path}. See /api/docs.", method=request.method, path=request.url.path
            )
            status, text = error.status_code, why.text(language_of(request))
        case HTTPException():
            status, text = error.status_code, error.detail
        case RequestValidationError():
            status, text = 422, "; ".join(map(_fault, error.errors()[:10]))
        case _:  # a StoreError, whose own text names the server's files
            status, text = 507, Failure("turnscore", Cause.STORE).message.text(language_of(request))
    return status, storable(text)


def _fault(fault: dict[str, Any]) -> str:
    """In pydantic's words, except for the slips of a curl command, which those do not explain."""
    if fault["type"] == "json_invalid":
        return f"body: Not valid JSON at character {fault['loc'][1] + 1}: {fault['ctx']['error']}"
    if isinstance(fault.get("input"), bytes):
        return "body: Send JSON, with Content-Type: application/json"
    if fault["loc"] == ("body", "file"):
        return "body.file: Send a file in a multipart form, as curl -F file=@cases.csv does"
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"


HANDLERS = dict.fromkeys((StatusError, UserError, HTTPException, RequestValidationError, StoreError), answer)
DOCUMENTED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused"}}


def find_set(store: TheStore, set_id: PathId) -> CaseSet:
    if found := get_set(store, set_id):
        return found
    raise StatusError(404, UserError("There is no test set {id}.", id=set_id))


def find_rule(store: TheStore, rule_id: PathId) -> RuleVersion:
    with refusing(404):
        return get_rule(store, rule_id)


def find_task(store: TheStore, task_id: PathId) -> Task:
    with refusing(404):
        return get_task(store, task_id)


TheSet = Annotated[CaseSet, Depends(find_set)]
TheRule = Annotated[RuleVersion, Depends(find_rule)]
TheTask = Annotated[Task, Depends(find_task)]


def current_scoring(store: TheStore, task: TheTask) -> Scoring:
    with refusing(404):
        return get_scoring(store, task.scoring_id)


TheScoring = Annotated[Scoring, Depends(current_scoring)]
