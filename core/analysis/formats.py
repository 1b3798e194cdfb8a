"""Figures as text. A figure over nothing is a dash, never 0."""

from collections.abc import Sequence
from math import floor, log10

from turnscore.core.analysis.statistics.intervals import Interval
from turnscore.core.values.i18n import Message

EMPTY = "–"
MOST_NAMED = 10  # in a sentence
LINE_CHARS = 300
STATUS_WORDS: dict[str, Message] = {  # in a sentence or a terminal, where English has them as JSON does
    "ready": Message("ready"),
    "running": Message("running"),
    "stopped": Message("stopped"),
    "failed": Message("failed"),
    "partial": Message("partial"),
    "done": Message("done"),
}


def percent(rate: float | None) -> str:
    """Only none and all read as 0.0% and 100.0%."""
    if rate is None:
        return EMPTY
    return f"{min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate:.1%}"


def decimal(value: float | None) -> str:
    return EMPTY if value is None else f"{value:.2f}"


def money(cost: float | None) -> str:
    """In the team's own currency, so with no sign. A small cost keeps two figures."""
    if cost is None:
        return EMPTY
    return f"{cost:,.{max(2, 1 - floor(log10(cost))) if cost > 0 else 2}f}"


def duration(seconds: float) -> Message:
    if seconds < 1:
        return Message("{n:.0f} ms", n=seconds * 1000)
    if seconds < 90:
        return Message("{n:.1f} s", n=seconds)
    return Message("{n:.0f} min", n=seconds / 60) if seconds < 5400 else Message("{n:.1f} h", n=seconds / 3600)


def percent_within(rate: float | None, interval: Interval | None) -> str:
    return f"{percent(rate)} ({percent_range(interval)})" if interval else percent(rate)


def percent_range(interval: Interval | None) -> str:
    return EMPTY if interval is None else f"{percent(interval.low)}–{percent(interval.high)}"


def signed(difference: float) -> str:
    """In percentage points."""
    return f"{difference * 100:+.1f}" if difference else "0.0"


def signed_range(interval: Interval) -> Message:
    return Message("{low} to {high}", low=signed(interval.low), high=signed(interval.high))


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + ", …" * (len(names) > MOST_NAMED)


def one_line(text: str) -> str:
    """The start of something that was said, for a list of cases."""
    line = " ".join(text.split())
    return line if len(line) <= LINE_CHARS else f"{line[:LINE_CHARS].rstrip()}…"


def exact_percent(share: float) -> str:
    """For a setting, which reads as it was typed."""
    return f"{100 * share:g}%"
