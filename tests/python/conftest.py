import shutil

import pytest

from tests.api.hosting import hosted, token_of
from turnscore.core.cli import address


@pytest.fixture(autouse=True)
def project(tmp_path, new_store, monkeypatch):
    """The current folder, beside a store that nobody holds."""
    shutil.copytree(new_store, tmp_path / "home")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def dashboard(store):
    """The address of a server that holds the store."""
    with hosted(store) as port, address.published(store.home, "127.0.0.1", port, False):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(params=["here", "beside the dashboard", "as a member, with server="])
def where(request, monkeypatch, tmp_path):
    """The keywords that say where to run."""
    if request.param == "here":
        return {}
    url = request.getfixturevalue("dashboard")
    if request.param == "beside the dashboard":
        return {}
    store = request.getfixturevalue("store")
    token_of(store, "admin")
    monkeypatch.setenv("TURNSCORE_TOKEN", token_of(store, "member"))
    monkeypatch.setenv("TURNSCORE_HOME", str(tmp_path / "another machine"))
    return {"server": url}
