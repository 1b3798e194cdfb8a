"""A store's files, and a backup's: a ZIP of those files or of a dump, whose checksums tell a damaged one."""

import shutil
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from turnscore.core.files.replacing import DRAFT, replacing
from turnscore.core.values.i18n import UserError

DATABASE = "turnscore.duckdb"
SCHEMA = "schema.json"  # in a dump, which has no database


def database_files(home: Path) -> list[Path]:
    """The database and its logs, which hold its latest writes."""
    return sorted(path for path in home.glob(f"{DATABASE}*") if path.is_file())


def remove_drafts(home: Path) -> None:
    """What a killed process left of a copy, or DuckDB of a query that did not fit in memory."""
    for path in [*home.glob(f"{DRAFT}*"), *home.glob(f"backups/{DRAFT}*"), *home.glob(f"{DATABASE}.tmp")]:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def backups_folder(home: Path) -> Path:
    folder = home / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def pack(files: Iterable[Path], target: Path) -> None:
    with (
        replacing(target) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        for path in files:
            archive.write(path, path.name)


def unpack(source: Path, folder: Path, *beside: str) -> None:
    """Checks the whole, and takes out those that are there of the database and the files named `beside`."""
    try:
        with zipfile.ZipFile(source) as archive:
            if not {DATABASE, SCHEMA} & set(archive.namelist()) or archive.testzip():
                raise zipfile.BadZipFile
            for name in archive.namelist():
                if name == Path(name).name and name.startswith((DATABASE, *beside)):
                    with archive.open(name) as packed, replacing(folder / name) as file:
                        shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise not_a_backup(source) from None


def not_a_backup(source: Path) -> UserError:
    return UserError("{path} is damaged, or is not a turnscore backup. Nothing was changed.", path=source)
