"""What a unit may mean. Two quantities are equal when they share a meaning: "$" is any dollar, and 元 may be one."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from turnscore.core.judging.key_content.words import any_of

DAY = 86_400
POUND, INCH = Decimal("453.59237"), Decimal("25.4")
DOLLARS = "usd twd hkd cad aud"


class Meaning(NamedTuple):
    unit: str  # what is measured
    scale: str  # values on one scale can be compared
    size: Decimal


def _table(*rows: tuple[str, str, Decimal | int | str, str]) -> dict[str, list[Meaning]]:
    table: dict[str, list[Meaning]] = defaultdict(list)
    for unit, scales, size, spellings in rows:
        for spelling in spellings.split():
            table[spelling.replace("_", " ")] += [Meaning(unit, it, Decimal(size)) for it in (scales or unit).split()]
    return dict(table)


UNITS = _table(
    ("time", "", "0.001", "milliseconds ms 毫秒"),
    ("time", "", 1, "seconds second secs sec 秒钟 秒"),
    ("time", "", 60, "minutes minute mins min 分钟"),
    ("time", "", 3600, "hours hour hrs hr h 小时 钟头 business_hours working_hours"),
    ("time", "time workdays", DAY, "days day 天 日"),
    ("time", "time", DAY, "calendar_days calendar_day calendar-day 自然日"),
    ("time", "workdays", DAY, "business_days business_day business-day working_days working_day working-day"),
    ("time", "workdays", DAY, "workdays 工作日 工作天"),
    ("time", "", 7 * DAY, "weeks week 周 星期 礼拜"),
    ("time", "", 30 * DAY, "months month calendar_months calendar_month 月"),
    ("time", "", 360 * DAY, "years year yrs years_old years_of_age calendar_years 年"),  # twelve months
    ("money", DOLLARS, 1, "$ dollars dollar bucks"),
    ("money", "usd", 1, "us$ usd us_dollars 美元 美金"),
    ("money", "twd", 1, "nt$ twd ntd 台币 新台币"),
    ("money", "hkd", 1, "hk$ hkd 港元 港币"),
    ("money", "cad", 1, "cad 加元"),
    ("money", "aud", 1, "aud 澳元"),
    ("money", "cny twd hkd", 1, "元 块钱 块"),
    ("money", "cny jpy", 1, "¥"),
    ("money", "cny", 1, "yuan rmb cny 人民币"),
    ("money", "jpy", 1, "yen jpy 日元 日圆"),
    ("money", "eur", 1, "€ euros euro eur 欧元"),
    ("money", "inr", 1, "₹ rupees inr"),
    ("money", f"{DOLLARS} eur", "0.01", "cents cent ¢ 美分"),
    ("money", "cny", "0.1", "角 毛钱 毛"),
    ("money", "cny", "0.01", "分钱"),
    ("money", "gbp", "0.01", "pence"),
    ("percent", "", 1, "% percent per_cent 百分之"),
    ("discount", "", 1, "折"),
    ("weight", "", "0.000001", "micrograms mcg μg 微克"),
    ("weight", "", "0.001", "milligrams milligram mg 毫克"),
    ("weight", "", 1, "grams gram g 克 公克"),
    ("weight", "", 500, "斤"),
    ("weight", "", 1000, "kilograms kilogram kilos kilo kgs kg 公斤 千克"),
    ("weight", "", 10**6, "tonnes tonne tons ton 吨 公吨"),
    ("weight", "", POUND / 16, "ounces ounce oz 盎司"),
    ("weight", "", POUND, "pounds pound lbs lb 磅"),
    ("weight", "", 14 * POUND, "stone"),
    ("money", "gbp", 1, "£ pounds pound gbp 英镑"),
    ("length", "", 1, "millimetres millimeters mm 毫米"),
    ("length", "", 10, "centimetres centimeters cm 厘米 公分"),
    ("length", "", 1000, "metres meters metre meter m 米 公尺"),
    ("length", "", 10**6, "kilometres kilometers kilometre kilometer km 公里 千米"),
    ("length", "", INCH, "inches inch in 英寸 寸 吋"),
    ("length", "", 12 * INCH, "feet foot ft 英尺"),
    ("length", "", 36 * INCH, "yards yard yd"),
    ("length", "", 63_360 * INCH, "miles mile mi 英里"),
    ("area", "", 1, "square_metres square_meters m2 sqm 平方米 平米 平方公尺"),
    ("area", "", "0.09290304", "square_feet sq_ft sqft 平方英尺"),
    ("volume", "", 1, "millilitres milliliters ml 毫升"),
    ("volume", "", 1000, "litres liters litre liter l 升 公升"),
    ("volume", "gallons", 1, "gallons gallon gal 加仑"),
    ("speed", "", 1, "km/h kph"),
    ("speed", "", "1.609344", "mph"),
    ("degrees", "celsius fahrenheit", 1, "° degrees degree 度"),
    ("degrees", "celsius", 1, "°c °_c c celsius degrees_c degrees_celsius degrees_centigrade 摄氏度"),
    ("degrees", "fahrenheit", 1, "°f °_f f fahrenheit degrees_f degrees_fahrenheit 华氏度"),
    ("data", "", 1, "kilobytes kb"),
    ("data", "", 10**3, "megabytes mb"),
    ("data", "", 10**6, "gigabytes gigabyte gb g"),
    ("data", "", 10**9, "terabytes terabyte tb"),
    ("bandwidth", "", 1, "kbps"),
    ("bandwidth", "", 10**3, "mbps m"),
    ("bandwidth", "", 10**6, "gbps"),
    ("power", "", 1, "watts watt w 瓦"),
    ("power", "", 1000, "kilowatts kw 千瓦"),
    ("voltage", "", 1, "volts volt v 伏"),
    ("charge", "", 1, "mah 毫安时 毫安"),
    ("energy", "", 1, "wh"),
    ("energy", "", 1000, "kwh 度"),
    ("frequency", "", 1, "hz"),
    ("frequency", "", 10**6, "mhz"),
    ("frequency", "", 10**9, "ghz"),
)
ASKED = {word: meanings for word, meanings in UNITS.items() if word != "in" and not re.fullmatch("[a-z]", word)}
ASKED |= _table(
    ("time", "", 1, "how_old age 多大 岁"),
    ("money", "", 1, "how_much price cost 钱 价"),
    ("clock", "", 1, "what_time 几点"),
)
NAMED = re.compile(rf"(?<![a-z])(?:{any_of(ASKED)})(?![a-z])")


def units_named(question: str) -> set[str]:
    return {meaning.unit for word in NAMED.findall(question) for meaning in ASKED[word]}


PREFIXED = ["$", "£", "€", "¥", "₹", "us$", "nt$", "hk$", "usd", "eur", "gbp", "rmb", "cny", "twd", "hkd", "百分之"]
