"""Numbers as people write them, with their units: 七天, 7 days and one week are one quantity."""

import re
from decimal import Decimal
from typing import NamedTuple

from turnscore.core.judging.key_content import identifiers
from turnscore.core.judging.key_content.units import PREFIXED, UNITS
from turnscore.core.judging.key_content.words import any_of
from turnscore.core.values.language import HAN

Sense = tuple[str, Decimal | str]  # a scale, and the value on it


class Quantity(NamedTuple):
    """A number, or an identifier."""

    value: Decimal | str  # as written
    senses: tuple[Sense, ...]  # several for an hour that may be morning or evening, or pounds that may be money
    unit: str  # what is measured; empty for a bare number
    start: int
    end: int


def _plain(value: Decimal | int | str, unit: str, start: int, end: int) -> Quantity:
    return Quantity(Decimal(value), ((unit, Decimal(value)),), unit, start, end)


def _numbered(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, forms in enumerate(words.split()) for word in forms.split("/")}


ENGLISH = _numbered(
    "zero one/first two/second three/third four/fourth five/fifth six/sixth seven/seventh eight/eighth nine/ninth"
    " ten/tenth eleven/eleventh twelve/twelfth thirteen/thirteenth fourteen/fourteenth fifteen/fifteenth"
    " sixteen/sixteenth seventeen/seventeenth eighteen/eighteenth nineteen/nineteenth",
    0,
) | _numbered("twenty/twentieth thirty/thirtieth forty fifty sixty seventy eighty ninety", 20, 10)
CHINESE = _numbered("零/〇 一 二/两 三 四 五 六 七 八 九", 0)
SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
SCALES |= {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}
MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep october/oct"
    " november/nov december/dec",
    1,
)
SHORT_SCALES = {"k": 1000, "m": 10**6, "mn": 10**6, "bn": 10**9, "b": 10**9, "dozen": 12}

WORD = rf"(?:{any_of(ENGLISH)})\b"
LARGE = r"(?:hundred|thousand|[mb]illion|trillion)\b"
NUMERAL = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,15}"
DECIMAL_COMMA = r"(?<!\d,)(?:\d{1,3}(?:[.\ ]\d{3})+|\d+),\d\d?(?!,?\d)"  # 12,49 and 1.234,5 but not 8,10,12
GROUPED = r"\d{1,3}(?:(?:,\d{3}){1,9}(?!\d)|(?:\ \d{3}){1,9}(?![\da-z]))"  # 40,000 and 40 000
DIGITS = rf"(?:{DECIMAL_COMMA}|(?:{GROUPED}|\d+)(?:\.\d+)?|(?<![^\s$£€])\.\d+)"
SCALED = rf"(?:{DIGITS}[百千万亿]{{1,2}}(?![克米])){{1,4}}(?:\d{{1,4}}(?=[元块]|[^\w.:%]|$))?"  # 3千万, 1万5000元
AMOUNT = (
    rf"(?<![\d/])[1-3][/⁄][24](?![\d/])|{SCALED}|{DIGITS}(?:\ {LARGE})?"
    rf"|{NUMERAL}(?:点[零一二三四五六七八九]+(?![十点刻]))?"
    rf"|\b(?:a\ (?={LARGE})|(?={WORD}))(?:{LARGE}(?:(?:\ and)?[ -](?={WORD})|\ (?={LARGE}))?"
    rf"|(?<=ty[ -])(?:{WORD})(?:\ (?={LARGE}))?|[a-z]+ty[ -](?={WORD})|{WORD}(?:\ (?={LARGE}))?){{1,9}}"
)
FIRST_CHARACTER = r"[-−–+(.\d$£€¥₹零〇一二两三四五六七八九十百半上下中早晚凌傍负]|(?<![a-z])[a-z]"  # for speed
QUANTITY = re.compile(
    rf"""(?={FIRST_CHARACTER})(?:
      (?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)
    | (?P<address>{identifiers.ADDRESS})
    | (?P<phone>{identifiers.PHONE})
    | \b(?P<named>{any_of(MONTHS)})\b
    | (?P<code>{identifiers.CODE})
    | \b(?:12\ )?(?P<noon>noon|midday|midnight)\b
    | (?P<period>[上下中]午|[早晚]上?|凌晨|傍晚)?\ ?(?P<hour>\d\d?|[一二两三四五六七八九十]{{1,3}})
      (?: (?::|\.(?=\d\d\ ?[ap]\.?m\b))(?P<minute>\d\d)(?!\d) | \ ?[点时](?![一二三四五六七八九](?!十))
          (?:钟|整|(?P<half_past>半)|(?P<past>\d\d|[二三四五]?十[一二三四五六七八九]?)分?)?
        | \ o'clock | (?=\ ?[ap]\.?m\b) ) (?:\ ?(?P<meridiem>[ap])\.?m\b)?
    | (?P<minus>(?<![a-z\d-])[-−–](?=[\d$£€¥])|minus\ |negative\ |零下|负)?
      (?:(?P<sign>{any_of(PREFIXED)})\ ?(?P<inner_minus>[-−])?)?
      (?P<amount>{AMOUNT}|半|\bhalf\ an?\b|\ban?(?=\ (?:hour|week|month|year|dozen)\b))
      (?P<scale>(?:k|bn|mn|\ dozen|(?(sign)[mb]|(?!)))(?![a-z]))?
      (?P<ordinal>(?:st|nd|rd|th)\b)?
      (?:[ -]?(?P<counter>个)?(?P<half>半|and\ a\ half\ )?(?!in[ -]\S)(?P<unit>{any_of(UNITS)})(?![a-z])
        (?P<and_half>(?<!元)半(?![价折票个小年月天日径份程导]))?)?
      (?P<below_zero>\ below\ zero)?
    )""",
    re.VERBOSE,
)
MONTH_BEFORE = re.compile(rf"(?:月|\b(?:{any_of(MONTHS)})\.?) ?$")
MONTH_AFTER = re.compile(rf" (?:of )?(?:{any_of(MONTHS)})\b")
RANGE = re.compile(r" ?(?:[-–—~到至或]|to|or|and) ?")
ADDITIVE = ("time", "money", "weight", "length")
COUNTERS = set("个件次张位人名台只双套份条包盒瓶箱片本款种层楼级期岁倍号度寸瓦积到至")
IDIOMS = re.compile("十分(?!钟)|十足|一[个款种份条位度]|三包|二手|一一|零件|[一二两三]?半")


def value_of(amount: str) -> Decimal:
    if amount == "半" or amount.startswith("half"):
        return Decimal("0.5")
    if fraction_parts := re.fullmatch(r"(\d)[/⁄](\d)", amount):
        return Decimal(fraction_parts[1]) / Decimal(fraction_parts[2])
    if re.search(r",\d\d?(?!\d)", amount):
        amount = amount.replace(".", "").replace(",", ".")
    whole, _, fraction = re.sub(r"[, ](?=\d)", "", amount).partition("点")
    parts = re.findall(r"[\d.]+|[a-z]+|\S", whole.replace(" and ", " "))
    total = group = last = Decimal(0)
    for part in parts:
        if (scale := SCALES.get(part, 0)) > 1000 or part == "thousand":
            total = total + (group + last) * scale if scale < total else (total + group + last or Decimal(1)) * scale
            group = last = Decimal(0)
        elif scale:
            group, last = group + (last or 1) * scale, Decimal(0)
        elif part in CHINESE:
            last = last * 10 + CHINESE[part]
        else:
            last += Decimal(part) if part[-1].isdigit() else ENGLISH.get(part, 1)
    if len(parts) > 2 and len(parts[-1]) == 1 and parts[-2] in "百千万":  # 一百五 is 150, and 1万5 is 15,000
        last *= SCALES[parts[-2]] // 10
    return total + group + last + Decimal("0." + "".join(str(CHINESE[digit]) for digit in fraction))


def _is_wording(match: re.Match[str]) -> bool:
    """Whether a Chinese numeral is only part of a word, as in 一般, 一下 and 十分."""
    text, (start, end) = match.string, match.span("amount")
    if match[0] in ("一度", "一角"):
        return True
    is_measured = match["unit"] or match["sign"] or match["minus"]
    if is_measured or text[start] not in {*CHINESE, "十", "半"} or text[start - 1 : start] == "第":
        return False
    if not re.search(f"[{HAN}]", text[max(start - 1, 0) : start] + text[end : end + 1]):
        return False
    return bool(IDIOMS.match(text, start)) or (end - start == 1 and text[end : end + 1] not in COUNTERS)


def _clock(match: re.Match[str]) -> Quantity:
    hour = value_of(match["hour"])
    minutes = 30 if match["half_past"] else value_of(match["minute"] or match["past"] or "0")
    period = match["meridiem"] or match["period"]
    if not period:
        hours = [hour, hour + 12] if hour < 12 or (hour == 12 and not match["minute"]) else [hour]
    else:
        is_early = (period[0] in "a上早凌") != (f"{period[0]}{hour}" in ("上12", "中11", "晚12"))
        hours = [hour % 12 + (0 if is_early else 12)]
    return Quantity(hour, tuple(("clock", 60 * (each % 24) + minutes) for each in hours), "clock", *match.span())


def _measure(match: re.Match[str], follows_another: bool) -> Quantity:
    text, (start, end) = match.string, match.span()
    value = value_of(match["amount"]) + (Decimal("0.5") if match["half"] or match["and_half"] else 0)
    value *= SHORT_SCALES.get((match["scale"] or "").strip(), 1)
    if match["minus"] in ("-", "–") and follows_another:  # the dash of 3天-5天
        start += 1
    elif match["minus"] or match["inner_minus"] or match["below_zero"]:
        value = -value
    spelling = match["sign"] or match["unit"]
    before, after = text[max(start - 12, 0) : start], text[end : end + 14]
    if spelling == "月" and not match["counter"]:
        return _plain(value, "month", start, end)
    if spelling in (None, "年") and 1000 <= value <= 2100 and len(match["amount"]) == 4:
        return _plain(value, "year", start, end)
    if spelling in (None, "日") and value <= 31 and (MONTH_BEFORE.search(before) or MONTH_AFTER.match(after)):
        return _plain(value, "day", start, end)
    if not spelling and re.fullmatch(r"\d+\.\d*[1-9]0", match[0]):  # version 3.10 is not 3.1
        return Quantity(value, (("", match[0]),), "", start, end)
    if not spelling:
        return _plain(value, "", start, end)
    if spelling == "折" and value > 10:  # 85折 is 8.5折
        value /= 10
    meanings = UNITS[spelling]
    senses = [(each.scale, value * each.size) for each in meanings]
    millions = [("", value * 10**6)] * (spelling == "m")
    return Quantity(value, (*senses, *millions), meanings[0].unit, start, end)


def _identifier(match: re.Match[str]) -> Quantity:
    if match["phone"]:
        numbers = identifiers.phone_numbers(match[0])
        return Quantity(numbers[0], tuple(("", number) for number in numbers), "phone", *match.span())
    unit, text = ("code", identifiers.bare(match[0])) if match["code"] else ("address", identifiers.address(match[0]))
    return Quantity(text, ((unit, text),), unit, *match.span())


def _read(match: re.Match[str], follows_another: bool) -> list[Quantity]:
    text, (start, end) = match.string, match.span()
    if match["year"]:
        return [_plain(match[part], part, *match.span(part)) for part in ("year", "month", "day")]
    if match["address"] or match["phone"] or match["code"]:
        return [_identifier(match)]
    if match["named"]:
        is_verb = match["named"] == "may" and not re.search(r"\d|in ", text[max(start - 3, 0) : end + 2])
        return [] if is_verb else [_plain(MONTHS[match["named"]], "month", start, end)]
    if match["noon"]:
        return [Quantity(Decimal(12), (("clock", Decimal(720 * (match["noon"] != "midnight"))),), "clock", start, end)]
    if match["hour"]:
        is_a_little = match[0].strip() in ("一点", "一时")
        return [] if is_a_little else [_clock(match)]
    return [] if _is_wording(match) else [_measure(match, follows_another)]


def _together(first: Quantity, second: Quantity, between: str) -> list[Quantity]:
    """Two neighbours, read as a range or as the parts of one amount where they are such."""
    one, other = first.senses[0][1], second.senses[0][1]
    if isinstance(first.value, str) or isinstance(second.value, str) or isinstance(one, str) or isinstance(other, str):
        return [first, second]
    if first.unit == second.unit in ADDITIVE and between in ("", " ", " and ") and 0 < other * first.value < one:
        senses = tuple((scale, one + other) for scale, _ in first.senses)  # 1 hour 30 minutes
        return [first._replace(senses=senses, end=second.end)]
    if not first.unit and second.unit == "clock" and RANGE.fullmatch(between):  # the 9 of 9-5pm
        return [first._replace(senses=(("clock", first.value * 60),), unit="clock"), second]
    if first.value >= second.value or not second.value or not RANGE.fullmatch(between):
        return [first, second]
    if first.unit == second.unit == "clock" and second.value > 12:  # the 9:00 of 9:00-18:00 is not in the evening
        return [first._replace(senses=first.senses[:1]), second]
    if not first.unit and second.unit != "phone":  # the 3 of 3-5 days
        senses = tuple((scale, Decimal(size) / second.value * first.value) for scale, size in second.senses)
        return [first._replace(senses=senses, unit=second.unit), second]
    return [first, second]


def quantities(text: str) -> list[Quantity]:
    """Every quantity in folded text, in order."""
    found: list[Quantity] = []
    for match in QUANTITY.finditer(text):
        follows_another = bool(found) and text[found[-1].end : match.start()] in ("", " ")
        for each in _read(match, follows_another):
            found[-1:] = _together(found[-1], each, text[found[-1].end : each.start]) if found else [each]
    return found
