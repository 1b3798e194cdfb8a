"""The terminal of a command that Python runs: it keeps the output, and serves tables as if they were files."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import json

from turnscore.core.cli.terminal import Terminal
from turnscore.core.values.i18n import UserError

QUIET_SECONDS = 2  # a short run shows no progress


class PythonTerminal(Terminal):
    def __init__(self) -> None:
        super().__init__()
        self.output, self.notes, self._files = b"", list[str](), dict[str, bytes]()
        self.error: Exception | None = None
        self.interrupted = False

    def lend_table(self, name: str, table: Any) -> str:
        """A DataFrame or a list of dicts. Returns its name as a file, which hides no file that is there."""
        if hasattr(table, "to_json"):
            content = table.to_json(orient="records", lines=True, date_format="iso", default_handler=str).encode()
        else:
            content = json.Encoder(enc_hook=_plain).encode_lines(list(table))
        self._files[path := f"<python>/{name}.jsonl"] = content
        return path

    def is_file(self, path: str) -> bool:
        return path in self._files or super().is_file(path)

    def read(self, path: str, most_bytes: int) -> bytes:
        return self._files[path][:most_bytes] if path in self._files else super().read(path, most_bytes)

    def write(self, path: str | None, chunks: Iterable[bytes]) -> None:
        if path is None:
            self.output += b"".join(chunks)
        else:
            super().write(path, chunks)

    def note(self, text: str) -> None:
        """A warning is printed at once. What is said after the result is part of it."""
        if self.output:
            self.notes.append(text)
        else:
            super().note(text)

    def progress(self, title: str, steps: Iterable[Sequence[int]]) -> None:
        steps, began = iter(steps), time.monotonic()
        try:
            if any(time.monotonic() - began > QUIET_SECONDS for _ in steps):
                super().progress(title, steps)
        except KeyboardInterrupt:
            self.interrupted = True
            raise

    def complain(self, error: Exception, as_json: bool) -> None:
        self.error = error if isinstance(error, UserError) else UserError("{cause}", cause=error)

    def refuse(self, english: str, said: str, as_json: bool) -> None:
        """From a server."""
        self.error = UserError("{cause}", cause=english)


def _plain(value: Any) -> object:
    """NumPy's numbers and arrays, and pandas' times and blanks."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)
