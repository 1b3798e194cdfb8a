import json

import pytest

from tests.store.releases import answer
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal


@pytest.fixture
def server(serve):
    return serve(answer)


@pytest.fixture
def command(capsys):
    def run(store, *arguments, exits=0):
        code = execute([*map(str, arguments)], Terminal(), store)
        out, err = capsys.readouterr()
        assert code == exits, out + err
        return json.loads(out) if "--json" in arguments else out

    return run
