"""Tasks over time. A line is one bot on one test set, and breaks where the measure itself changed."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import list_profiles
from turnscore.core.store.history import CaseResult, case_results, complete_scorings, partly_played, scorings_with_case
from turnscore.core.store.tasks import list_tasks
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Scoring, Task, Version


class Point(Value, frozen=True):
    task: Task
    scoring: Scoring

    @property
    def measure(self) -> tuple[object, ...]:
        """Equal for points that can be compared."""
        return subject_of(self.task), self.scoring.method


def bot_id_of(task: Task) -> int | None:
    return task.bot.endpoint_id if task.bot else None


def subject_of(task: Task) -> tuple[object, ...]:
    """What was tested, whichever version of the bot it was."""
    return bot_id_of(task), task.type, task.set_id


def time_of(task: Task) -> tuple[datetime, int]:
    """Tasks that are created together keep their order."""
    return task.created_at, task.id


def all_points(store: Store, also: Container[int] = ()) -> list[Point]:
    """Oldest first, under each bot's present name. Only a finished task makes one: on a whole set, or in `also`."""
    unfinished, names = partly_played(store), {bot.id: bot.name for bot in list_profiles(store, "bot")}

    def renamed(task: Task) -> Task:
        bot = task.bot
        return replace(task, bot=replace(bot, name=names.get(bot.endpoint_id, bot.name))) if bot else task

    wanted = (task for task in list_tasks(store) if (task.scope == "all" and not task.off_trend) or task.id in also)
    tasks = {task.id: renamed(task) for task in wanted if task.id not in unfinished}
    points = (Point(tasks[each.task_id], each) for each in complete_scorings(store) if each.task_id in tasks)
    return sorted(points, key=lambda point: time_of(point.task))


def lines_of(points: Iterable[Point]) -> list[list[Point]]:
    """The line that was added to last comes first.

    A task stands once: scored like the task after it where it has such a scoring, and else as it stands.
    """
    scorings = defaultdict(list)
    for point in points:
        scorings[point.task.id].append(point)
    lines: defaultdict[object, list[Point]] = defaultdict(list)
    for own in reversed(scorings.values()):
        line = lines[subject_of(own[0].task)]
        alike = [point for point in own if line and point.measure == line[-1].measure]
        line.append(max(alike or own, key=lambda point: (point.scoring.id == point.task.scoring_id, point.scoring.id)))
    return [line[::-1] for line in lines.values()]


def breaks_between(before: Point, after: Point) -> list[Message]:
    """What changed beside the bot. A release can change a judge too."""
    old, new = before.scoring, after.scoring
    changes = (
        (old.rule.criteria.key != new.rule.criteria.key, Message("Rule changed")),
        (old.fingerprint != new.fingerprint, Message("Judge changed")),
        (before.task.cases_hash != after.task.cases_hash, Message("Cases changed")),
    )
    return [what for changed, what in changes if changed]


def scored_otherwise(line: Sequence[Point]) -> list[Task]:
    """The tasks to re-score by the latest point's rule and judge, for a line with no such break."""
    latest = line[-1].scoring
    behind = [point.task for point in line if point.scoring.method != latest.method]
    outdated = latest.fingerprint != fingerprint_of(latest.judge)  # no new scoring could match it
    return [point.task for point in line] if behind and outdated else behind


def previous_point(points: Sequence[Point], of: Point) -> Point | None:
    """The last one before it that it can be compared with."""
    earlier = (point for point in reversed(points) if time_of(point.task) < time_of(of.task))
    return next((point for point in earlier if point.measure == of.measure), None)


def latest_points(points: Iterable[Point]) -> list[Point]:
    """The end of each line. Each bot has one before any has a second."""
    latest = [line[-1] for line in lines_of(points)]
    seen, places = Counter[int | None](), {}
    for point in latest:
        places[point.task.id] = seen[bot_id_of(point.task)]
        seen[bot_id_of(point.task)] += 1
    return sorted(latest, key=lambda point: places[point.task.id])


def broken_since(tasks: Sequence[Task], points: Sequence[Point], latest: Point) -> Task | None:
    """Of tasks listed latest first, a later run that ended without a result, which an older figure must not hide."""
    finished = {point.task.id for point in points}
    later = (
        task for task in tasks if time_of(task) > time_of(latest.task) and subject_of(task) == subject_of(latest.task)
    )
    whole = (task for task in later if task.scope == "all" and not task.off_trend)
    ended = (task for task in whole if task.status not in ("ready", "running"))
    return next((task for task in ended if task.id not in finished), None)


class Appearance(Value, frozen=True):
    task: Task
    scoring: Scoring
    result: CaseResult


def case_history(store: Store, case_key: str) -> list[Appearance]:
    """Latest first, each by its task's current scoring."""
    scorings = {scoring.id: scoring for scoring in scorings_with_case(store, case_key)}
    tasks = {task.id: task for task in list_tasks(store)}
    found = ((scorings[each.scoring_id], each) for each in case_results(store, list(scorings.values()), case_key))
    return [Appearance(tasks[scoring.task_id], scoring, each) for scoring, each in found if scoring.task_id in tasks]


def flips_under(history: Sequence[Appearance]) -> Version | None:
    """A bot version under which one rule and judge gave the case different scores: the sign of a flaky case."""
    seen: defaultdict[object, set[int]] = defaultdict(set)
    for each in history:
        bot, score = each.task.bot, each.result.judge_score
        if bot and score is not None and not each.result.excluded:
            scores = seen[bot.endpoint_id, bot.number, each.scoring.method]
            scores.add(score)
            if len(scores) > 1:
                return bot
    return None
