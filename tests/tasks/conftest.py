import json

import pytest

from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal


@pytest.fixture
def command(store, tmp_path, monkeypatch, capsys):
    """Runs in this process, for speed. Gives the command's JSON, and keeps what else it said in `command.notes`."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, exits=0):
        assert execute([*map(str, arguments), "--json"], Terminal(), store) == exits
        out, call.notes = capsys.readouterr()
        return json.loads(out)

    return call
