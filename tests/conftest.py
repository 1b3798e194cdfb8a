import gc
import os
from contextlib import ExitStack

import pytest

from tests.support import Command, Server, fake_endpoint
from turnscore.core.background.lifecycle import interrupt_all
from turnscore.core.workspace import open_store

gc.set_threshold(50_000, 20, 100)  # as the command does


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("TURNSCORE_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TURNSCORE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr("turnscore.core.calls.retrying.FIRST_WAIT", 0.001)


@pytest.fixture
def store(tmp_path):
    opened = open_store(tmp_path / "home")
    yield opened
    interrupt_all(opened)
    opened.close()


@pytest.fixture
def serve():
    """Starts loopback servers: `serve(handler)`, where `handler(request)` returns a `Response` or a reply's text."""
    with ExitStack() as stack:
        yield lambda *handler: stack.enter_context(Server(*handler))


@pytest.fixture
def fake():
    """Starts the benchmark's fake endpoint with the given flags, and returns its URL."""
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(fake_endpoint(*flags))


@pytest.fixture
def turnscore(tmp_path):
    return Command(tmp_path)
