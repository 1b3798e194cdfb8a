"""Backing up an open store, and putting a backup in a closed store's place. Both are for admins."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from turnscore.core.files.replacing import DRAFT, replacing
from turnscore.core.store.archive import backups_folder, database_files, unpack
from turnscore.core.store.database import Store, StoreError
from turnscore.core.store.dumps import dump, load
from turnscore.core.store.keys import SECRET_FILE
from turnscore.core.store.locking import holding, in_use, is_alone
from turnscore.core.store.migrations import check_backup
from turnscore.core.values.authors import require_admin
from turnscore.core.values.i18n import UserError


class Restored(NamedTuple):
    replaced: Path | None  # the folder that now holds the store that was there
    with_secret: bool


def backup_name() -> str:
    return f"turnscore-{datetime.now():%Y%m%d-%H%M%S}.zip"


def backup_chunks(store: Store, with_secret: bool) -> Iterator[bytes]:
    """Without the secret, the API keys in it cannot be decrypted."""
    require_admin()
    return dump(store, [path for path in [store.home / SECRET_FILE] if with_secret and path.exists()])


def save_backup(store: Store, with_secret: bool) -> Path:
    """In the store's own folder."""
    chunks = backup_chunks(store, with_secret)
    try:
        with replacing(target := backups_folder(store.home) / backup_name()) as file:
            file.writelines(chunks)
    except (OSError, StoreError) as error:
        raise UserError("The backup could not be made: {cause}", cause=error) from None
    return target


def restore(home: Path, source: Path) -> Restored:
    require_admin()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with holding(home, wait=False) as lock, TemporaryDirectory(dir=home, prefix=DRAFT) as name:
            if not is_alone(lock):
                raise in_use(home)
            folder = Path(name)
            unpack(source, folder, SECRET_FILE)
            if not database_files(folder):
                load(source, folder)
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
