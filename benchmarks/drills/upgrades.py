"""`turnscore` is killed while it upgrades a store, by steps that the drill adds to the released ones."""

import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.drills.common import store_of, write_cases
from tests.support import Command, Server, endpoint_flags
from turnscore.core.paths import ROOT
from turnscore.core.store.archive import DATABASE, unpack
from turnscore.core.store.migrations import latest_format

# The first step shows if it is taken twice, or without the others.
LATER_RELEASE = """
import pathlib, sys
from turnscore.core.store.migrations import STEPS
from turnscore.core.workspace import open_store
STATEMENTS = [
    "UPDATE tasks SET name = name || '+'",
    f"CREATE TABLE slow AS SELECT md5(range::TEXT) AS text FROM range({sys.argv[2]})",
    "ALTER TABLE slow ADD COLUMN added INTEGER DEFAULT 1",
]
STEPS += [lambda connection, sql=sql: connection.exec_driver_sql(sql) for sql in STATEMENTS]
print(flush=True)
open_store(pathlib.Path(sys.argv[1])).close()
print(flush=True)
"""


def kill_an_upgrade(command: Command, pick: random.Random, rows: int = 1_000_000) -> str:
    """On a store of its own, which today's release cannot open afterwards. A copy shows the right end, and its time."""
    with TemporaryDirectory(dir=command.folder) as folder, Server() as server:
        own = Command(Path(folder))
        home, copy, restored = (own.folder / name for name in ("home", "copy", "restored"))
        own("run", write_cases(own, 50, pick.getrandbits(32))[0], *endpoint_flags(server.url))
        shutil.copytree(home, copy)
        seconds = upgrade(copy, rows)
        before, after = contents(home), contents(copy)
        assert before != after
        upgrade(home, rows, kill_after=seconds * pick.random())
        found, backup = contents(home), home / f"backups/before-upgrade-{latest_format()}.zip"
        assert found in (before, after)
        outcome = "it was upgraded" if found == after else f"it was as before, backed up: {backup.exists()}"
        if found == before:
            with store_of(own):
                pass
        upgrade(home, rows)
        restored.mkdir()
        unpack(backup, restored)
        assert (contents(home), contents(restored)) == (after, before)
    return outcome


def upgrade(home: Path, rows: int, kill_after: float | None = None) -> float:
    arguments = [sys.executable, "-c", LATER_RELEASE, home, str(rows)]
    with subprocess.Popen(arguments, cwd=ROOT, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        began = time.monotonic()
        if kill_after is None:
            assert process.stdout.readline()
        else:
            time.sleep(kill_after)
            process.kill()
        return time.monotonic() - began


def contents(home: Path) -> dict[str, list]:
    """A checksum of every table. Read-only, so that the log of a killed process stays for the next one to meet."""
    with duckdb.connect(home / DATABASE, read_only=True) as database:
        tables = [name for (name,) in database.sql("SHOW TABLES").fetchall()]
        return {name: database.sql(f'SELECT count(*), sum(hash(t)) FROM "{name}" t').fetchall() for name in tables}
