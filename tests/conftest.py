import gc
import os
import shutil
import sys
from contextlib import ExitStack

import pytest

from tests.support import ForkedCommand, Server, fake_endpoint
from turnscore.core.background.lifecycle import interrupt_all
from turnscore.core.workspace import open_store

gc.set_threshold(50_000, 20, 100)  # as the command does
sys.dont_write_bytecode = False  # or every run and every command would compile the source again
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

MARKS = {"browser": pytest.mark.browser, "turnscore": pytest.mark.slow}  # by the fixture that a test uses


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in MARKS.keys() & set(item.fixturenames):
            item.add_marker(MARKS[fixture])


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("TURNSCORE_", "OPENAI_", "LC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TURNSCORE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr("turnscore.core.calls.retrying.FIRST_WAIT", 0.001)


@pytest.fixture(scope="session")
def new_store(tmp_path_factory):
    """The folder of one, since copying it is quicker than making it."""
    open_store(home := tmp_path_factory.mktemp("new") / "home").close()
    return home


@pytest.fixture
def store(tmp_path, new_store):
    home = tmp_path / "home"
    opened = open_store(home if home.exists() else shutil.copytree(new_store, home))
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
    return ForkedCommand(tmp_path)
