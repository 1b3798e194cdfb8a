"""Where a command runs: on the server that was named, on one that holds the store, or else in this process."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import json

from turnscore.core import paths
from turnscore.core.cli import address
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import INTERRUPTED
from turnscore.core.sdk.keywords import flags_of
from turnscore.core.sdk.terminal import PythonTerminal
from turnscore.core.values.i18n import UserError

if TYPE_CHECKING:
    from turnscore.core.store.database import Store

USUAL_DASHBOARD = "http://localhost:8501"
LOOK_SECONDS, PATIENT_SECONDS = 0.05, 10


class Connection:
    """To one store. A result keeps it, to read more from there later."""

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        self._server, self._allow_http = keywords.get("server"), keywords.get("allow_http", False)
        self._home, self.dashboard = paths.home().resolve(), USUAL_DASHBOARD

    def ask(
        self, command: str, words: Sequence[str], keywords: Mapping[str, Any], terminal: PythonTerminal | None = None
    ) -> tuple[Any, str]:
        """The command's JSON, and all that it would have said in its place."""
        terminal = terminal or PythonTerminal()
        value, text = json.decode(self.output(command, words, {**keywords, "json": True, "with_text": True}, terminal))
        return value, "\n".join([text, *terminal.notes])

    def output(
        self, command: str, words: Sequence[str], keywords: Mapping[str, Any], terminal: PythonTerminal | None = None
    ) -> bytes:
        terminal = terminal or PythonTerminal()
        own = {name: value for name, value in keywords.items() if name not in ("server", "allow_http")}
        arguments = [*command.split(), *flags_of(own, terminal.functions), *["--"] * bool(words), *words]
        code = self._execute(arguments, terminal)
        if terminal.interrupted or code == INTERRUPTED:
            raise KeyboardInterrupt
        if terminal.error:
            raise terminal.error.with_traceback(None)
        if code and not terminal.output:
            raise UserError("The server met an internal error. Its log has the details.")
        return terminal.output

    def _execute(self, arguments: Sequence[str], terminal: PythonTerminal) -> int:
        if self._server is not None:
            from turnscore.core.cli.client import origin_of, run_at

            self.dashboard = origin_of(self._server)
            return run_at(self._server, self._allow_http, arguments, terminal)
        # Another process, such as a pytest worker, may have the store. It may also be a dashboard that is starting.
        for looks in count():
            if nearby := address.find(self._home):
                from turnscore.core.cli.client import run_nearby

                if (code := run_nearby(nearby, arguments, terminal)) is not None:
                    self.dashboard = nearby.url
                    return code
            with _store_if_free(self._home) as store:
                if store:
                    return execute(arguments, terminal, store)
            if looks == PATIENT_SECONDS / LOOK_SECONDS:
                terminal.note(f"turnscore: waiting for another process to finish with the store in {self._home}")
            time.sleep(LOOK_SECONDS)
        raise AssertionError


_stores: dict[Path, "Store"] = {}
_users, _opening = Counter[Path](), threading.Lock()


@contextmanager
def _store_if_free(home: Path) -> Iterator["Store | None"]:
    """Open only while a command of this process needs it, so that a notebook does not lock the dashboard out."""
    from turnscore.core.background.lifecycle import interrupt_all
    from turnscore.core.store.abandoned import stop_abandoned
    from turnscore.core.store.locking import StoreInUseError
    from turnscore.core.workspace import open_store

    with _opening:
        if home not in _stores:
            with suppress(StoreInUseError):
                _stores[home] = open_store(home, wait=False)
                address.withdraw(home)  # the store was free, so any address there is a dead server's
                stop_abandoned(_stores[home])
        store = _stores.get(home)
        _users[home] += 1
    try:
        yield store
    finally:
        with _opening:
            _users[home] -= 1
            if not _users[home] and (idle := _stores.pop(home, None)):
                interrupt_all(idle)
                idle.close()
