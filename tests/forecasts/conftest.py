import pytest

from tests.forecasts.support import Commands, endpoints


@pytest.fixture
def server(serve):
    return serve(endpoints)


@pytest.fixture
def command(store, server, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Commands(store, capsys, server.url)
