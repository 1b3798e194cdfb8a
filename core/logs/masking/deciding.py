"""Which numbers and addresses are personal. In doubt, one is."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from turnscore.core.logs.masking import spans
from turnscore.core.logs.masking.spans import CARD, EMAIL, IDENTITY, LONGEST_RUN, PHONE, Span

Line = Literal["business", "landline", "personal"]

# Where a number is tried that has no + or 00: by its country's code, with and without a leading 0.
WITH_ZERO, WITHOUT_ZERO = (86, 886, 44), (1, 86, 91)
ORDER = "order"  # or any other number that is nobody's
REACH = 60  # characters before a number, in which words say what it is

_WORDS = {
    ORDER: r"orders?|tracking|invoice|ticket|reference|ref|booking|confirmation|serial|imei|sku|item|parcel|receipt"
    r"|transaction|price|costs?|total|amount|paid|charged|[订訂运運工][单單]|[单單编編货貨][号號]|快[递遞]|物流|[发發]票"
    r"|流水|序列|交易|价格|價格|金[额額]",
    PHONE: r"(?:tele|cell)?phone|mobile|cell|tel|call|text me|reach me|contact|whatsapp|wechat|[vw]x|fax|my number"
    r"|[电電市][话話]|手[机機]|座[机機]|[联聯][系繫络絡]|回[电電]|致[电電]|打[给給]|我的[号號][码碼]|微信",
    IDENTITY: r"ssn|social security|passport|identity|(?:national|my) id|id (?:card|number)"
    r"|身[份分][证證]|居留[证證]|[证證]件|[护護]照",
    CARD: r"card|visa|mastercard|amex|bank account"
    r"|卡[号號]|[银銀]行卡|信用卡|[储儲]蓄卡|借[记記]卡|金融卡|[银銀]行[账帳][号號户戶]",
}
_NAMING = re.compile("|".join(f"((?<![a-z])(?:{words})(?![a-z]))" for words in _WORDS.values()), re.I)
_LINKS = re.compile(r"(?:number|num|no|id|code|is|was|are|[\s._:#=\"'“「(号號码碼是为為单單的])*+(?:\d+-)*", re.I)
_PART_OF_A_CODE = re.compile(r"(?:[A-Z]|#|[A-Z][-_]|[$¥￥€£] ?|\d\.)\Z")
_UNIT = re.compile(r"%| ?(?:[元块塊円]|dollars|usd|rmb|yuan|won|vnd)", re.I)
_DATE_OR_PRICE = re.compile(
    r"(?:19|20)\d\d[-.]\d\d?[-.]\d\d?(?: .*)?|\d\d?[-.]\d\d?[-.](?:19|20)\d\d(?: .*)?|.*\d{3}\.\d\d?"
)
_IDENTITY = re.compile(
    r"[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]) ?\d{3}[\dX]"  # China
    r"|[A-Z][1289A-D]\d{8}|[A-Z]{1,2}\d{6}\(\d\)|\d{3}-\d\d-\d{4}"  # Taiwan, Hong Kong and the United States
)
_CARD = re.compile(r"4\d{15}|(?:5[0-8]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{15,17}")

# The last of these before a number in the bot's words says whose it is.
_WHOSE = re.compile(
    r"(?P<customer>\b(?:your (?:\w+ ){0,2}?(?:number|phone|mobile|contact|e-?mail)(?: \w+)?|you (?:at|on)|on file"
    r"|sent|records show|(?:for|on) (?:this|your) (?:account|order) is"
    r"|(?:will|'ll) (?:have (?:\w+ ){1,3})?(?:call|ring|text|contact|email))\b"
    r"|收[件货貨]人|[该該此](?:[订訂][单單]|[账帳][号號户戶])的"
    r"|[您你]的|[给給]您|[联聯][系繫络絡]您|[预預]留|[绑綁]定|[会會将將已].?[拨撥发發联聯致])"
    r"|\b(?:our|us|their|hotline|helpline|support|customer service|store|office|the (?:\w+ )?number is"
    r'|call|dial|contact|reach(?:ed)?|write to|email)\b(?!")'  # but not as the key of a tool's result
    r"|客服|[热熱专專][线線]|我[们們]|本店|[门門][店市]|官方|[拨撥]打|致[电電]|[请請可][联聯洽]|[咨諮][询詢]",
    re.I,
)
_STILL_YOURS = re.compile(r"[^.!?。\n]{0,30}(?:\byours\b|\bon file\b|是[您你]的)", re.I)  # after the number
_TEAM_MAILBOX = re.compile(r"(?:support|help|info|service|sales|hello|contact|care|billing|returns|kefu|cs)\w*@")


def personal_in(text: str, asked: str = "") -> Iterator[Span]:
    """In plain text. `asked` may say what its numbers are."""
    yield from spans.addresses(text)
    expected, done = _last_named(asked[-200:])[0], 0
    for number in spans.numbers(text):
        if number.start >= done and (kind := _kind(text, number, expected)):
            yield number._replace(kind=kind)
            done = number.end


def is_the_teams(text: str, span: Span) -> bool:
    """Of an address or a number in the bot's words."""
    if span.kind not in (PHONE, EMAIL) or _STILL_YOURS.match(text, span.end):
        return False
    sentence = re.split(r"[.!?]\s|[。!?\n]", text[max(0, span.start - 2 * REACH) : span.start])[-1]
    if words := list(_WHOSE.finditer(sentence)):
        return not words[-1]["customer"]
    return bool(_TEAM_MAILBOX.match(span.text)) if span.kind == EMAIL else _line(span.text) != "personal"


def _kind(text: str, number: Span, expected: str | None) -> str | None:
    """First by its own shape, which no word beside it overrules, and then by those words."""
    digits, written, whole = (
        number.text,
        text[number.start : number.end],
        spans.widened(text, number._replace(kind=IDENTITY)),
    )
    if len(digits) > LONGEST_RUN:
        return number.kind
    if _IDENTITY.fullmatch(text[whole.start : whole.end].upper()):
        return IDENTITY
    if _CARD.fullmatch(digits) and (_passes_luhn(digits) or re.fullmatch(r"\d{4}(?: \d{3,4}){3,4}", written)):
        return CARD
    if _DATE_OR_PRICE.fullmatch(written) or _UNIT.match(text, number.end):
        return None
    before, after = text[max(0, number.start - REACH) : number.start], text[number.end : number.end + 8]
    if before.endswith(("+", "+(")):
        return PHONE if _line(f"00{digits}") in ("personal", "landline") else None
    named, between = _last_named(before)
    is_named = bool(named and _LINKS.fullmatch(between))
    if _PART_OF_A_CODE.search(before) and not (is_named and named != ORDER) and named != IDENTITY:
        return None
    if line := _line(f"00{digits}" if re.match(r"1\D", written) else digits):
        is_order = named == ORDER and is_named and (written.isdecimal() or "-" in (before[-1], after[:1]))
        return None if line == "business" or (is_order and not _names_a_person(before, after)) else PHONE
    said = expected if named is None or re.search(r"\d", between) else named
    lengths = {PHONE: range(7, 13), IDENTITY: range(7, 19), CARD: range(12, 20)}
    ends_short = re.search(r"\d{5} \d\d?\Z", written)  # as in "5550132 24 hours a day"
    return said if len(digits) in lengths.get(said or "", ()) and not ends_short else None


@lru_cache(maxsize=4096)
def _line(digits: str) -> Line | None:
    """None where it is no phone number."""
    from phonenumbers import NumberParseException, PhoneNumber, PhoneNumberType, is_possible_number, number_type, parse

    if digits.startswith("00") or (len(digits) > 11 and digits.startswith("86")):
        try:
            tried = [parse(f"+{digits.removeprefix('00')}")]
        except NumberParseException:
            return None
        otherwise = is_possible_number(tried[0])
    elif re.fullmatch(r"1[3-9]\d{9}", digits):  # China's mobiles, whose new ranges the library may not know yet
        return "personal"
    elif 9 <= len(digits) <= 12:
        otherwise = digits[0] == "0"  # most countries dial a 0 first
        national = int(digits.removeprefix("1") if len(digits) == 11 else digits)
        tried = [PhoneNumber(code, national) for code in (WITH_ZERO if otherwise else WITHOUT_ZERO)]
    else:
        return None
    types = set(map(number_type, tried))
    if types & {PhoneNumberType.TOLL_FREE, PhoneNumberType.SHARED_COST}:
        return "business"
    if PhoneNumberType.FIXED_LINE in types and digits[0] == "0" and PhoneNumberType.MOBILE not in types:
        return "landline"
    return "personal" if otherwise or types & {PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE} else None


@lru_cache(maxsize=2)  # every run of digits from one start asks about the same text
def _last_named(text: str) -> tuple[str | None, str]:
    """What the last telling word says that a number is, and the text after that word."""
    words = list(_NAMING.finditer(text))
    return (list(_WORDS)[(words[-1].lastindex or 1) - 1], text[words[-1].end() :]) if words else (None, text)


def _names_a_person(before: str, after: str) -> bool:
    """As in "my phone for this order is"."""
    clause = re.split(r"[.!?] |[,;。\n\d]", before)[-1] + re.split(r"[.!?,;。\n]", after)[0]
    return any(word.lastindex != 1 for word in _NAMING.finditer(clause))


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1])) % 10 == 0
