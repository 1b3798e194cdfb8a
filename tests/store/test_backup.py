"""Backups, restores and upgrades, on real files."""

import shutil
import threading
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import text

from tests.store.releases import Release
from tests.store.test_operations import full_disk
from tests.support import make_task, run_task, scripts, sessions_of, tagged, until
from turnscore.core.access.backups import backup_chunks, restore, save_backup
from turnscore.core.background.lifecycle import resume_all
from turnscore.core.files.replacing import replacing
from turnscore.core.store import migrations
from turnscore.core.store.archive import DATABASE, SCHEMA, pack
from turnscore.core.store.endpoints import get_key, set_key
from turnscore.core.store.sets import create_set, find_set
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks import control
from turnscore.core.values.authors import ForbiddenError, Person, acting_as
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import open_store


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.slow
def test_a_backup_taken_mid_task_restores_and_resumes(store, serve, tmp_path):
    calls = threading.Semaphore(30)
    server = serve(lambda request: (request.model == "bot" or calls.acquire()) and tagged(request))
    task_id = make_task(store, scripts(100), server.url, concurrency=4)
    work = control.start(store, task_id)
    until(lambda: sum(session.score is not None for session in sessions_of(store, task_id)) >= 20)
    backup = save_backup(store, False)
    calls.release(1000)
    assert work.finished.wait(60)
    assert backup.stat().st_mode & 0o777 == 0o600

    restore(tmp_path / "new", backup)
    restored = open_store(tmp_path / "new")
    left = [session for session in sessions_of(restored, task_id) if session.score is None]
    assert 70 <= len(left) <= 80
    server.requests.clear()
    resume_all(restored)
    until(lambda: get_task(restored, task_id).status == "done")
    assert len(server.calls("judge")) == len(left)
    assert [s.score for s in sessions_of(restored, task_id)] == [s.score for s in sessions_of(store, task_id)]
    assert make_task(restored, scripts(1), server.url) > task_id
    restored.close()


def test_a_backup_is_of_one_moment_while_writes_go_on(store, tmp_path):
    store.execute(*(text(f"CREATE TABLE {name} AS FROM range(200000)") for name in ("a", "z")))
    enough = threading.Event()

    def write():
        while not enough.is_set():
            store.execute(text("INSERT INTO a VALUES (1)"), text("INSERT INTO z VALUES (1)"))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        until(lambda: store.scalar(text("SELECT count(*) FROM a")) > 200000)
        backup = save_backup(store, False)
    finally:
        enough.set()
        writer.join()
    restore(tmp_path / "new", backup)
    restored = open_store(tmp_path / "new")
    a, z = (restored.scalar(text(f"SELECT count(*) FROM {name}")) for name in ("a", "z"))
    assert 200000 < a == z < store.scalar(text("SELECT count(*) FROM a"))
    restored.close()


@pytest.mark.parametrize(
    ("with_secret", "where", "key"), [(False, "new", ""), (True, "new", "k"), (False, "home", "k")]
)
def test_keys_travel_only_when_asked_to(store, tmp_path, with_secret, where, key):
    set_key(store, 1, "url", "k")
    backup = save_backup(store, with_secret)
    store.close()
    assert restore(tmp_path / where, backup).with_secret == with_secret
    restored = open_store(tmp_path / where)
    assert get_key(restored, 1, "url") == key
    set_key(restored, 1, "url", "again")
    assert get_key(restored, 1, "url") == "again"
    restored.close()


def test_a_backup_holds_every_row_and_needs_no_disk(tmp_path):
    def contents(store):
        tables = [name for (name,) in store.rows(text("SHOW TABLES"))]
        schema = "SELECT sql FROM duckdb_tables() UNION ALL SELECT sql FROM duckdb_sequences() ORDER BY ALL"
        return {name: store.rows(text(f"FROM {name}")) for name in tables}, store.rows(text(schema))

    with closing(open_store(Release(2).unpacked(tmp_path / "old"))) as store:
        with full_disk():
            backup = b"".join(backup_chunks(store, False))
        (tmp_path / "b.zip").write_bytes(backup)
        restore(tmp_path / "new", tmp_path / "b.zip")
        with closing(open_store(tmp_path / "new")) as restored:
            assert contents(restored) == contents(store)


def test_only_an_admin_backs_up(store):
    with acting_as(Person("member", admin=False)), pytest.raises(ForbiddenError):
        save_backup(store, False)


def test_the_commands_keep_the_store_that_is_replaced(store, turnscore, tmp_path):
    store.close()
    turnscore("backup", "-o", "b.zip")
    assert (tmp_path / "b.zip").stat().st_mode & 0o777 == 0o600
    store = open_store(store.home)
    create_set(store, "Later")
    assert "is using the store" in turnscore("restore", "b.zip", exits=2).stderr
    store.close()
    kept = open_store(tmp_path / turnscore.json("restore", "b.zip")["replaced"])
    assert find_set(kept, "Later")
    kept.close()
    with pytest.raises(UserError):
        find_set(store, "Later")


def test_a_damaged_store_can_be_restored_over(store):
    create_set(store, "Kept")
    backup = save_backup(store, False)
    store.close()
    (store.home / DATABASE).write_bytes(b"rubbish" * 5000)
    with pytest.raises(UserError, match="cannot be opened"):
        open_store(store.home)
    restore(store.home, backup)
    assert find_set(store, "Kept")


def test_a_bad_backup_changes_nothing(store, tmp_path, monkeypatch):
    good, bad = save_backup(store, False).read_bytes(), tmp_path / "bad.zip"
    store.execute(text("UPDATE format SET version = version + 1"))
    newer = save_backup(store, False).read_bytes()
    store.close()

    def holding(name):
        with zipfile.ZipFile(bad, "w") as archive:
            archive.writestr(name, "text")
        return bad.read_bytes()

    middle, before = len(good) // 2, files_in(store.home)
    flipped = good[:middle] + b"sixteen bytes!!!" + good[middle + 16 :]
    for content in (b"", b"text", good[:middle], flipped, holding("a.txt"), holding(DATABASE), holding(SCHEMA), newer):
        bad.write_bytes(content)
        with pytest.raises(UserError, match="newer turnscore" if content is newer else "damaged, or is not"):
            restore(store.home, bad)
    with pytest.raises(UserError, match="No such file"):
        restore(store.home, tmp_path / "missing.zip")
    assert files_in(store.home) == before


def test_a_good_file_outlives_a_write_that_fails(tmp_path):
    with replacing(tmp_path / "b.zip") as file:
        file.write(b"good")
    with pytest.raises(FileNotFoundError):
        pack([tmp_path / "b.zip", tmp_path / "missing"], tmp_path / "b.zip")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"good"]


def test_an_upgrade_is_backed_up_first_and_a_failed_one_is_undone(store, serve, tmp_path, monkeypatch):
    task_id = make_task(store, scripts(3), serve().url)
    scores = [session.score for session in run_task(store, task_id)]
    store.close()
    with monkeypatch.context() as later_release:
        later_release.setattr(
            migrations,
            "STEPS",
            [*migrations.STEPS, lambda it: it.exec_driver_sql("DELETE FROM verdicts; SELECT nonsense")],
        )
        with pytest.raises(UserError, match="could not be upgraded"):
            open_store(store.home)
    (backup,) = (store.home / "backups").iterdir()
    restore(tmp_path / "new", backup)
    for home in (store.home, tmp_path / "new"):
        opened = open_store(home)
        assert [session.score for session in sessions_of(opened, task_id)] == scores
        opened.close()


def test_a_newer_store_is_left_byte_for_byte(store, tmp_path):
    store.execute(text("UPDATE format SET version = version + 1"))
    crashed = shutil.copytree(store.home, tmp_path / "crashed")
    store.close()
    for home, has_log in ((crashed, True), (store.home, False)):
        before = files_in(home)
        assert (f"{DATABASE}.wal" in before) == has_log
        with pytest.raises(UserError, match="newer turnscore"):
            open_store(home)
        assert files_in(home) == before
