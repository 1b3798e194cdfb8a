"""Where a test set tells another story than a forecast."""

from collections.abc import Iterator, Sequence

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.formats import signed
from turnscore.core.analysis.readings import change_between
from turnscore.core.analysis.trends import Point, all_points, bot_id_of
from turnscore.core.store.database import Store
from turnscore.core.values.forecasts import Forecast
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Task


def disagreements(store: Store, forecast: Forecast, a: Task, b: Task, change: Change) -> Iterator[Message]:
    """A warning for each test set on which the candidate moved the other way, where either change is beyond chance."""
    if not change.usable or change.why_no_verdict:
        return
    for before, after in _runs_of_both(all_points(store), forecast, a, b):
        on_set = change_between(store, before, after)
        if not on_set.usable or on_set.why_no_verdict:
            continue
        clear = on_set.usable.beyond_chance or change.usable.beyond_chance
        if clear and on_set.usable.difference * change.usable.difference < 0:
            yield Message(
                "The test set “{name}” disagrees: usable moves {there} points on it, and {here} on real traffic. "
                "It does not hold what users ask.",
                name=after.task.set_name,
                there=signed(on_set.usable.difference),
                here=signed(change.usable.difference),
            )


def _runs_of_both(points: Sequence[Point], forecast: Forecast, a: Task, b: Task) -> Iterator[tuple[Point, Point]]:
    """On each set, the latest runs of the present version and of the candidate that were scored alike.

    Where side A names no version, the present one is the last of the log's own bot that came before the candidate.
    """

    def is_present(task: Task) -> bool:
        if a.bot or not (task.bot and b.bot):
            return _version(task) == _version(a)
        earlier = task.bot.number < b.bot.number or b.bot.endpoint_id != forecast.bot_id
        return task.bot.endpoint_id == forecast.bot_id and earlier

    played = [point for point in points if point.task.bot]
    present = {(point.task.set_id, point.scoring.method): point for point in played if is_present(point.task)}
    pairs = {
        point.task.set_id: (before, point)
        for point in played
        if _version(point.task) == _version(b) and (before := present.get((point.task.set_id, point.scoring.method)))
    }
    yield from pairs.values()


def _version(task: Task) -> tuple[int | None, int | None]:
    return bot_id_of(task), task.bot.number if task.bot else None
