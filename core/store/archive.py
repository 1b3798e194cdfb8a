"""A backup's file: a ZIP of a store's own files, whose checksums tell a damaged one."""

import shutil
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from turnscore.core.files.replacing import replacing
from turnscore.core.values.i18n import UserError

DATABASE = "turnscore.duckdb"


def database_files(home: Path) -> list[Path]:
    """The database and its logs, which hold its latest writes."""
    return sorted(path for path in home.glob(f"{DATABASE}*") if path.is_file())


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
    """Takes out the database, and those of the files named `beside` that are there."""
    try:
        with zipfile.ZipFile(source) as archive:
            if DATABASE not in archive.namelist():
                raise zipfile.BadZipFile
            for name in archive.namelist():
                if name == Path(name).name and name.startswith((DATABASE, *beside)):
                    with archive.open(name) as packed, replacing(folder / name) as file:
                        shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise not_a_backup(source) from None


def not_a_backup(source: Path) -> UserError:
    return UserError("{path} is damaged, or is not a turnscore backup. Nothing was changed.", path=source)
