"""The task's side: asking the process of whoever named the functions to call them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import json

from turnscore.core.calls.stopping import StoppedError
from turnscore.core.functions.answers import Answer, Role
from turnscore.core.functions.naming import Function, functions_in
from turnscore.core.functions.turns import Messages, Turn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.recorded import TOOL_RESULT, RecordedTools
from turnscore.core.values.records import Version
from turnscore.core.values.sessions import Reply

CHECK_SECONDS = 120
Start = Callable[[Role, str, bytes], Future[Answer]]  # its future is cancelled if the caller has gone


class Caller:
    """It lends its functions for as long as its command lasts."""

    def __init__(self, start: Start | None = None) -> None:
        self._start, self._lock, self._gone = start, threading.Lock(), False
        self._bots: dict[Function, str] = {}  # the words that name each, as for the checks
        self._checks: dict[str, str] = {}
        self._when_gone: list[Callable[[], None]] = []

    def lend_bot(self, function: Function, named: str) -> None:
        self._bots[function] = named

    def lend_check(self, function: Function, named: str) -> None:
        self._checks[function.check] = named

    def require(self, bot: Version | None, checks: Iterable[str]) -> list[str]:
        """The names of the functions among them. It refuses unless they have all been lent."""
        names, lent = functions_in(bot, checks), set(self._checks)
        if bot and bot.is_function and self._bot_named(bot.endpoint):
            lent.add(bot.endpoint.model)
        missing = [name for name in names if name not in lent]
        if changed := [name for name in missing if any(_unhashed(name) == _unhashed(each) for each in self._checks)]:
            raise UserError(
                "The code of “{check}” has changed, so it is another check. Re-score the task with it.",
                check=changed[0],
            )
        if missing:
            raise UserError(
                "This needs Python code, which runs only in the process of whoever names it: {names}. Name it in "
                "Python, or with --bot or --check on the command line.",
                names=", ".join(missing),
            )
        return names

    def reply(self, bot: Endpoint, messages: Messages, recorded: RecordedTools | None = None) -> Reply:
        tools = (recorded.by_turn, recorded.turn) if recorded is not None and TOOL_RESULT in bot.options else None
        answer = self._call("bot", self._bot_named(bot), (messages, tools), bot.timeout)
        if answer.reply:
            return answer.reply
        if answer.raised:
            raise CallError(Cause.RAISED, answer.reason)
        wanted = Message('the function must return a text, or a dict with a "reply": {value}', value=answer.reason)
        raise CallError(Cause.MALFORMED, wanted)

    def decide(self, line: str, turn: Turn) -> tuple[bool, str]:
        """Whether the check holds, and why not."""
        answer = self._call("check", self._checks[line], turn, CHECK_SECONDS)
        if answer.holds is not None:
            return answer.holds, answer.reason
        if answer.raised:
            raise CallError(Cause.UNDECIDED, Message("“{check}” raised {error}", check=line, error=answer.reason))
        wanted = Message("“{check}” must return True, False or nothing: {value}", check=line, value=answer.reason)
        raise CallError(Cause.UNDECIDED, wanted)

    def when_gone(self, stop: Callable[[], None]) -> None:
        with self._lock:
            self._when_gone.append(stop)
            if self._gone:
                stop()

    def leave(self) -> None:
        with self._lock:
            self._gone = True
            for stop in self._when_gone:
                stop()

    def _bot_named(self, bot: Endpoint) -> str:
        """A task may be resumed by its function with other code, as it may by a bot that changed behind its address."""
        alike = [each for each in self._bots if _may_be_one(each.bot.model, bot.model)]
        best = max(
            alike, key=lambda each: (each.bot.model == bot.model, each.code == bot.options["code"]), default=None
        )
        return self._bots[best] if best else ""

    def _call(self, role: Role, named: str, given: object, seconds: float) -> Answer:
        assert self._start
        try:
            return self._start(role, named, json.encode(given)).result(seconds)
        except TimeoutError:
            raise CallError(Cause.TIMEOUT) from None
        except CancelledError:
            self.leave()
            raise StoppedError from None


def _may_be_one(name: str, other: str) -> bool:
    """A function's dotted name lacks its module in a script, and its package when loaded from inside that."""
    return all(a == b for a, b in zip(reversed(name.split(".")), reversed(other.split(".")), strict=False))


def _unhashed(check: str) -> str:
    return check.partition("@")[0]


_caller: ContextVar[Caller] = ContextVar("caller")


def current_caller() -> Caller:
    """A page, a route or a schedule has none, and so has no functions."""
    return _caller.get(None) or Caller()


@contextmanager
def called_by(caller: Caller) -> Iterator[None]:
    before = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(before)
        caller.leave()
