"""The API behind the real gate, on loopback, without the dashboard."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from tests.support import until
from turnscore.core.access.accounts import add_account
from turnscore.core.access.gate import Gate
from turnscore.core.access.tokens import make_token
from turnscore.core.api.server import create_api, create_otlp


@contextmanager
def hosted(store):
    """Gives the port."""
    app = Gate(
        Starlette(routes=[Mount("/api", create_api(lambda: store)), Mount("/v1", create_otlp(lambda: store))]),
        lambda: store,
        "127.0.0.1",
    )
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


def token_of(store, name):
    """Of a new account. The first is an admin, and the others are members."""
    add_account(store, name, "a long enough password")
    return make_token(store, name, "test")
