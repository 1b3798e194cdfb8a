"""Times and days as files and people write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

YEARS = range(1990, 2200)  # outside these it is a placeholder such as 0 or 9999-12-31, or no time at all
EXCEL_ZERO = datetime(1899, 12, 30)
ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}
ZONE_HOURS |= {"HKT": 8, "SGT": 8, "MST": -7, "MDT": -6, "CDT": -5, "北京时间": 8, "北京時間": 8, "台北時間": 8}
UNCLEAR_ZONES = (None, "CST", "IST", "BST")  # each names several, so it is left to the zone given

TIME_OF_DAY = re.compile(r"\D{0,3}\d\d?[:：][\d:：.]+\D{0,9}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d\d)?", re.IGNORECASE)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?")
_NAMED_ZONE = re.compile(r"[ \[(]+([A-Z][a-z]+/[\w/+-]+)[\])]?\Z")
# dateutil would read GMT+8 as POSIX does, eight hours behind.
_NOISE = re.compile(r"\(.*\)|\[.*\]|(?:星期|周|週)[一二三四五六日天]|(?:GMT|UTC) ?(?=[+-])")
_CHINESE_DAY = re.compile(r"(?:20)?(\d\d) ?年 ?(\d\d?) ?月 ?(\d\d?) ?[日号號]?")
_CHINESE_CLOCK = re.compile(r"(上午|下午|凌晨|早上|中午|晚上)? ?(\d\d?)[:时時点點](\d\d?)(?:[:分](\d\d?)秒?|分)?")
_IN_DIGITS = re.compile(r"(?<![\d:])(\d{4}|\d\d?)[/.-](\d\d?)[/.-]\d+")
_YEAR_LAST = re.compile(r"\s*(\d\d?)[/.-](\d\d?)[/.-](?:\d{4}|\d\d)\b")


def read_time(text: str, zone: tzinfo = UTC, day_first: bool = True) -> datetime | None:
    """None for what is no time. One that names no zone of its own is in `zone`."""
    text = unicodedata.normalize("NFKC", text[:80]).strip()
    if (named := _NAMED_ZONE.search(text)) and (own := read_zone(named[1])):
        text, zone = text[: named.start()], own
    with suppress(ValueError, ArithmeticError, OSError):
        moment = _parse(text, day_first)
        if moment.year in YEARS:
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return None


@lru_cache(maxsize=256)
def read_zone(text: str) -> tzinfo | None:
    """From a name such as Asia/Shanghai or UTC, or an offset such as UTC+8. None for anything else."""
    text = unicodedata.normalize("NFKC", text[:80]).strip()
    if offset := _OFFSET.fullmatch(text.upper()):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(text)
    return timezone(timedelta(hours=ZONE_HOURS[text.upper()])) if text.upper() in ZONE_HOURS else None


def day_first_in(texts: Iterable[str]) -> bool | None:
    """Whether a column's 03/04/2026 is in April. None where nothing in the column tells and it makes a difference."""
    pairs = {
        (int(found[1]), int(found[2]))
        for text in texts
        if (found := _YEAR_LAST.search(text, 0, 80)) and not text[: found.start()][-1:].isdigit()
    }
    if any(first > 12 for first, _ in pairs):
        return True
    if any(second > 12 for _, second in pairs):
        return False
    return None if any(first != second for first, second in pairs) else True


def _parse(text: str, day_first: bool) -> datetime:
    if _ISO.match(text) or text[8:9] == "T":
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if _NUMBER.fullmatch(text):
        return _from_number(text.lower().replace(",", "."))
    from dateutil.parser import parse

    text = _NOISE.sub(" ", text)
    if not text.isascii():
        text = _CHINESE_CLOCK.sub(_western_clock, _CHINESE_DAY.sub(r"20\1-\2-\3 ", text), count=1)
    digits = _IN_DIGITS.search(text)
    day_first = day_first and bool(digits and len(digits[1]) < 4)
    moment: datetime = parse(text, default=datetime(1, 1, 1), dayfirst=day_first, tzinfos=_offset)
    # dateutil swaps a month that cannot be one, and makes up a day or a month that is missing.
    if digits and moment.month != int(digits[2 if day_first or len(digits[1]) == 4 else 1]):
        raise ValueError(text)
    if not digits and moment != parse(text, default=datetime(2, 2, 2), tzinfos=_offset):
        raise ValueError(text)
    return moment


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is None and name not in UNCLEAR_ZONES:
        if name not in ZONE_HOURS:
            raise ValueError(name)
        seconds = ZONE_HOURS[name] * 3600
    return None if seconds is None else timezone(timedelta(seconds=seconds))


def _western_clock(clock: re.Match[str]) -> str:
    half, hour = clock[1], int(clock[2])
    if half and hour <= 12 and (half, hour) != ("中午", 11):
        hour = hour % 12 + (12 if half in ("下午", "中午", "晚上") else 0)
    return f" {hour}:{clock[3]:0>2}:{clock[4] or 0:0>2}"


def _from_number(text: str) -> datetime:
    """Digits run together, one of Excel's day numbers, or an epoch in any unit from seconds to nanoseconds."""
    if text.isdecimal() and text[:2] == "20" and len(text) in (8, 12, 14):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    number = float(text)
    if number < 100_000:
        return EXCEL_ZERO + timedelta(seconds=round(number * 86_400))
    if "e" in text and len(text) < 14:
        raise ValueError("a spreadsheet has rounded the epoch, by hours or months")
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)
