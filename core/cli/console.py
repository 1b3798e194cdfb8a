"""A command's whole contact with the outside: the store, keys, files and the terminal."""

from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import json

from turnscore.core import paths
from turnscore.core.background.work import Work
from turnscore.core.cli import address
from turnscore.core.cli.parsing import NeedsAdmin, declared
from turnscore.core.cli.terminal import CONTROL_CHARACTERS, Terminal
from turnscore.core.endpoints.keys import Keys, bringing, brought_key
from turnscore.core.functions.caller import Caller, called_by
from turnscore.core.store.archive import database_files
from turnscore.core.store.database import Store, StoreError
from turnscore.core.store.purging import latest_erasure, purge
from turnscore.core.values.authors import ForbiddenError, current_person
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import Joined, Language, Message, Text, UserError, in_language
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import open_store, shared_store, take_over


class Console:
    def __init__(self, options: Namespace, terminal: Terminal, store: Store | None) -> None:
        """A server gives its store. With none, the command opens the store itself."""
        self._options, self._terminal, self._store = options, terminal, store
        self._json, self._environment = getattr(options, "json", False), terminal.environment()
        self.language: Language = getattr(options, "asked_language", None) or terminal.language
        self._with_text, self._remarks = getattr(options, "with_text", False), list[str]()
        self._holds_store = False
        self._cleanup, self._caller = ExitStack(), Caller(terminal.start_function)

    def execute(self) -> int:
        try:
            self._check_flags()
            with self._cleanup, bringing(self._environment), called_by(self._caller):
                code = int(self._options.run(self._options, self))
            if self._holds_store and getattr(self._options, "purges", True):
                self._purge()
            return code
        except (UserError, StoreError) as error:
            self._terminal.complain(error, self._json)
            return 2

    @property
    def store(self) -> Store:
        """Where there is none, a command that declares `creates_store=False` sees an empty one, which is not kept."""
        if self._store is None and not getattr(self._options, "creates_store", True) and not self.has_store:
            address.withdraw(paths.home())
            self.note(Message("There is no store in {home} yet.", home=paths.home()))
            self._store = open_store(Path(self._cleanup.enter_context(TemporaryDirectory(prefix="turnscore-"))))
            self._cleanup.callback(self._store.close)
        if self._store is None:
            self._store, self._holds_store = shared_store(), True
            address.withdraw(self._store.home)  # the store was free, so any address there is a dead server's
            take_over(self._store)
        return self._store

    @property
    def has_store(self) -> bool:
        return self._store is not None or bool(database_files(paths.home()))

    @property
    def keys(self) -> Keys:
        return Keys(brought_key("bot"), brought_key("judge"))

    def function_bot(self, named: str) -> Endpoint:
        """The argument needs `action=MayNameCode`, as for a check."""
        function = self._terminal.describe_function(named)
        self._caller.lend_bot(function, named)
        return function.bot

    def code_check(self, named: str) -> str:
        """The check as it is stored."""
        function = self._terminal.describe_function(named)
        self._caller.lend_check(function, named)
        return function.check

    def commit(self) -> tuple[str, bool]:
        return self._terminal.commit()

    def is_file(self, path: str) -> bool:
        return self._terminal.is_file(path)

    def read(self, path: str, most_bytes: int) -> tuple[str, bytes]:
        """The file's name and content. One byte past the limit is enough for its reader to refuse it."""
        return PurePath(path).name, self._terminal.read(path, most_bytes + 1)

    def write(self, path: str | None, chunks: Iterable[bytes]) -> None:
        """To standard output where there is no path."""
        self._terminal.write(path, chunks)

    def show(self, value: object, *lines: Text) -> None:
        """The command's result: with --json `value`, which no locale changes, and otherwise the lines."""
        text = Joined("\n", lines).text(self.language)
        value = [value, "\n".join([*self._remarks, text])] if self._with_text else value
        shown = json.encode(value) if self._json else CONTROL_CHARACTERS.sub("", text).encode()
        self.write(None, [shown, b"\n"])

    def note(self, text: Text) -> None:
        self._terminal.note(in_language(text, self.language))

    def warn(self, text: Text) -> None:
        self.note(Joined(" ", ["turnscore:", text]))

    def remark(self, text: Text) -> None:
        """A note that is no warning. The Python package keeps it with the result, and does not print it."""
        (self._remarks.append if self._with_text else self.note)(in_language(text, self.language))

    def alert_on(self, task: Task, scoring: Scoring, gates: Mapping[str, Any]) -> None:
        """Of a result that failed its gates."""
        from turnscore.core.schedules.alerts import alert_on
        from turnscore.core.schedules.channels import dashboard_address

        _, alert = alert_on(self.store, task.name, task, scoring, gates)
        self._terminal.alert(alert.title.text(self.language), alert.body(dashboard_address(self.store), self.language))

    def ask_secret(self, prompt: Text) -> str:
        return self._terminal.secret(in_language(prompt, self.language))

    def follow(self, work: Work, title: Text) -> None:
        """Shows a progress bar until the work ends."""
        self._terminal.progress(in_language(title, self.language), _steps(work))

    def _purge(self) -> None:
        """With no server to do it in the background, a command does it before it exits."""
        if latest_erasure(self.store) and not purge(self.store):
            self.note(
                Message("Deleted text is still on the disk. Removing it takes free space of twice the store's size.")
            )

    def _check_flags(self) -> None:
        for flag, _ in () if current_person().admin else declared(self._options, NeedsAdmin):
            why = Message("{flag} needs an admin's token. A member can use stored bots and judges.", flag=flag)
            raise ForbiddenError("{cause}", cause=why)


def _steps(work: Work) -> Iterator[tuple[int, int]]:
    finished = False
    while not finished:
        finished = work.finished.wait(0.2)
        yield work.done, work.total
