"""Figures as text. A figure over nothing is a dash, never 0."""

from core.analysis.statistics.intervals import Interval

EMPTY = "–"


def percent(rate: float | None) -> str:
    """Only none and all read as 0.0% and 100.0%."""
    if rate is None:
        return EMPTY
    return f"{min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate:.1%}"


def decimal(value: float | None) -> str:
    return EMPTY if value is None else f"{value:.2f}"


def percent_within(rate: float | None, interval: Interval | None) -> str:
    return f"{percent(rate)} ({percent_range(interval)})" if interval else percent(rate)


def percent_range(interval: Interval | None) -> str:
    return EMPTY if interval is None else f"{percent(interval.low)}–{percent(interval.high)}"
