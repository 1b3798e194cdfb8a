"""Writing a file so that work which breaks off leaves the old one as it was."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

DRAFT = ".turnscore-"  # begins the name of every file or folder that is not yet whole
DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """The new file, by default its owner's alone, takes the old one's place only once it is whole and on disk."""
    draft = path.with_name(DRAFT + uuid.uuid4().hex)
    try:
        if (nameless := _nameless_file(path.parent, mode)) is None:
            draft.touch(mode, exist_ok=False)
        with open(nameless or draft, "wb") as file:  # noqa: PTH123 - it may be a descriptor
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                os.link(
                    f"{DESCRIPTORS}/{nameless}", draft, src_dir_fd=nameless
                )  # any src_dir_fd has it follow the link
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _nameless_file(folder: Path, mode: int) -> int | None:
    """A descriptor, where the system has such files. A killed process leaves nothing of one."""
    with suppress(AttributeError, OSError):
        DESCRIPTORS.stat()
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def replace_durably(new: Path, old: Path) -> None:
    """For a file that is written to afterwards, which a power cut must not turn back into the old one."""
    new.replace(old)
    with suppress(PermissionError):  # Windows opens no folder
        folder = os.open(old.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def overwriting(path: Path) -> Iterator[IO[bytes]]:
    """For a file that is no secret. It keeps its permissions and owner, and may be a link, a pipe or a device."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    with replacing(path, mode=0o666) as file:
        yield file
        if path.exists():
            path.open("ab").close()  # refuses a read-only file, which a rename would not
            shutil.copymode(path, file.name)
            with suppress(PermissionError, AttributeError):  # only root can give a file away, and not on Windows
                os.chown(file.name, path.stat().st_uid, path.stat().st_gid)
