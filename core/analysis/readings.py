"""For views that need the figures of hundreds of tasks. Each is kept until its task or verifications change."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.comparing.comparison import compare
from turnscore.core.analysis.comparing.paired_change import EARLIER_AND_LATER, paired_change
from turnscore.core.analysis.figures import Reading, read_both_ways
from turnscore.core.analysis.trends import Point, previous_point
from turnscore.core.store.database import Store
from turnscore.core.store.history import verification_edits

# By scoring ID, with the revision that each was read at.
_readings = WeakKeyDictionary[Store, dict[int, tuple[object, Reading]]]()
_changes = WeakKeyDictionary[Store, dict[int, tuple[object, Change]]]()


def readings(store: Store, points: Sequence[Point]) -> dict[int, Reading]:
    """The figures of each point, by scoring ID."""
    kept, revisions = _readings.setdefault(store, {}), _revisions(store, points)
    found = {key: entry[1] for key, now in revisions.items() if (entry := kept.get(key)) and entry[0] == now}
    if stale := [point.scoring for point in points if point.scoring.id not in found]:
        for key, reading in read_both_ways(store, stale).items():
            found[key], kept[key] = reading, (revisions[key], reading)
    return found


def change_between(store: Store, before: Point, after: Point) -> Change:
    kept, now = _changes.setdefault(store, {}), _revisions(store, [before, after])
    if (entry := kept.get(after.scoring.id)) and entry[0] == now:
        return entry[1]
    change = paired_change(compare(store, before.scoring, after.scoring), *EARLIER_AND_LATER)
    kept[after.scoring.id] = now, change
    return change


def needs_attention(store: Store, points: Sequence[Point], point: Point) -> bool:
    before = previous_point(points, point)
    return before is not None and change_between(store, before, point).needs_attention


def _revisions(store: Store, points: Sequence[Point]) -> dict[int, object]:
    """A run sets `finished_at` after its last result. Until then its task's revision equals no other."""
    edits = verification_edits(store)
    return {point.scoring.id: (point.task.finished_at or object(), edits[point.task.id]) for point in points}
