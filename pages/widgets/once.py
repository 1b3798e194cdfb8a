"""Submissions that act once, however often their button is clicked.

Streamlit runs the page for every click, and drops the run before it at any `st` call, perhaps with its work done.
"""

import math
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

import streamlit as st

P = ParamSpec("P")
T = TypeVar("T")

REPEAT_SECONDS = 1.5  # longer than a double click, and the time that its result takes to reach the screen
_clicked_at: ContextVar[float] = ContextVar("clicked_at")


@dataclass
class _Call:
    arguments: object
    lock: threading.Lock = field(default_factory=threading.Lock)
    ended_at: float = -math.inf
    result: Any = None


def note_click() -> None:
    """At the start of a run, since a slow page reaches its button long after the click."""
    _clicked_at.set(time.monotonic())


def once(action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Calls `action`, which must not use `st`. The same call, clicked during it or just after, gets the same result.

    Arguments tell calls apart, so leave to a closure what the first click changes, as in a form that clears itself.
    """
    clicked_at = _clicked_at.get(time.monotonic())
    lock, calls = st.session_state.setdefault("submissions", (threading.Lock(), {}))
    name = f"{action.__module__}.{action.__qualname__}"
    with lock:
        if name not in calls or calls[name].arguments != (args, kwargs):
            calls[name] = _Call((args, kwargs))
        call = calls[name]
    with call.lock:  # of its own, so that a slow call holds up only its repeats
        if clicked_at > call.ended_at + REPEAT_SECONDS:
            call.result = action(*args, **kwargs)
            call.ended_at = time.monotonic()
        remembered: T = call.result
    return remembered
