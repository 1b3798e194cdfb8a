"""Tasks on a real scheduler and real worker processes."""

import os
import socket
import sys
import threading
from contextlib import contextmanager

import pytest
from distributed import Client, Security

from tests.support import Command, error, make_task, run_task, scripts, sessions_of, tagged, until
from turnscore.core.background.cluster import PEM, full_address, get_cluster, set_cluster, tried
from turnscore.core.endpoints.keys import Keys
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks import control
from turnscore.core.values.authors import ForbiddenError, Person, acting_as
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import open_store

SESSIONS = int(os.environ.get("CLUSTER_SESSIONS", 60))
KEY = "sk-for-no-log"


@contextmanager
def node(turnscore, role, address):
    log = turnscore.folder / "dask.log"
    with log.open("a") as output:
        process = turnscore.start("cluster", role, address, output=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def new_pem(path):
    made = Security.temporary()
    path.write_text(made.tls_client_key + made.tls_client_cert)
    return str(path)


class Counting:
    """The usual bot and judge, which notes the most calls it has had at once."""

    def __init__(self, midway):
        self.lock, self.now, self.most, self.total, self.midway = threading.Lock(), 0, 0, 0, midway

    def __call__(self, request):
        with self.lock:
            self.now, self.total = self.now + 1, self.total + 1
            self.most = max(self.most, self.now)
            if self.total == SESSIONS:
                self.midway()
        threading.Event().wait(0.02)
        with self.lock:
            self.now -= 1
        return tagged(request)


def results(sessions):
    return [(session.session_id, session.score, session.replies) for session in sessions]


def test_a_cluster_from_its_start_to_its_loss(store, serve, turnscore, tmp_path, monkeypatch):
    monkeypatch.setenv(PEM, new_pem(tmp_path / "cluster.pem"))
    monkeypatch.setattr("turnscore.core.background.dask.executor.WORKERLESS_SECONDS", 0.5)
    address, log, cases = f"tls://127.0.0.1:{free_port()}", tmp_path / "dask.log", scripts(SESSIONS, turns=2)
    alone = open_store(tmp_path / "alone")
    expected = results(run_task(alone, make_task(alone, cases, serve().url)))
    alone.close()

    with node(turnscore, "scheduler", address) as scheduler:
        until(lambda: "Scheduler at" in log.read_text())
        with pytest.raises(UserError, match="no workers"):
            set_cluster(store, address)
        with node(turnscore, "worker", address) as first, node(turnscore, "worker", address) as second:
            until(lambda: log.read_text().count("Registered to") == 2)
            set_cluster(store, address)

            # One worker dies midway.
            counting = Counting(first.kill)
            server = serve(counting)
            task_id = make_task(store, cases, server.url, concurrency=8)
            work = control.start(store, task_id, Keys(KEY, KEY))
            assert work.finished.wait(600)
            assert first.poll() is not None
            assert (get_task(store, task_id).status, work.done) == ("done", SESSIONS)
            assert results(sessions_of(store, task_id)) == expected
            assert counting.most <= 8
            assert {request.headers["Authorization"] for request in server.requests} == {f"Bearer {KEY}"}

            # A stop reaches jobs that are waiting to retry: they come back, and are not just abandoned.
            monkeypatch.setattr("turnscore.core.background.window.GRACE_SECONDS", 600)
            busy = serve(lambda _: error(503, "Busy", Retry_After=50))
            waiting = make_task(store, scripts(3), busy.url)
            work = control.start(store, waiting)
            until(lambda: len(busy.requests) == 3)
            control.stop(store, waiting)
            assert work.finished.wait(40)
            assert (get_task(store, waiting).status, len(busy.requests)) == ("stopped", 3)

            # The last worker dies.
            work = control.start(store, waiting)
            until(lambda: len(busy.requests) == 6)
            second.kill()
            assert work.finished.wait(40)
            assert "没有工作节点" in get_task(store, waiting).failure.message.text("zh-CN")
        scheduler.kill()

    assert KEY not in log.read_text()
    assert "question" not in log.read_text()
    busy.handler = tagged
    assert control.start(store, waiting, cluster="").finished.wait(60)
    assert get_task(store, waiting).status == "done"


def test_an_unreachable_scheduler_is_refused_and_not_saved(store, monkeypatch):
    monkeypatch.setattr("turnscore.core.background.dask.executor.ANSWER_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="does not answer"):
            set_cluster(store, f"127.0.0.1:{silent.getsockname()[1]}")
    assert get_cluster(store) == ""


@pytest.mark.parametrize(
    ("typed", "full"),
    [
        (" localhost ", "tls://localhost:8786"),
        ("TCP://127.0.0.1:9/", "tls://127.0.0.1:9"),
        ("[::1]:9", "tls://[::1]:9"),
        ("dask.example:9", "tls://dask.example:9"),
    ],
)
def test_an_address_as_typed(typed, full):
    assert full_address(typed) == full


@pytest.mark.parametrize("typed", ["tcp://dask.example", "tcp://0.0.0.0:1", "tcp://127.0.0.1.example"])
def test_only_loopback_may_be_plain(typed):
    with pytest.raises(UserError, match="not encrypted"):
        full_address(typed)


@pytest.mark.parametrize("typed", ["http://localhost", "localhost:port", "tcp://:1", "a b", "tcp://a@localhost", "["])
def test_a_malformed_address(typed):
    with pytest.raises(UserError, match="looks like"):
        full_address(typed)


def test_what_naming_a_cluster_takes(monkeypatch):
    port = free_port()
    with acting_as(Person("member", admin=False)), pytest.raises(ForbiddenError):
        tried(f"127.0.0.1:{port}")
    with pytest.raises(UserError, match=PEM):
        tried(f"tls://dask.invalid:{port}")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match="cluster extra"):
        tried(f"127.0.0.1:{port}")


@pytest.mark.slow
def test_a_run_imports_neither_dask_nor_the_models_sdk_unless_it_needs_them(serve, tmp_path):
    (tmp_path / "set.csv").write_text("question,ground_truth\nHello,Hello\n")
    imported = Command(tmp_path)("run", "set.csv", "--bot-url", serve().url, PYTHONPROFILEIMPORTTIME="1").stderr
    assert " turnscore.core.background.cluster\n" in imported
    assert " distributed\n" not in imported
    assert " openai.types\n" not in imported


def test_a_cluster_on_loopback_admits_only_its_owner(turnscore, tmp_path):
    port = free_port()

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with node(turnscore, "scheduler", f"tcp://127.0.0.1:{port}"):
        until(listening)
        with pytest.raises(UserError, match="no workers"):
            tried(f"tcp://127.0.0.1:{port}")
        with pytest.raises(OSError):
            Client(f"tcp://127.0.0.1:{port}", timeout=0.5)
    assert (tmp_path / "config/turnscore/cluster.pem").stat().st_mode & 0o077 == 0
