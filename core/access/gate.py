"""The one check in front of every page, file, websocket and API route."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event
from starlette.websockets import WebSocketClose

from turnscore.core.access.forms import LOGIN_COOKIE, Forms, notice
from turnscore.core.access.local import local_token
from turnscore.core.access.origins import is_cross_site, is_from_this_machine, language_of
from turnscore.core.access.roster import roster
from turnscore.core.loopback import is_loopback
from turnscore.core.store.database import Store
from turnscore.core.values.authors import Person, acting_as, local_person
from turnscore.core.values.i18n import Message

HEALTH = "/health"
HEADERS = {
    # Streamlit and its grid need inline and evaluated scripts. What the policy stops is any contact with another site.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_personal(store: Store, address: str) -> bool:
    """Whether a server that listens on this address needs no login."""
    return is_loopback(address) and not roster(store).accounts


def browser_person(store: Store, address: str, login: str) -> Person | None:
    return local_person() if is_personal(store, address) else roster(store).holder("login", login)


class Gate:
    def __init__(self, app: ASGIApp, open_store: Callable[[], Store], address: str) -> None:
        self._app, self._open_store, self._address = app, open_store, address

    @cached_property
    def _store(self) -> Store:
        """Not opened any sooner: Uvicorn stops for a store that cannot be opened only if the app's start-up says so."""
        return self._open_store()

    @cached_property
    def _forms(self) -> Forms:
        return Forms(self._store)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (scope["path"] == HEALTH and scope.get("method") in ("GET", "HEAD")):
            await self._app(scope, receive, send)
        else:
            await self._answerer(HTTPConnection(scope))(scope, receive, partial(_send_with_headers, send))

    def _answerer(self, request: HTTPConnection) -> ASGIApp:
        if is_personal(self._store, self._address) and not is_from_this_machine(request):
            why = Message(
                "This server has no accounts, so it answers only on its own machine. To share it, run there: "
                "turnscore accounts add NAME"
            )
            return _refusal(request, 403, why)
        if is_cross_site(request):
            why = Message("The request came from another site, or through a proxy that changed its Host header.")
            return _refusal(request, 403, why)
        if form := self._forms.at(request):
            return form
        if person := self._person(request):
            return partial(self._serve, request, person)
        if _wants_a_page(request):
            return _to_login(request)
        return _refusal(request, 401, Message("Log in, or send a valid API token as “Authorization: Bearer TOKEN”."))

    def _person(self, request: HTTPConnection) -> Person | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token:  # a script sends its empty variable where it needs no token
            return browser_person(self._store, self._address, request.cookies.get(LOGIN_COOKIE, ""))
        if secrets.compare_digest(token.encode(), local_token().encode()):
            return local_person()
        return roster(self._store).holder("token", token.strip())

    async def _serve(self, request: HTTPConnection, person: Person, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            socket = GuardedSocket(receive, send, lambda: self._person(request) == person)
            receive, send = socket.receive, socket.send
        with acting_as(person):
            await self._app(scope, receive, send)


def _wants_a_page(request: HTTPConnection) -> bool:
    return request.scope.get("method") == "GET" and "text/html" in request.headers.get("accept", "")


def _to_login(request: HTTPConnection) -> ASGIApp:
    query = request.scope["query_string"].decode("latin-1")
    wanted = {"next": f"{quote(request.scope['path'])}?{query}".removesuffix("?")}
    wanted |= {"lang": request.query_params["lang"]} if "lang" in request.query_params else {}
    return RedirectResponse(f"/login?{urlencode(wanted)}", 303)


def _refusal(request: HTTPConnection, status: int, why: Message) -> ASGIApp:
    if request.scope["type"] == "websocket":
        return WebSocketClose()
    if _wants_a_page(request):
        return notice(request, why, status)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"error": why.text(language_of(request))}, status, headers)


async def _send_with_headers(send: Send, message: Event) -> None:
    if message["type"] == "http.response.start":
        headers = MutableHeaders(raw=list(message.get("headers", ())))
        headers.update(HEADERS)
        caching = headers.get("Cache-Control", "no-store")
        if caching == "public":  # the grid's 5 MB of script, which with no lifetime is fetched for every grid
            caching += ", max-age=604800"
        if "text/html" in headers.get("Content-Type", ""):  # or Back would show a page to someone who has logged out
            caching = "no-store"
        # A proxy's cache would hand what it keeps to people without a login.
        headers["Cache-Control"] = caching.replace("public", "private")
        message = {**message, "headers": headers.raw}
    await send(message)


CHECK_SECONDS = 0.5
POLICY_VIOLATION = 1008


class GuardedSocket:
    def __init__(self, receive: Receive, send: Send, allowed: Callable[[], bool]) -> None:
        self._receive, self._send, self._allowed, self._ended = receive, send, allowed, False

    async def receive(self) -> Event:
        coming = asyncio.ensure_future(self._receive())
        try:
            while self._is_open():
                if coming.done():
                    return coming.result()
                await asyncio.wait([coming], timeout=CHECK_SECONDS)
        finally:
            coming.cancel()
        with suppress(OSError, RuntimeError):  # the browser has left already
            await self._send({"type": "websocket.close", "code": POLICY_VIOLATION})
        return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}

    async def send(self, message: Event) -> None:
        if self._is_open():
            await self._send(message)

    def _is_open(self) -> bool:
        self._ended = self._ended or not self._allowed()
        return not self._ended
