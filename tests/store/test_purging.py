"""Deleted text leaves the disk while the store stays in use."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from tests.logs.support import conversation, log_with, stored
from tests.pages.conftest import tab  # noqa: F401 - a fixture
from tests.store.test_operations import full_disk
from tests.support import make_task, run_task, sessions_of, until
from turnscore.core.access.backups import backup_chunks, restore
from turnscore.core.logs.retention import retention_days, set_retention
from turnscore.core.schedules import housekeeping
from turnscore.core.store import database, purging
from turnscore.core.store.archive import DATABASE
from turnscore.core.store.cases import add_cases
from turnscore.core.store.purging import latest_erasure, purge
from turnscore.core.store.sets import create_set, delete_set, list_sets
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks import control
from turnscore.core.values.authors import ForbiddenError, Person, acting_as
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.workspace import open_store


def on_disk(store, word):
    """Read by another process, since closing a file here would release DuckDB's lock on it."""
    return subprocess.run(["grep", "-rqa", word, store.home], check=False).returncode == 0


def set_saying(store, word):
    add_cases(store, set_id := create_set(store, word), [Case((ScriptTurn(word, word, word),))], "typed")
    return set_id


def aged(name, days):
    return conversation(name, (name, name), time=datetime.now(UTC) - timedelta(days))


def after_the_copy(monkeypatch, store, action):
    """Has the action run when the store has been copied, and before the copy catches up."""
    usual = store.without_writers
    monkeypatch.setattr(store, "without_writers", lambda: (monkeypatch.undo(), action(), usual())[-1])


def test_deleted_text_goes_and_the_rest_stays(store):
    kept = make_task(store, [Case((ScriptTurn("a", "b", "c"),))] * 2)
    run_task(store, task_id := make_task(store, [Case((ScriptTurn("Zq7Zq7", "Zq7Zq7", "Zq7Zq7"),))]))
    set_id = get_task(store, task_id).set_id
    control.delete(store, task_id)
    delete_set(store, set_id)
    assert on_disk(store, "Zq7Zq7") and purge(store)
    assert not on_disk(store, "Zq7Zq7") and latest_erasure(store) is None
    assert len(sessions_of(store, kept)) == 2
    assert create_set(store, "New") > set_id
    assert sorted(path.name for path in store.home.iterdir()) == ["store.lock", DATABASE, f"{DATABASE}.wal"]


def test_deleting_nothing_or_starting_again_copies_nothing(store):
    delete_set(store, 7)
    assert latest_erasure(store) is None
    delete_set(store, set_saying(store, "Zq7Zq7"))
    store.close()
    file = (store.home / DATABASE).stat().st_ino
    with closing(open_store(store.home)) as again:
        assert latest_erasure(again) and (store.home / DATABASE).stat().st_ino == file


def test_what_is_written_during_the_copy_is_kept(store, monkeypatch):
    store.execute(text("CREATE TABLE t AS SELECT range % 5000 AS n, NULL::INTEGER[] AS l FROM range(10000)"))
    delete_set(store, set_saying(store, "Zq7Zq7"))
    later, wanted = set_saying(store, "Xw8Xw8"), []

    def write():
        changes = "INSERT INTO t VALUES (1, NULL)", "UPDATE t SET l = [] WHERE n = 2", "DELETE FROM t WHERE rowid = 3"
        store.execute(*map(text, changes), text("UPDATE t SET n = -n WHERE n > 4000"))
        delete_set(store, later)
        create_set(store, "Meanwhile")
        wanted.extend(store.rows(text("FROM t ORDER BY ALL")))

    after_the_copy(monkeypatch, store, write)
    assert purge(store)
    assert store.rows(text("FROM t ORDER BY ALL")) == wanted
    assert [(each.id, each.name) for each in list_sets(store)] == [(3, "Meanwhile")]
    assert latest_erasure(store) and purge(store) and not on_disk(store, "Xw8Xw8")
    assert create_set(store, "Afterwards") == 4


def test_readers_and_writers_go_on_through_purges(store):
    enough, made = threading.Event(), []

    def work(name):
        while not enough.wait(0.01):
            made.append(create_set(store, f"{name} {len(made)}"))
            assert list_sets(store)

    threads = [threading.Thread(target=work, args=(name,)) for name in "ab"]
    for thread in threads:
        thread.start()
    try:
        for _ in range(3):
            delete_set(store, create_set(store, "Gone"))
            assert purge(store)
        assert all(thread.is_alive() for thread in threads)
    finally:
        enough.set()
        for thread in threads:
            thread.join()
    assert sorted(each.id for each in list_sets(store)) == sorted(made) != []


def test_it_waits_for_a_backup_a_second_opener_and_room(store, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "READERS_SECONDS", 0.01)
    set_saying(store, "Kept")
    delete_set(store, set_saying(store, "Zq7Zq7"))
    chunks = backup_chunks(store, False)
    first = next(chunks)
    assert not purge(store)
    (tmp_path / "b.zip").write_bytes(first + b"".join(chunks))
    with closing(open_store(store.home)):
        assert not purge(store)
    with full_disk():
        assert not purge(store)
    assert purge(store) and not on_disk(store, "Zq7Zq7")
    restore(tmp_path / "new", tmp_path / "b.zip")
    with closing(open_store(tmp_path / "new")) as restored:
        assert [each.name for each in list_sets(restored)] == ["Kept"] and not on_disk(restored, "Zq7Zq7")


def test_a_command_purges_before_it_exits(store, turnscore):
    log_with(store, [aged("Zq7Zq7", 40), aged("recent", 1)])
    store.close()
    assert "1 conversation would go" in turnscore("logs", "keep", "--days", 30, exits=2).stderr
    assert turnscore.json("logs", "keep", "--days", 30, "--yes") == {"days": 30, "deleted": 1}
    assert not on_disk(store, "Zq7Zq7")
    assert turnscore.json("logs", "keep", "--forever") == {"days": None, "deleted": 0}


def test_a_server_deletes_what_expires_and_purges_it(store, monkeypatch):
    monkeypatch.setattr(housekeeping, "LOOK_SECONDS", 0.01)
    with acting_as(Person("member", admin=False)), pytest.raises(ForbiddenError):
        set_retention(store, 30)
    set_retention(store, 30)
    log = log_with(store, [aged("Zq7Zq7", 32), aged("recent", 29)])
    with housekeeping.keeping_house(store):
        until(lambda: len(stored(store, log)) == 1 and not latest_erasure(store))
    assert stored(store, log)[0].id == "recent" and not on_disk(store, "Zq7Zq7")


def test_a_shutdown_interrupts_a_copy(store, monkeypatch):
    monkeypatch.setattr(housekeeping, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(purging, "COLUMNS", "SELECT max(hash(range)) FROM range(1000000000000000)")
    delete_set(store, set_saying(store, "Zq7Zq7"))
    with housekeeping.keeping_house(store):
        until(lambda: list(store.home.glob(f".turnscore-*/{DATABASE}")))
    assert latest_erasure(store) and not list(store.home.glob(".turnscore-*"))


def test_the_setting_says_what_goes_first(store, tab):  # noqa: F811
    log = log_with(store, [aged("old", 200)])
    page = tab("settings").fill("Delete old conversations", True).fill("Days to keep a conversation", 0)
    assert page.errors == ["Enter a number from 1 to 36,500."]
    page.fill("Days to keep a conversation", 100).app.button("retention-save").click()
    assert "1 conversation is older already" in page.run().text
    assert (retention_days(store), len(stored(store, log))) == (None, 1)
    page.fill("Days to keep a conversation", 365).app.button("retention-save").click()
    assert "deleted after 365 days" in page.run().text


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a killed backup leaves its draft")
def test_killed_copies_leave_no_files(store, tmp_path):
    delete_set(store, set_saying(store, "Zq7Zq7"))
    store.close()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    code = f"""
import os, pathlib
from turnscore.core.files.replacing import replacing
from turnscore.core.store.purging import purge
from turnscore.core.workspace import open_store
store = open_store(pathlib.Path({os.fspath(store.home)!r}))
store.without_writers = lambda: os.kill(os.getpid(), 9)
with replacing(pathlib.Path({os.fspath(elsewhere / "b.zip")!r})):
    purge(store)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -signal.SIGKILL
    assert list(elsewhere.iterdir()) == [] != list(store.home.glob(".turnscore-*"))
    with closing(open_store(store.home)) as again:
        assert list(store.home.glob(".turnscore-*")) == [] and purge(again) and not on_disk(again, "Zq7Zq7")
