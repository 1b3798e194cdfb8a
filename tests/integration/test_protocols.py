"""The recipes of the docs, against servers that the protocols' own libraries speak for."""

from pathlib import Path

import pytest

from tests.bots.recipes import NAMES, check_recipe
from tests.browser.dashboard import Dashboard
from tests.integration.servers import answers, installed, running


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    port = Dashboard.free_port()
    command = [installed("protocols/bin/python"), Path(__file__).with_name("protocol_servers.py"), port]
    with running(command, tmp_path_factory.mktemp("protocols"), lambda: answers(f"http://127.0.0.1:{port}/")):
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("name", NAMES)
def test_a_recipe_of_the_docs_works(url, name):
    played = check_recipe(name, f"{url}/{name}")
    assert played.usage.tokens_in == (20 if name == "responses" else 0)
