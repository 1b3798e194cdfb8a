"""Backing up an open store, and putting a backup in a closed store's place. Both are for admins."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import BinaryIO, NamedTuple

from turnscore.core.store.archive import DATABASE, backups_folder, database_files, pack, unpack
from turnscore.core.store.database import Store, StoreError
from turnscore.core.store.keys import SECRET_FILE
from turnscore.core.store.locking import holding, in_use
from turnscore.core.store.migrations import check_backup
from turnscore.core.values.authors import require_admin
from turnscore.core.values.i18n import UserError


class Restored(NamedTuple):
    replaced: Path | None  # the folder that now holds the store that was there
    with_secret: bool


def backup_name() -> str:
    return f"turnscore-{datetime.now():%Y%m%d-%H%M%S}.zip"


def save_backup(store: Store, with_secret: bool, folder: Path | None = None) -> Path:
    """Beside the store, unless given a folder. Without the secret, the API keys in it cannot be decrypted."""
    require_admin()
    secret = [path for path in [store.home / SECRET_FILE] if with_secret and path.exists()]
    try:
        target = (folder or backups_folder(store.home)) / backup_name()
        with TemporaryDirectory(dir=target.parent) as scratch:
            store.copy_to(Path(scratch, DATABASE))
            pack(database_files(Path(scratch)) + secret, target)
    except (OSError, StoreError) as error:
        raise UserError("The backup could not be made: {cause}", cause=error) from None
    return target


@contextmanager
def open_backup(store: Store, with_secret: bool) -> Iterator[BinaryIO]:
    """A backup to send elsewhere. It is made in the temporary folder, since the store's disk may be full."""
    with (
        TemporaryDirectory(prefix="turnscore-") as folder,
        save_backup(store, with_secret, Path(folder)).open("rb") as file,
    ):
        yield file


def restore(home: Path, source: Path) -> Restored:
    require_admin()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with holding(home, wait=False) as alone, TemporaryDirectory(dir=home, prefix="restoring-") as name:
            if not alone:
                raise in_use(home)
            folder = Path(name)
            unpack(source, folder, SECRET_FILE)
            check_backup(folder, source)
            restored = Restored(_set_aside(home), (folder / SECRET_FILE).exists())
            for path in sorted(folder.iterdir()):
                path.replace(home / path.name)
            return restored
    except OSError as error:
        raise UserError("{path}: {cause}", path=error.filename or home, cause=error.strerror) from None


def _set_aside(home: Path) -> Path | None:
    """The secret also stays where it is, so that this machine's own backups keep their keys."""
    if not (files := database_files(home)):
        return None
    kept = Path(mkdtemp(dir=home, prefix=f"replaced-{datetime.now():%Y%m%d-%H%M%S}-"))
    if (home / SECRET_FILE).exists():
        shutil.copy2(home / SECRET_FILE, kept)
    for path in files:
        path.replace(kept / path.name)
    return kept
