"""Putting a log's rows in the order in which they were said."""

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
