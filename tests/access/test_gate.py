"""The gate, in front of a real server."""

import os
import re
import select
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from unittest.mock import Mock

import httpx2
import pytest
from starlette.routing import Mount, WebSocketRoute
from streamlit.web.server.starlette.starlette_app import create_streamlit_routes
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from tests.support import until
from turnscore.app import app
from turnscore.core.access import logins
from turnscore.core.paths import ROOT
from turnscore.core.store.settings import set_setting
from turnscore.pages.routes import VIEWS

pytestmark = pytest.mark.slow

LEAD = {"name": "lead", "password": "a long password", "again": "a long password"}
PAGE = {"Accept": "text/html"}
FOREIGN = "elsewhere.test"
TURNSCORE = [sys.executable, "-c", "from turnscore.core.cli.main import run_and_exit; run_and_exit()"]
STREAMLIT = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port=0"]


@pytest.fixture
def start(store, tmp_path):
    """Returns a client with the server's `log`. Any call that the server makes to the outside lands on `trap`."""
    set_setting(store, "demo_offered", True)
    store.close()

    @contextmanager
    def running(*command):
        log = tmp_path / "server.log"
        with socket.create_server(("127.0.0.1", 0)) as trap, log.open("w") as output:
            proxies = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{trap.getsockname()[1]}")
            env = os.environ | proxies | {"STREAMLIT_SERVER_HEADLESS": "true"}
            process = subprocess.Popen(command, cwd=tmp_path, env=env, stdout=output, stderr=output)
            try:
                until(lambda: "Dashboard:" in log.read_text() or process.poll())
                port = re.search(r"Dashboard: .*:(\d+)", log.read_text())[1]
                with httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
                    client.log, client.process = log, process
                    client.get("/health")
                    yield client
            finally:
                process.kill()
                process.wait()
            assert select.select([trap], [], [], 0)[0] == []
            assert "Traceback" not in log.read_text()

    with ExitStack() as stack:
        yield lambda *command: stack.enter_context(running(*command))


def websocket(client, **headers):
    url = f"ws://127.0.0.1:{client.base_url.port}/_stcore/stream"
    cookie = "; ".join(f"{each.name}={each.value}" for each in client.cookies.jar)
    return connect(url, additional_headers={"Cookie": cookie, **headers}, proxy=None)


def paths(routes, prefix=""):
    for route in routes:
        path = prefix + re.sub(r"{.*?}", "1", getattr(route, "path", ""))
        if isinstance(route, Mount):
            yield from paths(route.routes, path)
            documented = route.app.openapi()["paths"] if hasattr(route.app, "openapi") else ()
            yield from (path + re.sub(r"{.*?}", "1", each) for each in documented)
        if not isinstance(route, WebSocketRoute):
            yield path or "/"


def assert_everything_is_refused(client):
    every = {*paths([*app._user_routes, *create_streamlit_routes(Mock())]), *(f"/{view}" for view in VIEWS)}
    assert {"/media/1", "/component/1", "/_stcore/upload_file/1/1", "/api/tasks"} <= every
    for path in (every | {"/favicon.png", "/health/", "/health/%2e%2e/", "/login/x"}) - {"/health"}:
        for method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
            assert client.request(method, path).status_code == 401, (method, path)
        assert client.get(path, headers=PAGE).headers["Location"].startswith("/login?next=")
    with pytest.raises(InvalidStatus, match="403"):
        websocket(client).__enter__()


def test_on_loopback_it_just_works_for_this_machine_alone(start):
    client = start(*TURNSCORE, "--port", "0")
    for host in ("127.0.0.1", "localhost:8000", "[::1]:8000"):
        assert client.get("/tasks", headers={"Host": host}).status_code == 200
    for headers in (
        {"Host": FOREIGN},
        {"Host": f"127.0.0.1.{FOREIGN}"},
        {"Origin": f"http://{FOREIGN}"},
        {"Origin": "null"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ):
        assert client.get("/", headers=headers).status_code == 403, headers
    with pytest.raises(InvalidStatus, match="403"):
        websocket(client, Origin=f"http://{FOREIGN}").__enter__()
    assert client.post("/setup", data=LEAD).status_code == 403
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]
    client.process.send_signal(signal.SIGINT)
    assert client.process.wait(60) == 130 and "Stopped." in client.log.read_text()


def test_on_another_address_nothing_is_served_without_a_login(start):
    client = start(*TURNSCORE, "serve", "--host", "0.0.0.0", "--port", "0")
    assert_everything_is_refused(client)
    assert client.get("/health", headers={"Host": FOREIGN}).status_code == 200

    link = re.search(r"/setup\S+", client.log.read_text())[0]
    assert client.post(link + "x", data=LEAD).status_code == 403
    assert client.post(link, data=LEAD | {"again": "a slip"}).status_code == 400
    cookie = client.post(link, data=LEAD).headers.get_list("Set-Cookie")[0]
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, "Secure" in cookie) == (True, True, False)
    assert client.post(link, data=LEAD | {"name": "second"}).status_code == 403
    client.cookies.clear()  # a double click sends the form again, and drops the first answer
    assert client.post(link, data=LEAD | {"password": "not the password"}).status_code == 401
    assert client.post(link, data=LEAD).status_code == 303

    assert client.get("/tasks", headers={"Host": FOREIGN}).status_code == 200
    assert "public" not in client.get("/favicon.png").headers["Cache-Control"]
    assert client.post("/logout", headers={"Origin": f"http://{FOREIGN}"}).status_code == 403
    login = client.cookies["turnscore_login"]
    with websocket(client) as stream:
        client.post("/logout")
        with pytest.raises(ConnectionClosedError, match="1008"):
            stream.recv(30)
    client.cookies.set("turnscore_login", login)
    assert_everything_is_refused(client)


def test_an_account_from_the_command_line_closes_loopback_too(start, turnscore):
    client = start(*STREAMLIT)
    typed = f"{LEAD['password']}\r\n".encode()
    subprocess.run([*TURNSCORE, "accounts", "add", "lead"], input=typed, cwd=ROOT, check=True)
    kept, revoked = (turnscore.json("accounts", "token", "lead", label)["token"] for label in ("CI", "Old"))
    turnscore("accounts", "revoke", "lead", "Old")
    assert "only admin" in turnscore("accounts", "remove", "lead", exits=2).stderr
    assert client.get("/").status_code == 401
    answers = [client.get("/", headers={"Authorization": f"Bearer {token}"}).status_code for token in (kept, revoked)]
    assert answers == [200, 401]

    assert "登入" in client.get("/login", headers={"Accept-Language": "zh-TW,zh;q=0.9"}).text
    assert "<b>" not in client.post("/login", data={"name": '"><b>'}).text
    assert client.post("/login", content=b"name=\xff%ff%00").status_code == 401
    assert client.post("/login", content=b"x" * 10_000).status_code == 413
    login = client.get("/task?id=1&q=%E4%BD%A0", headers=PAGE).headers["Location"]
    assert client.post(login, data=LEAD).headers["Location"] == "/task?id=1&q=%E4%BD%A0"
    behind_tls = {"Host": FOREIGN, "Origin": f"https://{FOREIGN}"}
    answer = client.post(f"/login?next=//{FOREIGN}", data=LEAD, headers=behind_tls)
    assert (answer.headers["Location"], "Secure" in answer.headers.get_list("Set-Cookie")[0]) == ("/", True)

    client.cookies.clear()
    forged = [{"X-Forwarded-For": f"192.0.2.{n}"} for n in range(logins.FOR_A_NAME + 1)]
    answers = [client.post("/login", data={"name": "lead"}, headers=headers).status_code for headers in forged]
    assert answers == [401] * logins.FOR_A_NAME + [429]
