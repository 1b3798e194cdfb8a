"""A command's whole contact with the outside: the store, keys, files and the terminal."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from msgspec import json

from core.i18n import UserError
from core.llm.settings import tidy_key
from core.running.access import Keys
from core.running.background import Work
from core.store.database import Store, StoreError
from core.workspace import shared_store

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a server's words must not steer the terminal
INTERRUPTED = 130


class Console:
    def __init__(self, options: Namespace) -> None:
        self._options, self._json = options, getattr(options, "json", False)

    def execute(self) -> int:
        try:
            return int(self._options.run(self._options, self))
        except (UserError, StoreError) as error:
            self.note(f"turnscore: {error}")
            if self._json:
                self.show({"error": str(error)}, "")
            return 2
        except KeyboardInterrupt:
            return INTERRUPTED

    @property
    def store(self) -> Store:
        return shared_store()

    @property
    def keys(self) -> Keys:
        return Keys(*(tidy_key(os.environ.get(f"TURNSCORE_{name}_KEY", "")) for name in ("BOT", "JUDGE")))

    def is_file(self, path: str) -> bool:
        return os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112 - Path raises on a long name

    def read(self, path: str, most_bytes: int) -> tuple[str, bytes]:
        """The file's name and content. One byte past the limit is enough for its reader to refuse it."""
        try:
            with Path(path).open("rb") as file:
                return Path(path).name, file.read(most_bytes + 1)
        except OSError as error:
            raise UserError("{path}: {cause}", path=path, cause=error.strerror) from None

    def write(self, path: str | None, chunks: Iterable[bytes]) -> None:
        """To standard output where there is no path."""
        if path is None:
            sys.stdout.buffer.writelines(chunks)
            return
        try:
            with Path(path).open("wb") as file:
                file.writelines(chunks)
        except OSError as error:
            raise UserError("{path}: {cause}", path=path, cause=error.strerror) from None

    def show(self, value: object, text: str) -> None:
        """The command's result: `value` with --json, else `text`."""
        shown = json.encode(value) if self._json else CONTROL_CHARACTERS.sub("", text).encode()
        self.write(None, [shown, b"\n"])

    def note(self, text: str) -> None:
        print(CONTROL_CHARACTERS.sub("", text), file=sys.stderr)

    def follow(self, work: Work, title: str) -> None:
        """Shows a progress bar until the work ends."""
        from tqdm import tqdm

        with tqdm(desc=title, unit="", mininterval=0.2 if sys.stderr.isatty() else 10, miniters=0, smoothing=0) as bar:
            finished = False
            while not finished:
                finished = work.finished.wait(0.2)
                bar.total = work.total
                bar.update(work.done - bar.n)
