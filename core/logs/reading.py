"""A file's or a request's rows as conversations, with their times and fields."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from turnscore.core.calls.completions import without_thinking
from turnscore.core.files.fields import plain
from turnscore.core.testsets import importing
from turnscore.core.testsets.importing import NAME_CHARS
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import TAG, Conversation, Log, LogTurn, Selection
from turnscore.core.values.times import TIME_OF_DAY, day_first_in, read_time, read_zone

ZONE_COLUMNS = ("timezone", "tz", "时区", "時區")
_DAY_COLUMN = re.compile(
    r"^(?:(?:chat|conversation|session|created|start)[ _]?)?(?:date|day)$|^(?:[会會对對][话話]|[创創]建)?日期$", re.I
)


class DateOrderError(UserError):
    """The dates could be day-first or month-first, so someone has to say."""


class NoTimeError(UserError):
    """A conversation in a file has no time, so someone has to give its day."""


def dated(
    rows: list[importing.Conversation],
    zone: ZoneInfo,
    day_first: bool | None = None,
    day: date | None = None,
    live: bool = False,
    named_zone: tzinfo | None = None,
) -> list[Conversation]:
    """`day` is for those without a time. A `live` one needs none, since it is dated by its arrival.

    A time that names no zone is in `named_zone`, or else in the one that its file names, or else in the team's `zone`.
    """
    rows = list(map(_with_day, rows))
    texts = [text for row in rows for text in (row.time, *row.times) if text]
    if day_first is None and (day_first := day_first_in(texts)) is None:
        example = next(text for text in texts if day_first_in([text]) is None)
        raise DateOrderError("{cause}", cause=Message("“{text}” could be day-first or month-first.", text=example[:40]))
    read = cache(lambda text, where: read_time(text, where, day_first))

    def conversation(row: importing.Conversation) -> Conversation:
        where = named_zone or _zone_of(row) or zone
        times = {text: read(text, where) for text in (row.time, *row.times) if text}
        if unread := next((text for text, moment in times.items() if moment is None), None):
            raise UserError(
                "{place}: “{text}” is not a time. Write it like 2026-12-21 14:05.", place=row.place, text=unread[:40]
            )
        if row.case.scenario:
            raise UserError("{place}: a scenario is no conversation.", place=row.place)
        began = min(filter(None, times.values()), default=datetime.combine(day, time(), zone) if day else None)
        if began is None and not live:
            raise NoTimeError("{cause}", cause=Message("{place}: the conversation has no time.", place=row.place))
        otherwise = None if any(row.times) else began  # a logged call tells the time of its own turn alone
        turns = (
            LogTurn(_as_seen(said), times[text] if text else otherwise, number)
            for said, text, number in zip(row.case.turns, row.times, row.numbers, strict=True)
        )
        case, came = row.case, (row.uid, None if live else row.sheet)
        return Conversation(case.session_id or "", began, tuple(turns), case.fields, case.tags, case.marks, *came)

    return [conversation(row) for row in rows]


def zone_named(text: str) -> tzinfo:
    if (zone := read_zone(text)) is None:
        raise UserError("There is no time zone “{name}”. Write it like Asia/Shanghai.", name=text[:NAME_CHARS])
    return zone


def _zone_of(row: importing.Conversation) -> tzinfo | None:
    names = row.zone, *(value for name, value in row.case.fields.items() if plain(name) in ZONE_COLUMNS)
    return next((zone for name in names if name and (zone := read_zone(name))), None)


def _as_seen(turn: ScriptTurn) -> ScriptTurn:
    """The user never saw the model's thinking."""
    reply = turn.historical_reply
    return replace(turn, historical_reply=without_thinking(reply)) if reply and "<" in reply else turn


def _with_day(row: importing.Conversation) -> importing.Conversation:
    """Many exports have the day in one column and the time of day in another."""
    if not (row.time and TIME_OF_DAY.fullmatch(row.time)):
        return row
    if not (name := next((name for name in row.case.fields if _DAY_COLUMN.search(name)), None)):
        return row
    day = re.sub(r"[ T]00:00:00\Z", "", row.case.fields[name])  # as a spreadsheet's day comes
    fields = {other: value for other, value in row.case.fields.items() if other != name}
    times = tuple(each and f"{day} {each}" for each in row.times)
    return replace(row, case=replace(row.case, fields=fields), time=f"{day} {row.time}", times=times)


def days_between(first: date | None, last: date | None, labels: Iterable[str] = ()) -> Selection:
    if first and last and first > last:
        raise UserError("The first day is after the last.")
    return Selection(first, last, tuple(labels))


def field_of(log: Log, typed: str) -> str:
    """A misspelt field would otherwise match nothing, as if the log had no such conversations."""
    names = {"tags": TAG} if TAG in log.fields else {}
    names |= {name.casefold(): name for name in log.fields} | {name: name for name in log.fields}
    if name := names.get(typed.strip()) or names.get(typed.strip().casefold()):
        return name
    known = ", ".join(log.fields) or "–"
    raise UserError("The log has no field “{name}”. Its fields: {names}", name=typed.strip()[:NAME_CHARS], names=known)


def label_of(log: Log, typed: str) -> str:
    name, equals, value = typed.partition("=" if "=" in typed else "＝")
    if not (equals and value.strip()):
        raise UserError("“{text}” is not FIELD=VALUE.", text=typed[:NAME_CHARS])
    return f"{field_of(log, name)}={value.strip()}"
