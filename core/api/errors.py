"""Every refusal is a 4xx with {"error": message}."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from core.api.common import Model, language_of
from core.authors import ForbiddenError
from core.failures import Cause, Failure
from core.i18n import UserError
from core.store.database import StoreError
from core.values import storable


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


def _answer(request: Request, error: Exception) -> JSONResponse:
    headers = None
    match error:
        case StatusError():
            status, text = error.status, error.error.message.text(language_of(request))
        case UserError():
            status, text = 403 if isinstance(error, ForbiddenError) else 400, error.message.text(language_of(request))
        case HTTPException():
            status, text, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
            status, text = 422, "; ".join(faults)
        case _:  # a StoreError, whose own text names the server's files
            status, text = 507, Failure("turnscore", Cause.STORE).message.text(language_of(request))
    return JSONResponse({"error": storable(text)}, status, headers)


HANDLERS = dict.fromkeys((StatusError, UserError, HTTPException, RequestValidationError, StoreError), _answer)
DOCUMENTED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused"}}
