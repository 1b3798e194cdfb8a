"""When a schedule runs. Its times are cron's, in the team's time zone."""

import unicodedata
from datetime import UTC, datetime, time, timedelta
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from turnscore.core.values.i18n import UserError

MONTH = timedelta(days=31)
LEAST_GAP_SECONDS = 15 * 60


def tidy_cron(typed: str, zone: ZoneInfo) -> str:
    cron, moment = " ".join(unicodedata.normalize("NFKC", typed).split()), datetime.now(UTC)
    try:
        if cron.count(" ") != 4:
            raise CronSimError
        next_run(cron, moment, zone)
    except (CronSimError, StopIteration):
        raise UserError(
            "“{cron}” is no cron expression that ever comes round. Write it like 0 2 * * 1-5.", cron=cron
        ) from None
    runs = islice(CronSim(cron, moment.astimezone(zone)), 200)  # two days' worth, at the most that is allowed
    if any(later.timestamp() - run.timestamp() < LEAST_GAP_SECONDS for run, later in pairwise(runs)):
        raise UserError("A schedule can run at most every 15 minutes.")
    return cron


def next_run(cron: str, after: datetime, zone: ZoneInfo) -> datetime:
    """In the autumn's doubled hour, cron can offer a time from the first pass, which is already over."""
    runs = (run.astimezone(UTC) for run in CronSim(cron, after.astimezone(zone)))
    return next(run for run in runs if run > after)


def runs_a_month(cron: str, after: datetime, zone: ZoneInfo) -> int:
    """How many times the schedule runs in a month. One that runs less often counts as once."""
    runs = takewhile(lambda run: run <= after + MONTH, CronSim(cron, after.astimezone(zone)))
    return max(1, len(list(runs)))


def daily_or_weekly(cron: str) -> tuple[int | None, time] | None:
    """The day of the week, from 0 for Sunday or None for all, and the time. None for any other expression."""
    minute, hour, *days, weekday = cron.split()
    if minute.isdecimal() and hour.isdecimal() and days == ["*", "*"] and weekday in ("*", *"0123456"):
        return None if weekday == "*" else int(weekday), time(int(hour), int(minute))
    return None
