import json
from contextlib import closing

import pytest

from tests.store.releases import answer
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.workspace import open_store


@pytest.fixture
def server(serve):
    return serve(answer)


@pytest.fixture(scope="module")
def old(request, tmp_path_factory):
    """The upgraded store of the module's `RELEASE`, for tests that change nothing of it."""
    with closing(open_store(request.module.RELEASE.unpacked(tmp_path_factory.mktemp("old")))) as store:
        yield store


@pytest.fixture
def live(request, tmp_path, server):
    """The same, to be changed, with its bots and judges at `server`."""
    with request.module.RELEASE.served_by(server, tmp_path / "live") as store:
        yield store


@pytest.fixture
def command(capsys):
    def run(store, *arguments, exits=0):
        code = execute([*map(str, arguments)], Terminal(), store)
        out, err = capsys.readouterr()
        assert code == exits, out + err
        return json.loads(out) if "--json" in arguments else out

    return run
