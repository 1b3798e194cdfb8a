"""The application that the dashboard's server mounts at /api."""

from collections.abc import Callable

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from core.api import commands, errors, guards
from core.api.routes import comparisons, endpoints, exports, rules, sessions, sets, tasks
from core.store.database import Store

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
    token = Depends(HTTPBearer(auto_error=False))
    rest = APIRouter(dependencies=[token, Depends(guards.known_parameters)], responses=errors.DOCUMENTED)
    for resource in RESOURCES:
        rest.include_router(resource.router)
    api.include_router(rest)
    api.include_router(commands.router)
    api.add_middleware(guards.capped)
    return api
