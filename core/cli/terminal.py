"""The machine that a command was typed on: its files, environment and screen."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING

from turnscore.core.files.replacing import overwriting, replacing
from turnscore.core.values.i18n import Language, Message, UserError, language_of_locale

if TYPE_CHECKING:
    from concurrent.futures import Future

    from turnscore.core.functions.answers import Answer, Role
    from turnscore.core.functions.naming import Function
    from turnscore.core.functions.running import Functions

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a server's words must not steer the terminal
VARIABLES = ("TURNSCORE_BOT_KEY", "TURNSCORE_JUDGE_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL")
LOCALES = ("LC_ALL", "LC_MESSAGES", "LANG")  # the first that is set counts
INTERRUPTED = 130
LOG_SECONDS = 10


class Terminal:
    """A server reaches these same methods from afar, so they take and give plain values only."""

    def __init__(self) -> None:
        self._output = sys.stdout

    @cached_property
    def functions(self) -> "Functions":
        from turnscore.core.functions.running import Functions

        return Functions()

    def describe_function(self, named: str) -> "Function":
        return self.functions.describe(named)

    def start_function(self, role: "Role", named: str, given: bytes) -> "Future[Answer]":
        """Any thread may call it."""
        return self.functions.start(role, named, given)

    def commit(self) -> tuple[str, bool]:
        from turnscore.core.cli.git import commit_here

        return commit_here()

    def columns(self) -> int:
        return shutil.get_terminal_size().columns

    def environment(self) -> dict[str, str]:
        return {name: os.environ[name] for name in (*VARIABLES, *LOCALES) if os.environ.get(name)}

    @cached_property
    def language(self) -> Language:
        environment = self.environment()
        return language_of_locale(next((environment[name] for name in LOCALES if name in environment), None))

    def is_file(self, path: str) -> bool:
        return os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112 - Path raises on a long name

    def read(self, path: str, most_bytes: int) -> bytes:
        with _naming(path), Path(path).open("rb") as file:
            return file.read(most_bytes)

    def write(self, path: str | None, chunks: Iterable[bytes]) -> None:
        if path is None:
            with _naming("stdout"):
                self._output.buffer.writelines(chunks)
                self._output.flush()
            return
        is_backup = path.lower().endswith(".zip")  # it holds password hashes, and may replace the last good one
        with _naming(path), (replacing if is_backup else overwriting)(Path(path)) as file:
            file.writelines(chunks)

    def note(self, text: str) -> None:
        print(CONTROL_CHARACTERS.sub("", text), file=sys.stderr)

    def alert(self, title: str, body: str) -> None:
        """To this machine's TURNSCORE_NOTIFY, whose addresses are secrets that a server need not see."""
        from turnscore.core.calls.notifying import send_patiently

        for number, address in enumerate(
            re.split(r"[\s,]+(?=[\w+]+://)", os.environ.get("TURNSCORE_NOTIFY", "").strip()), 1
        ):
            if address and (error := send_patiently(address, title, body)):
                said = Message("the alert did not reach address {n} of TURNSCORE_NOTIFY.", n=number)
                self.note(f"turnscore: {said.text(self.language)} {error}")

    def secret(self, prompt: str) -> str:
        """Typed twice and unseen at a terminal, or else the first line of standard input."""
        if not sys.stdin.isatty():
            return sys.stdin.buffer.readline(4096).decode("utf-8-sig", "replace").rstrip("\r\n")
        prompt = CONTROL_CHARACTERS.sub("", prompt)
        try:
            secret, again = (
                getpass(f"{prompt}: "),
                getpass(Message("{prompt} again: ", prompt=prompt).text(self.language)),
            )
        except EOFError:
            raise KeyboardInterrupt from None
        if secret != again:
            raise UserError("The two passwords differ.")
        return secret

    def progress(self, title: str, steps: Iterable[Sequence[int]]) -> None:
        """Each step is how many are done, and of how many."""
        title = CONTROL_CHARACTERS.sub("", title)
        if sys.stderr.isatty():
            _draw_bar(title, steps)
        else:
            _log_lines(title, steps, self.language)

    def complain(self, error: Exception, as_json: bool) -> None:
        said = error.message.text(self.language) if isinstance(error, UserError) else str(error)
        self.refuse(str(error), said, as_json)

    def refuse(self, english: str, said: str, as_json: bool) -> None:
        """People read `said`, and programs the English."""
        self.note(f"turnscore: {said}")
        if as_json:
            with suppress(UserError):  # standard output may be the very trouble
                self.write(None, [json.dumps({"error": english}, separators=(",", ":")).encode(), b"\n"])


def _draw_bar(title: str, steps: Iterable[Sequence[int]]) -> None:
    from tqdm import tqdm

    with tqdm(desc=title, unit="", miniters=0, smoothing=0) as bar:
        for done, bar.total in steps:
            bar.update(done - bar.n)


def _log_lines(title: str, steps: Iterable[Sequence[int]], language: Language) -> None:
    """A log keeps every redraw of a bar, so it gets a plain line now and then."""
    print(Message("{title}: started", title=title).text(language), file=sys.stderr)
    last = time.monotonic()
    for done, total in steps:
        if time.monotonic() - last >= LOG_SECONDS:
            said = Message("{title}: {done:,} of {total:,}", title=title, done=done, total=total)
            print(said.text(language), file=sys.stderr)
            last = time.monotonic()


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has all that it wants
        raise
    except OSError as error:
        raise UserError("{path}: {cause}", path=path, cause=error.strerror) from None
