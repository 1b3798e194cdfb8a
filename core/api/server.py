"""The application that the dashboard's server mounts at /api."""

import re
from collections.abc import Callable

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from core.api import commands, errors
from core.api.routes import comparisons, endpoints, exports, rules, sessions, sets, tasks
from core.store.database import Store
from core.testsets.formats.sheet import MAX_MEGABYTES

JSON_MEGABYTES = 5
RESOURCES = (sets, rules, endpoints, tasks, sessions, comparisons, exports)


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
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=errors.HANDLERS,
    )
    api.state.open_store = open_store
    # The gate in front of the server checks the token. This only tells the document about it.
    rest = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))], responses=errors.DOCUMENTED)
    for resource in RESOURCES:
        rest.include_router(resource.router)
    api.include_router(rest)
    api.include_router(commands.router)
    api.add_middleware(_capped)
    return api


def _capped(app: ASGIApp) -> ASGIApp:
    async def capped(scope: Scope, receive: Receive, send: Send) -> None:
        megabytes = MAX_MEGABYTES + 1 if re.search(r"/\d+/import$", scope.get("path", "")) else JSON_MEGABYTES
        await RequestBodyLimitMiddleware(app, megabytes * 2**20)(scope, receive, send)

    return capped
