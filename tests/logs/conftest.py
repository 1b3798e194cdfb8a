import json

import pytest
import urllib3

from tests.api.hosting import hosted
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.workspace import set_team_zone


@pytest.fixture
def command(store, tmp_path, monkeypatch, capsys):
    """`turnscore logs …` in this process, on the bot Shop. Gives the command's JSON."""
    monkeypatch.chdir(tmp_path)
    set_team_zone(store, "Asia/Shanghai")

    def call(*arguments, exits=0):
        as_json = [] if arguments[0] == "export" else ["--json"]
        status, shown = execute(["logs", *arguments, "--bot", "Shop", *as_json], Terminal(), store), capsys.readouterr()
        assert status == exits, shown
        return json.loads(shown.out) if as_json else shown.out

    return call


@pytest.fixture
def server(store):
    set_team_zone(store, "UTC")
    with hosted(store) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def send(server):
    def request(method, path, status=200, **options):
        response = urllib3.request(method, server + path, **options)
        assert response.status == status, response.data
        return response.json()

    return request
