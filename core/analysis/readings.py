"""For views that need the figures of hundreds of tasks. Each is kept until its task or verifications change."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from turnscore.core.analysis.comparing.comparison import Change, Conclusion, compare
from turnscore.core.analysis.comparing.comparison_text import EARLIER_AND_LATER, breaches, warnings
from turnscore.core.analysis.figures import Reading, read_both_ways
from turnscore.core.analysis.trends import Point, previous_point
from turnscore.core.store.database import Store
from turnscore.core.store.history import verification_edits
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message


class Step(Value, frozen=True):
    """The gist of a comparison between two points."""

    verdict: Conclusion
    in_doubt: bool
    usable: Change | None
    high_usable: Change | None
    breaches: list[Message]
    warnings: list[Message]
    paired: int
    whole: bool  # neither task has cases that the other lacks


# By scoring ID, with the revision that each was read at.
_readings = WeakKeyDictionary[Store, dict[int, tuple[object, Reading]]]()
_steps = WeakKeyDictionary[Store, dict[int, tuple[object, Step]]]()


def readings(store: Store, points: Sequence[Point]) -> dict[int, Reading]:
    """By scoring ID."""
    kept, revisions = _readings.setdefault(store, {}), _revisions(store, points)
    found = {key: entry[1] for key, now in revisions.items() if (entry := kept.get(key)) and entry[0] == now}
    if stale := [point.scoring for point in points if point.scoring.id not in found]:
        for key, reading in read_both_ways(store, stale).items():
            found[key], kept[key] = reading, (revisions[key], reading)
    return found


def step_between(store: Store, before: Point, after: Point) -> Step:
    kept, now = _steps.setdefault(store, {}), _revisions(store, [before, after])
    if (entry := kept.get(after.scoring.id)) and entry[0] == now:
        return entry[1]
    made = compare(store, before.scoring, after.scoring)
    step = Step(
        made.verdict,
        made.in_doubt,
        made.usable,
        made.high_usable,
        breaches(made),
        warnings(made, *EARLIER_AND_LATER),
        paired=len(made.cases),
        whole=not (made.only_in_a or made.only_in_b),
    )
    kept[after.scoring.id] = now, step
    return step


def fell(store: Store, points: Sequence[Point], point: Point) -> bool:
    before = previous_point(points, point)
    return before is not None and step_between(store, before, point).verdict == "worse"


def _revisions(store: Store, points: Sequence[Point]) -> dict[int, object]:
    """A run sets `finished_at` after its last result. Until then its task's revision equals no other."""
    edits = verification_edits(store)
    return {point.scoring.id: (point.task.finished_at or object(), edits[point.task.id]) for point in points}
