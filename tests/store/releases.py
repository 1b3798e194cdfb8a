"""What a release stored and reported, as the folders format_1 and format_2 keep it."""

import json
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import ZipFile

import duckdb
import httpx2
import pytest
from msgspec import to_builtins

from tests.api.hosting import hosted
from tests.knowledge.documents import write_cases
from tests.learning.test_optimising import literal
from tests.support import group_by_reply, tagged, until
from tests.tasks.simulating import cast
from turnscore.core.background.lifecycle import all_running, interrupt_all
from turnscore.core.store.archive import DATABASE
from turnscore.core.workspace import open_store

WITH_ADDRESSES = ["draft", "endpoint", "url", "bot", "simulator", "judge", "model"]


class Release:
    def __init__(self, format):
        self.folder = Path(__file__).parent / f"format_{format}"
        self.backup = self.folder / "backup.zip"
        self.expected = json.loads((self.folder / "expected.json").read_text("utf-8"))
        self.given = self.expected["given"]

    def unpacked(self, home):
        with ZipFile(self.backup) as archive:
            archive.extractall(home)
        return home

    @contextmanager
    def served_by(self, server, home):
        """The upgraded store, as if its bots and judges had always been at `server`."""
        with duckdb.connect(self.unpacked(home) / DATABASE) as database:
            query = "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal AND column_name IN ?"
            for table, column in database.execute(query, [WITH_ADDRESSES]).fetchall():
                moved = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(moved, [self.given["url"], server.url])
        with closing(open_store(home)) as store:
            yield store
            interrupt_all(store)

    @contextmanager
    def api(self, store):
        """Gives a function that asks the API with the release's token. With a `body` it posts."""
        headers = {"Authorization": f"Bearer {self.given['token']}"}
        with hosted(store) as port, httpx2.Client(headers=headers, trust_env=False, timeout=60) as client:

            def ask(path, body=None):
                url = f"http://127.0.0.1:{port}{'' if path.startswith('/v1') else '/api'}{path}"
                answer = client.request("GET" if body is None else "POST", url, json=body).raise_for_status()
                return [json.loads(line) for line in answer.iter_lines()] if path.endswith("/export") else answer.json()

            yield ask


def answer(request):
    """As the fakes answered when the stores were written."""
    if request.model != "judge":
        return {"bot": tagged, "literal": literal}[request.model](request)
    if "passage" in request.data:
        return write_cases(request)
    if "persona" in request.data:
        return cast()(request)
    return group_by_reply(request) if "items" in request.data else tagged(request)


def differences(found, expected, ignored, path=""):
    """Keys that have been added since are no difference."""
    if isinstance(found, dict) and isinstance(expected, dict) and expected:
        for key in expected.keys() - ignored:
            yield from differences(found.get(key, "(missing)"), expected[key], ignored, f"{path}/{key}")
    elif isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        for n, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, ignored, f"{path}/{n}")
    elif found != (pytest.approx(expected) if isinstance(expected, float) else expected):
        yield f"{path}: {found!r}, not {expected!r}"


def assert_same(found, expected, but=()):
    """Apart from a method's digest, and the 95th percentile, which format 1's release misreckoned."""
    unlike = list(differences(json.loads(json.dumps(to_builtins(found))), expected, {"method", "p95", *but}))
    assert not unlike, "\n".join(unlike)


def settle(store):
    until(lambda: not all_running(store))
