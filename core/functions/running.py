"""The user's side: calling their functions, plain or async, and turning what they return into plain values."""

import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache, partial
from inspect import isawaitable, signature
from traceback import extract_tb
from typing import TYPE_CHECKING, Any

from msgspec import json, to_builtins
from msgspec.structs import replace

from turnscore.core.functions.answers import Answer, Role
from turnscore.core.functions.hashing import code_hash, innermost
from turnscore.core.functions.loading import LONGEST_CAUSE, cause_of, load
from turnscore.core.functions.naming import NAMED, Function
from turnscore.core.functions.turns import Turn
from turnscore.core.values.base import storable
from turnscore.core.values.evidence import Evidence, ToolCall, read_passages, read_tools
from turnscore.core.values.i18n import UserError
from turnscore.core.values.recorded import TOOL_RESULT, RecordedTools
from turnscore.core.values.sessions import Reply, Usage

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class Functions:
    """Those of one command, by the words that named them."""

    def __init__(self) -> None:
        self._known: dict[str, Callable[..., object]] = {}
        self._described: dict[Function, Callable[..., object]] = {}
        self._context = copy_context()

    def add(self, function: Callable[..., object]) -> str:
        """Returns words that name it."""
        named = f"<{len(self._known)}>:function"
        self._known[named] = function
        return named

    def describe(self, named: str) -> Function:
        """Loads it from its file, unless it was added."""
        if not (parts := NAMED.fullmatch(named.strip())):
            raise UserError("“{words}” does not name a function. Write it like shop.py:answer.", words=named)
        added = self._known.get(f"{parts['file']}:{parts['name']}")
        function = self._known[named] = added or load(parts["file"], parts["name"])
        inner = innermost(function)
        module, name = getattr(inner, "__module__", None) or "", getattr(inner, "__name__", type(inner).__name__)
        found = Function(
            "" if module == "__main__" else module, name.strip("<>"), code_hash(function), _takes_tool_result(function)
        )
        while self._described.setdefault(found, function) != function:  # the same code, on other data
            found = replace(found, name=f"{found.name}+")
        return found

    def start(self, role: Role, named: str, given: bytes) -> Future[Answer]:
        """Each call has a thread of its own, which holds up nobody's exit if the function hangs."""
        function, future = self._known[named], Future[Answer]()

        def call() -> None:
            try:
                answer = _reply(function, given) if role == "bot" else _decide(function, given)
            except BaseException as error:
                answer = Answer(reason=cause_of(error), raised=True)
            future.set_result(answer)

        threading.Thread(target=self._context.copy().run, args=(call,), daemon=True).start()
        return future


def _takes_tool_result(function: Callable[..., object]) -> bool:
    try:
        return TOOL_RESULT in signature(function).parameters
    except ValueError:  # a builtin may not tell
        return False


def _reply(bot: Callable[..., object], given: bytes) -> Answer:
    messages, tools = json.decode(given, type=tuple[Any, tuple[list[list[ToolCall]], int] | None])
    if tools:
        bot = partial(bot, **{TOOL_RESULT: RecordedTools(*tools).result})
    began = time.perf_counter()
    returned = _called(bot, messages)
    seconds = round(time.perf_counter() - began, 4)
    parts = {"reply": returned} if isinstance(returned, str) else returned
    if not isinstance(parts, Mapping) or "reply" not in parts or not isinstance(parts["reply"], str | None):
        return Answer(reason=_shown(returned))
    passages, tools = (_plain(parts.get(name)) for name in ("passages", "tools"))
    handed_over = None if parts.get("handed_over") is None else bool(parts["handed_over"])
    usage = Usage(1, int(parts.get("tokens_in") or 0), int(parts.get("tokens_out") or 0))
    evidence = Evidence(read_passages(passages), read_tools(tools), handed_over)
    return Answer(Reply(storable(parts["reply"] or ""), seconds, None, usage, evidence))


def _plain(value: object) -> Any:
    """A library's documents and tool calls are objects, whose attributes have the usual names."""
    return to_builtins(value, enc_hook=lambda each: getattr(each, "__dict__", None) or str(each), str_keys=True)


def _decide(check: Callable[..., object], given: bytes) -> Answer:
    try:
        returned = _called(check, json.decode(given, type=Turn))
    except AssertionError as error:
        reason = str(error) or extract_tb(error.__traceback__)[-1].line or ""
        return Answer(holds=False, reason=storable(reason[:LONGEST_CAUSE]))
    if returned is None:
        return Answer(holds=True)
    # Anything else may be meant as a reason or a grade, and must not pass for being true.
    is_clear = not returned or type(returned).__name__ in ("bool", "bool_")
    return Answer(holds=bool(returned)) if is_clear else Answer(reason=_shown(returned))


def _shown(returned: object) -> str:
    return storable(repr(returned)[:LONGEST_CAUSE])


def _called(function: Callable[..., object], given: object) -> object:
    if not isawaitable(returned := function(given)):
        return returned
    from asyncio import run_coroutine_threadsafe

    with _starting:
        loop = _loop()
    value, error = run_coroutine_threadsafe(_awaited(returned), loop).result()
    if error:
        raise error
    return value


async def _awaited(pending: Awaitable[object]) -> tuple[object, BaseException | None]:
    """Raised in the loop, a `SystemExit` would end it for every function."""
    try:
        return await pending, None
    except BaseException as error:
        return None, error


_starting = threading.Lock()


@cache
def _loop() -> "AbstractEventLoop":
    """One for the process, since an async client stays bound to its first. The caller's own may be running."""
    from asyncio import new_event_loop

    loop = new_event_loop()
    threading.Thread(target=loop.run_forever, name="turnscore's event loop", daemon=True).start()
    return loop
