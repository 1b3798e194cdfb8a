"""What holds for a store of any earlier format."""

from zipfile import ZipFile

import duckdb
import pytest

from tests.store.releases import Release
from turnscore.core.store import migrations
from turnscore.core.store.archive import DATABASE
from turnscore.core.store.migrations import format_in, latest_format
from turnscore.core.workspace import open_store


def columns_in(home):
    query = "SELECT table_name, column_name, data_type, is_nullable, column_default FROM duckdb_columns()"
    with duckdb.connect(home / DATABASE, read_only=True) as database:
        return set(database.execute(f"{query} WHERE NOT internal").fetchall())


@pytest.mark.parametrize("format", [1, 2])
def test_it_is_upgraded_once_after_a_backup_and_gets_the_columns_of_a_new_store(format, store, tmp_path):
    home = Release(format).unpacked(tmp_path / "old")
    before, kept = (home / DATABASE).read_bytes(), home / "backups" / f"before-upgrade-{format}.zip"
    assert format_in(home) == format
    open_store(home).close()
    assert format_in(home) == latest_format()
    with ZipFile(kept) as archive:
        assert archive.read(DATABASE) == before
    kept.unlink()
    open_store(home).close()
    assert list(kept.parent.iterdir()) == []
    store.close()
    assert columns_in(home) == columns_in(store.home)


def test_the_step_to_format_2_leaves_the_tables_that_its_release_wrote(tmp_path, monkeypatch):
    monkeypatch.setattr(migrations, "STEPS", migrations.STEPS[:1])
    monkeypatch.setattr(migrations, "_add_what_is_new", lambda _: None)
    migrations.prepare(home := Release(1).unpacked(tmp_path / "1"))
    assert columns_in(home) == columns_in(Release(2).unpacked(tmp_path / "2"))
