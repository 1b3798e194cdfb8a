"""What commands and failures leave on the disk."""

import os
import resource
import signal
import subprocess
import sys
import threading

import pytest
from sqlalchemy import text

from tests.browser.dashboard import Dashboard
from tests.store.test_operations import full_disk
from tests.support import endpoint_flags, tagged, until
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.files.replacing import overwriting
from turnscore.core.paths import ROOT
from turnscore.core.store.cases import add_cases
from turnscore.core.store.sets import create_set
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import open_store


def test_a_full_disk_leaves_the_old_file(tmp_path):
    class Filling:
        """The disk fills once the content is whole."""

        def __iter__(self):
            yield b"new"
            self.disk = full_disk()
            self.disk.__enter__()

    (old := tmp_path / "results.csv").write_text("old")
    content = Filling()
    try:
        with pytest.raises(UserError, match="too large"):
            Terminal().write(str(old), content)
    finally:
        content.disk.__exit__(None, None, None)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_overwritten_file_keeps_its_link_and_permissions(tmp_path):
    (real := tmp_path / "real").touch(0o640)
    (link := tmp_path / "link").symlink_to(real)
    with overwriting(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o640)


@pytest.mark.parametrize(
    ("command", "code"),
    [("backup -o good.zip", 2), ("tasks", 0), ("sets list", 0), ("accounts list", 0), ("export 1", 2), ("resume", 2)],
)
def test_a_command_that_only_reads_creates_no_store(tmp_path, monkeypatch, command, code):
    monkeypatch.chdir(tmp_path)
    (good := tmp_path / "good.zip").write_text("the last good backup")
    assert execute(command.split(), Terminal()) == code
    assert (list(tmp_path.iterdir()), good.read_text()) == ([good], "the last good backup")


def test_a_first_start_on_a_full_disk_leaves_nothing_broken(tmp_path):
    with full_disk(), pytest.raises(UserError, match="cannot be opened"):
        open_store(tmp_path / "home")
    open_store(tmp_path / "home").close()


@pytest.mark.slow
def test_the_server_starts_on_a_full_disk(store, tmp_path):
    store.close()
    limited = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (0, 0));"
    limited += "import turnscore.core.cli.main as m; m.run_and_exit()"
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", limited, "serve", "--port", str(Dashboard.free_port())]
    with subprocess.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True) as server:
        started = any("Started, with the store" in line for line in server.stderr)
        server.terminate()
        rest = server.stderr.read()
    assert started and "Stopped." in rest


def test_a_second_command_waits_for_the_store(store, turnscore, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with turnscore.start("tasks") as second:
        assert any(line.endswith(" turnscore.core.store.locking\n") for line in second.stderr)
        threading.Timer(1.5, store.close).start()
        second.communicate()
    assert second.returncode == 0


def test_sigterm_stops_a_run_as_ctrl_c_does_and_open_files_are_no_limit(turnscore, serve, tmp_path):
    (tmp_path / "set.csv").write_text("question\n" + "".join(f"question {n}\n" for n in range(300)))
    gate = threading.Event()
    server = serve(lambda request: gate.wait() and tagged(request))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, limits[1]))
    try:
        run = turnscore.start("run", "set.csv", *endpoint_flags(server.url), "--concurrency", "100", "--json")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    until(lambda: len(server.requests) == 100)
    run.send_signal(signal.SIGTERM)
    assert any("Stopping" in line for line in run.stderr)
    gate.set()
    assert '"status":"stopped"' in run.communicate()[0]


def test_the_memory_limit_grows_with_the_rows_and_gives_way_to_a_query(store):
    def limit():
        return store.scalar(text("SELECT parse_formatted_bytes(current_setting('memory_limit'))"))

    usual = limit()
    assert store.scalar(text("SELECT len(list(range)) FROM range(20_000_000)")) == 20_000_000
    store.close()
    store = open_store(store.home)
    add_cases(store, create_set(store, "Wide"), [Case((ScriptTurn("wide" * 25_000),))], "typed")
    store.close()
    store = open_store(store.home)
    assert usual < 200 * 2**20 < limit()
    store.close()
