"""Releases, and whether the forecasts for them came true."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from turnscore.core.analysis.comparing.unpaired_change import unpaired_change
from turnscore.core.analysis.formats import percent_within
from turnscore.core.analysis.statistics.intervals import TAIL, Estimate
from turnscore.core.forecasts.result import ForecastResult
from turnscore.core.logs.scoring import today
from turnscore.core.logs.trend import Period, period_of
from turnscore.core.store import forecasts
from turnscore.core.store.database import Store
from turnscore.core.store.logs import as_logged
from turnscore.core.store.names import tidy_name
from turnscore.core.values.base import Value
from turnscore.core.values.forecasts import Forecast, Release
from turnscore.core.values.i18n import Language, Message, UserError
from turnscore.core.values.logs import Log, Selection

FOLLOWED_DAYS = 7

State = Literal["waiting", "too_early", "no_verdict", "came_true", "better", "worse"]
STATES: dict[State, Message] = {
    "waiting": Message("Nothing scored since"),
    "too_early": Message("Too early to tell"),
    "no_verdict": Message("No verdict"),
    "came_true": Message("It came true"),
    "better": Message("Better than forecast"),
    "worse": Message("Worse than forecast"),
}


def releases_of(store: Store, log: Log) -> list[Release]:
    """Oldest first: those marked by hand, and each value of the version field that came after the log's first."""
    field = version_field(log)
    seen = forecasts.first_days(store, log, field) if field else {}
    found = {_plain(name): Release(name, day, True) for name, day in seen.items() if day > min(seen.values())}
    known = {_plain(name): name for name in seen}
    for marked in forecasts.marked_releases(store, log.bot_id):
        key = _plain(marked.version)
        found[key] = Release(known.get(key, marked.version), marked.day, key in known, marked=True)
    return sorted(found.values(), key=lambda release: (release.day, release.version))


def version_field(log: Log) -> str | None:
    names = {name.casefold().replace(" ", "_"): name for name in log.fields}
    return next((names[name] for name in ("bot_version", "version", "版本") if name in names), None)


def same_version(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def _plain(version: str) -> str:
    """A log's "2" is the dashboard's "v2"."""
    return version.casefold().removeprefix("v")


def mark_released(
    store: Store, log: Log, version: str, day: date | None = None, forecast: Forecast | None = None
) -> Release:
    """With no day, it is the day that it has already, or else today. The forecast takes the version's name."""
    with store.write():
        version = tidy_name(version)
        known = next((each for each in releases_of(store, log) if same_version(each.version, version)), None)
        day = day or (known.day if known else today(log))
        if forecast:
            if not _precedes(forecast, day):
                raise UserError(
                    "The forecast drew on traffic up to {last}, so the release cannot be earlier.",
                    last=forecast.selection.last,
                )
            forecasts.update_forecast(store, forecast.task_id, version=version)
        _forget(store, log, version)
        forecasts.add_release(store, log.bot_id, version, day)
        return next(each for each in releases_of(store, log) if same_version(each.version, version))


def unmark(store: Store, log: Log, version: str) -> None:
    with store.write():
        if not _forget(store, log, version):
            raise UserError("No release “{name}” was marked by hand.", name=version)


def _forget(store: Store, log: Log, version: str) -> bool:
    marked = [each for each in forecasts.marked_releases(store, log.bot_id) if same_version(each.version, version)]
    for each in marked:
        forecasts.delete_release(store, log.bot_id, each.version)
    return bool(marked)


def release_of(forecast: Forecast, releases: Sequence[Release]) -> Release | None:
    named = (each for each in releases if same_version(each.version, forecast.version))
    return next((each for each in named if _precedes(forecast, each.day)), None)


def _precedes(forecast: Forecast, day: date) -> bool:
    return (forecast.selection.last or date.min) <= day


class _Usable(NamedTuple):
    """A forecast is checked on the usable rate alone."""

    usable: Estimate | None

    @property
    def high_usable(self) -> Estimate | None:
        return self.usable


class FollowUp(Value, frozen=True):
    """A forecast beside the week that followed its release."""

    task_id: int
    release: Release
    expected: Estimate
    followed: Estimate | None
    state: State
    why: Sequence[Message] = ()  # there is no verdict

    @property
    def rates(self) -> Message:
        expected, followed = self.expected, self.followed
        return Message(
            "Forecast: {expected} usable. What followed: {followed}.",
            expected=percent_within(expected.value, expected.interval),
            followed=percent_within(followed.value, followed.interval) if followed else percent_within(None, None),
        )

    @property
    def record(self) -> dict[str, Any]:
        def rate(of: Estimate) -> dict[str, float]:
            return {"usable_rate": of.value, "low": of.interval.low, "high": of.interval.high}

        return {
            "task": str(self.task_id),
            "released": self.release.day,
            "state": self.state,
            "forecast": rate(self.expected),
            "followed": self.followed and rate(self.followed),
        }


def follow_up(store: Store, result: ForecastResult, releases: Sequence[Release]) -> FollowUp | None:
    """None until its version is released, and for a forecast that has no rates or has not finished."""
    release, usable = release_of(result.forecast, releases), result.change.usable
    if not (release and usable and result.log and result.finished):
        return None
    days, expected = _days_after(result.log, result.forecast, release, releases), _expected(result)
    period = period_of(store, result.log, days)
    outcome = partial(FollowUp, result.forecast.task_id, release, expected)
    if not (period and period.usable):
        return outcome(None, "waiting")
    doubts = [*result.change.why_no_verdict, *_doubts(result, period)]
    change = unpaired_change(
        _Usable(expected), _Usable(period.usable), Message("the forecast"), Message("what followed"), doubts
    )
    followed = period.usable if period.has_rates else None
    if change.why_no_verdict:
        return outcome(followed, "no_verdict", change.why_no_verdict)
    if change.verdict != "unclear":
        return outcome(followed, change.verdict)
    # To agree with a forecast of a change, it must also differ from no change.
    unchanged, seen = expected.value - usable.difference, period.usable.interval
    undecided = usable.beyond_chance and seen.low <= unchanged <= seen.high
    return outcome(followed, "too_early" if undecided else "came_true")


def follow_ups(
    store: Store, log: Log, releases: Sequence[Release], release: Release, labels: tuple[str, ...] | None = None
) -> Iterator[FollowUp]:
    """Of the forecasts for one of the releases, the latest first. With labels, only those made on that traffic."""
    labels = labels and as_logged(store, log, labels)
    for forecast in forecasts.list_forecasts(store, log.bot_id):
        wanted = release_of(forecast, releases) == release and labels in (None, forecast.selection.labels)
        if wanted and (outcome := follow_up(store, ForecastResult(store, forecast), releases)):
            yield outcome


def full_record(store: Store, result: ForecastResult, language: Language = "en") -> dict[str, Any]:
    outcome = follow_up(store, result, releases_of(store, result.log)) if result.log else None
    return result.record(language) | {"release": outcome and outcome.record}


def _days_after(log: Log, forecast: Forecast, release: Release, releases: Sequence[Release]) -> Selection:
    """Its own conversations where the log tells them, and otherwise all until the next release."""
    last, labels = release.day + timedelta(FOLLOWED_DAYS - 1), forecast.selection.labels
    if release.in_log:
        field = version_field(log)
        others = (label for label in labels if not label.startswith(f"{field}="))
        return Selection(release.day, last, (*others, f"{field}={release.version}"))
    last = min([last, *(each.day - timedelta(1) for each in releases if each.day > release.day)])
    return Selection(release.day, last, labels)


def _expected(result: ForecastResult) -> Estimate:
    """The candidate's rate. Where both sides were replayed, the change is laid on the live rate instead."""
    usable, live = result.comparison.rates[0], result.live_usable
    own = Estimate(usable.after, usable.cases)
    if not (result.a.task.bot and live):
        return own
    value = min(1, max(0, live.value + usable.difference))
    widths = (each.high - each.low for each in (live.interval, usable.interval))
    variance = sum(width**2 for width in widths) / (2 * NormalDist().inv_cdf(TAIL)) ** 2
    return replace(own, value=value, effective_size=value * (1 - value) / variance or usable.cases)


def _doubts(result: ForecastResult, period: Period) -> list[Message]:
    other = Message("Another rule or judge scored what followed, so it cannot be held against the forecast.")
    return [other] * (period.methods != {result.b.scoring.method})
