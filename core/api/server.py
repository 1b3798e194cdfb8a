"""The applications that the dashboard's server mounts: the API at /api, and OTLP at /v1."""

import re
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.concurrency import run_in_threadpool
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from turnscore.core.api import bodies, commands, errors
from turnscore.core.api.errors import StatusError
from turnscore.core.api.routes import (
    comparisons,
    endpoints,
    exports,
    forecasts,
    logs,
    rules,
    schedules,
    sessions,
    sets,
    tasks,
    topics,
    traces,
)
from turnscore.core.files.sheet import MAX_MEGABYTES
from turnscore.core.store.database import Store, StoreError
from turnscore.core.store.settings import get_setting
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import shared_store

RESOURCES = (sets, rules, endpoints, tasks, sessions, comparisons, exports, logs, topics, forecasts, schedules)
NO_TELEMETRY: Any = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}


def create_api(open_store: Callable[[], Store]) -> FastAPI:
    api = FastAPIOffline(
        title="turnscore",
        version="1",
        description="Test sets, rules, tasks and their results. A refusal's `error` follows `Accept-Language`.",
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},  # or the page sends the document to swagger.io
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        telemetry=NO_TELEMETRY,
        exception_handlers=errors.HANDLERS,
    )
    api.state.open_store = open_store
    # The gate in front of the server checks the token. This only tells the document about it.
    token = Depends(HTTPBearer(auto_error=False))
    rest = APIRouter(dependencies=[token, Depends(known_parameters)], responses=errors.DOCUMENTED)
    for resource in RESOURCES:
        rest.include_router(resource.router)
    api.include_router(rest)
    api.include_router(commands.router)
    api.add_middleware(capped)
    return api


def create_otlp(open_store: Callable[[], Store]) -> FastAPI:
    api = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=NO_TELEMETRY)
    for kind, handler in (errors.HANDLERS | dict.fromkeys(traces.REFUSALS, traces.refuse)).items():
        api.add_exception_handler(kind, handler)
    api.state.open_store = open_store
    api.include_router(traces.router)
    api.add_middleware(capped, json_megabytes=bodies.MEGABYTES, refuse=traces.refuse)
    return api


def health(_: Request) -> JSONResponse:
    """Up while the store can be read. A full disk is not down: a restart would not mend it, and people can read."""
    try:
        get_setting(shared_store(), "health", "")
    except StoreError:
        return JSONResponse({"status": "down"}, 503)
    return JSONResponse({"status": "ok"})


JSON_MEGABYTES = 5


async def known_parameters(request: Request) -> None:
    """A misspelt filter would otherwise give everything, as if it had matched."""
    if request.query_params:
        route = request.app.openapi()["paths"][request.scope["route"].path_format][request.method.lower()]
        known = {each["name"] for each in route.get("parameters", ()) if each["in"] == "query"}
        if unknown := sorted(request.query_params.keys() - known):
            raise StatusError(422, UserError("This route has no parameter “{name}”. See /api/docs.", name=unknown[0]))


def capped(
    app: ASGIApp, json_megabytes: int = JSON_MEGABYTES, refuse: Callable[[Request, Exception], Response] = errors.answer
) -> ASGIApp:
    """Starlette's limit, with a refusal that names it."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        is_upload, refused = bool(re.search(r"/\d+/import$", scope.get("path", ""))), False
        megabytes = MAX_MEGABYTES if is_upload else json_megabytes

        async def answer(event: Event) -> None:
            nonlocal refused
            if event.get("status") == 413 and not scope.get(errors.EXPLAINED):
                why, refused = UserError("The request is larger than {limit} MB. Split it.", limit=megabytes), True
                response = await run_in_threadpool(refuse, Request(scope), StatusError(413, why))
                await response(scope, receive, send)
            elif not refused:
                await send(event)

        spare = 2**20 if is_upload else 0  # for the form around the file
        await RequestBodyLimitMiddleware(app, megabytes * 2**20 + spare)(scope, receive, answer)

    return limited
