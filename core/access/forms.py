"""The pages that come before a login: logging in, logging out, and making the first admin."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from anyio import CapacityLimiter, to_thread
from jinja2 import Template
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import request_response
from starlette.types import ASGIApp

from turnscore.core.access import passwords
from turnscore.core.access.accounts import check_code, is_setup_code, make_first_admin
from turnscore.core.access.logins import ThrottledError, log_in, log_out, mark_of, start_login
from turnscore.core.access.origins import address_of, is_over_tls, language_of, own_path
from turnscore.core.access.roster import LOGIN_LASTS, roster
from turnscore.core.store.accounts import Account
from turnscore.core.store.database import Store, StoreError
from turnscore.core.values.authors import ForbiddenError
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import LANGUAGES, Language, Message, UserError

LOGIN_COOKIE, MARK_COOKIE = "turnscore_login", "turnscore_browser"
MARK_SECONDS = 365 * 86400
MOST_FORM_BYTES = 8192
PAGE = Template(Path(__file__).with_name("form.html").read_text("utf-8"), autoescape=True)

Typed = defaultdict[str, str]
Handler = Callable[[Request, Typed], Response]

NAME = (Message("Account name"), "name", "text", "username")
LOGIN = {
    "title": Message("Log in"),
    "fields": [NAME, (Message("Password"), "password", "password", "current-password")],
    "hint": Message("No account, or forgot your password? Ask an admin."),
}
SETUP = {
    "title": Message("Create the first admin"),
    "fields": [
        NAME,
        (Message("Password"), "password", "password", "new-password"),
        (Message("Password again"), "again", "password", "new-password"),
    ],
    "hint": Message("From then on, everyone needs an account to open this server."),
}


class Forms:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._threads = CapacityLimiter(passwords.AT_ONCE)  # of their own, so that a flood of logins delays nobody else
        self._handlers = {"/login": self._login, "/logout": self._logout, "/setup": self._setup}

    def at(self, request: HTTPConnection) -> ASGIApp | None:
        handler = request.scope["type"] == "http" and self._handlers.get(request.scope["path"])
        return request_response(partial(self._answer, handler)) if handler else None

    async def _answer(self, handler: Handler, request: Request) -> Response:
        body = b""
        while len(body) <= MOST_FORM_BYTES:
            part = await request.receive()
            body += part.get("body", b"")
            if not part.get("more_body"):
                break
        if len(body) > MOST_FORM_BYTES:
            return Response(status_code=413)
        typed = defaultdict(str, parse_qsl(body.decode(errors="replace")))
        try:
            return await to_thread.run_sync(handler, request, typed, limiter=self._threads)
        except StoreError:
            return notice(request, Failure("turnscore", Cause.STORE).message, 507)

    def _login(self, request: Request, typed: Typed) -> Response:
        if not roster(self._store).accounts:
            why = Message("There are no accounts yet. Open the one-time link that the server printed when it started.")
            return notice(request, why, 401)
        if request.method != "POST":
            return _page(request, 200, **LOGIN)
        mark = request.cookies.get(MARK_COOKIE, "")
        try:
            secret = log_in(self._store, typed["name"], typed["password"], address_of(request), mark)
            account = roster(self._store).get(typed["name"])
        except UserError as error:
            status = 429 if isinstance(error, ThrottledError) else 401
            return _page(request, status, **LOGIN, error=error.message, name=typed["name"])
        return _enter(request, account, secret, own_path(request.query_params.get("next", "/")))

    def _setup(self, request: Request, typed: Typed) -> Response:
        code = request.query_params.get("code", "")
        try:
            check_code(self._store, code)
            if request.method != "POST":
                return _page(request, 200, **SETUP)
            password = passwords.confirmed(typed["password"], typed["again"])
            account = make_first_admin(self._store, code, typed["name"], password)
        except ForbiddenError as error:
            # After a double click, the browser has dropped the answer that logged the new admin in.
            if is_setup_code(code) and roster(self._store).find(typed["name"]):
                return self._login(request, typed)
            return notice(request, error.message, 403)
        except UserError as error:
            return _page(request, 400, **SETUP, error=error.message, name=typed["name"])
        return _enter(request, account, start_login(self._store, account), "/accounts")

    def _logout(self, request: Request, _: Typed) -> Response:
        if request.method != "POST":
            return Response(status_code=405, headers={"Allow": "POST"})
        log_out(self._store, request.cookies.get(LOGIN_COOKIE, ""))
        response = RedirectResponse(_in_language(request, "/login"), 303)
        response.delete_cookie(LOGIN_COOKIE)
        return response


def notice(request: HTTPConnection, why: Message, status: int) -> Response:
    return _page(request, status, error=why)


def _enter(request: Request, account: Account, secret: str, path: str) -> Response:
    response = RedirectResponse(_in_language(request, path), 303)
    keep = partial(response.set_cookie, httponly=True, samesite="lax", secure=is_over_tls(request))
    keep(LOGIN_COOKIE, secret, int(LOGIN_LASTS.total_seconds()))
    keep(MARK_COOKIE, mark_of(account), MARK_SECONDS, path="/login")
    return response


def _page(request: HTTPConnection, status: int, **content: object) -> Response:
    language = _chosen(request) or language_of(request)
    others = {name: urlencode({**request.query_params, "lang": code}) for code, name in LANGUAGES.items()}
    return HTMLResponse(PAGE.render(content, language=language, languages=others), status)


def _chosen(request: HTTPConnection) -> Language | None:
    return next((code for code in LANGUAGES if code == request.query_params.get("lang")), None)


def _in_language(request: Request, path: str) -> str:
    language = _chosen(request)
    if language is None:
        return path
    path, _, query = path.partition("?")
    return f"{path}?{urlencode([*(pair for pair in parse_qsl(query) if pair[0] != 'lang'), ('lang', language)])}"
