"""Putting a log's rows in the order in which they were said."""

from datetime import datetime
from itertools import pairwise

from turnscore.core.testsets.mapping.entries import Entry
from turnscore.core.values.times import TIME_OF_DAY, day_first_in, read_time

Sessions = list[list[Entry]]


def in_order_of_time(sessions: Sessions) -> Sessions:
    """A session with a time missing keeps the file's order. Equal times go the way that the rest of the file does.

    So do times with no day, since a session may pass midnight.
    """
    longer = [rows for rows in sessions if len(rows) > 1 and all(entry.time for entry in rows)]
    day_first = bool(day_first_in(entry.time for rows in longer for entry in rows if entry.time))
    timed = []
    for rows in longer:
        day = "2000-01-01 " if TIME_OF_DAY.fullmatch(rows[0].time or "") else ""
        times = [time for entry in rows if (time := read_time(f"{day}{entry.time}", day_first=day_first))]
        if len(times) == len(rows):
            timed.append((rows, times, not day))
    backwards = sum((b < a) - (a < b) for _, times, _ in timed for a, b in pairwise(times)) > 0
    for rows, times, dated in timed:
        order = range(len(rows))[::-1] if backwards else range(len(rows))
        rows[:] = [rows[index] for index in (sorted(order, key=times.__getitem__) if dated else order)]
    return sessions


def joined_parts(calls: Sessions) -> Sessions:
    """A session may be logged a part a line, each with all, some or none of the messages before it."""
    day_first = bool(day_first_in(rows[0].time for rows in calls if rows[0].time))
    by_session: dict[object, dict[object, tuple[datetime | None, list[Entry]]]] = {}
    for index, rows in enumerate(calls):
        time = read_time(rows[0].time or "", day_first=day_first)
        own = by_session.setdefault((time and rows[0].session_id) or index, {})
        own.setdefault((time, *(entry.text for entry in rows)), (time, rows))  # pages of an export can overlap
    sessions = []
    for own in by_session.values():
        joined: list[Entry] = []
        for _, rows in sorted(own.values(), key=lambda call: call[0] or datetime.min):
            joined += _after_history(joined, rows)
        sessions.append(joined)
    return sessions


def _after_history(earlier: list[Entry], rows: list[Entry]) -> list[Entry]:
    """The rows less those that retell the last turns. A lone equal message is chance, and a call's last is its own."""
    known, said = ([entry.text for entry in each if entry.text] for each in (earlier, rows))
    ends = [0, *(index for index, entry in enumerate(rows, 1) if entry.text)]
    return rows[ends[next((n for n in range(len(said) - 1, 1, -1) if known[-n:] == said[:n]), 0)] :]
