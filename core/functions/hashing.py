"""A hash of a function's code, so that changed code is never taken for the old.

It covers what has been loaded, which an edited file may not match: the function, the project's own functions and
classes that it uses, and their constants. A list, dict or set counts as it was when this process first met it, since
a run may fill it. A long one is data, and stays out.
"""

import dis
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import partial
from hashlib import blake2b
from inspect import unwrap
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

CONSTANTS = (str, bytes, int, float, Decimal, Enum, type(None))
NOT_CODE = ("__module__", "__firstlineno__")
EMPTY = CellType()  # of a variable that has no value yet
LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")  # perhaps for the user, or in an environment beneath this one
COLLECTIONS, MOST_ITEMS = (list, dict, set), 1_000

_first_met: dict[int, tuple[object, Any]] = {}  # by ID, with the collection itself, so that its ID is not reused


def code_hash(function: Callable[..., object]) -> str:
    parts = _Walk(getattr(innermost(function), "__module__", None) or "").parts(function)
    return blake2b("\n".join(parts).encode(errors="replace"), digest_size=4).hexdigest()


def innermost(function: Callable[..., object]) -> object:
    """Without its decorators and bound arguments."""
    while isinstance(function := unwrap(function), partial):
        function = function.func
    return function


class _Walk:
    def __init__(self, module: str) -> None:
        self._package, self._seen = module.partition(".")[0], dict[int, object]()

    def parts(self, value: Any) -> Iterator[str]:
        with suppress(Exception):  # a lazy object, such as a framework's settings, may refuse to be looked at
            if isinstance(value, CONSTANTS):
                yield repr(value)
            elif isinstance(value, frozenset):  # whose order differs from one process to the next
                yield from sorted(part for each in value for part in self.parts(each))
            elif isinstance(value, tuple) or id(value) not in self._seen:
                self._seen[id(value)] = value
                for each in _as_first_met(value) if type(value) in COLLECTIONS else self._inside(value):
                    yield from self.parts(each)

    def _inside(self, value: Any) -> tuple[object, ...]:
        match value:
            case tuple():
                return value
            case re.Pattern():
                return value.pattern, value.flags
            case CodeType():
                return value.co_code, value.co_exceptiontable, value.co_names, value.co_consts
            case partial():
                return value.func, value.args, tuple(value.keywords.items())
            case MethodType():
                return value.__func__, value.__self__
            case staticmethod() | classmethod():
                return (value.__func__,)
            case property():
                return (value.fget,)
            case FunctionType() if self._is_own(value.__globals__.get("__name__")):
                defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
                return value.__code__, defaults, *self._used_by(value)
            case type() if self._is_own(value.__module__):
                return value.__bases__, *_attributes(vars(value))
        own = getattr(value, "__dict__", {})
        return (type(value), *_attributes(own)) if self._is_own(type(value).__module__) else (own.get("__wrapped__"),)

    def _used_by(self, function: FunctionType) -> Iterator[object]:
        """What it reads from around it. A variable that it assigns, such as a counter, is no constant."""
        steps = list(_instructions(function.__code__))
        assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
        read = [step.argval for step in steps if step.opname == "LOAD_GLOBAL" and step.argval not in assigned]
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        found: list[Any] = [function.__globals__.get(name) for name in read]
        found += [cell.cell_contents for name, cell in cells if name not in assigned and cell != EMPTY]
        attributes = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD"))
        for each in found:
            if not issubclass(type(each), ModuleType):
                yield each
            elif self._is_own(each.__name__):
                yield from (vars(each).get(name) for name in attributes)

    def _is_own(self, module: str | None) -> bool:
        """Of the project, which may itself be installed among the libraries."""
        file = getattr(sys.modules.get(module or ""), "__file__", None)
        is_library = not file or file.startswith(LIBRARIES) or bool(INSTALLED.search(file))
        return not is_library or (module or "").partition(".")[0] in (self._package, "__main__")


def _as_first_met(collection: Any) -> tuple[object, ...]:
    if id(collection) not in _first_met:
        if len(collection) > MOST_ITEMS:
            return ()
        items = collection.items() if isinstance(collection, dict) else collection
        _first_met[id(collection)] = collection, frozenset(items) if isinstance(items, set) else tuple(items)
    _, items = _first_met[id(collection)]
    return len(items), items


def _attributes(named: Mapping[str, object]) -> Iterator[object]:
    """Libraries such as Pydantic keep memory addresses in a class's private collections."""
    for name, value in named.items():
        if name not in NOT_CODE and not (name.startswith("_") and type(value) in COLLECTIONS):
            yield value


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
