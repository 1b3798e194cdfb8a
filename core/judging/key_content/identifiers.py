"""Addresses, codes and phone numbers, which match whole or not at all, however they are punctuated."""

import re
from decimal import Decimal

from turnscore.core.values.language import HAN

START = r"(?<![a-z\d])"
IN_URL = rf"[^\s<>\"'`,;|()\[\]{{}}“”「」、\\{HAN}]"
HOST = r"(?:[a-z\d-]{1,63}\.){1,6}"
ADDRESS = rf"""{START}(?: [a-z\d][a-z\d._+'-]{{0,63}}@{HOST}[a-z]{{2,24}}
    | (?:https?://|www\.){IN_URL}*[a-z\d/=]
    | (?:{HOST}(?:com|org|net|gov|edu|io|cn|tw|hk|uk|example) | (?:[a-z][a-z\d-]{{1,62}}\.){{2,6}}[a-z]{{2,4}}
        | [a-z][a-z\d-]{{1,62}}\.[a-z]{{2,4}}(?=/[a-z]) )(?![a-z\d]|\.[a-z]{{2}}\b)(?:/{IN_URL}*[a-z\d/=])? )"""
PHONE = r"""(?<!\d)(?: \+\d(?:[-.\ ()]{0,2}\d){7,11} \d{0,3}
    | (?:1[-.\ ]?)?\(\d{2,4}\)[-\ ]?\d{3,4}[-.\ ]?\d{3,4}
    | (?:1[-.\ ])?\d{3,4}(?:[-.\ ]\d{3,4}){2,3}
    | 0\d{1,3}[-\ ]\d{3,4}[-\ ]?\d{3,4} )(?!\d)"""
# Not codes: mid-1990s, under-18, usd50, "in2013" with its space lost, 23kg, 1990s, 10x20 and 1h30.
PREFIX = "(?:mid|pre|post|under|over|top|sub|age|early|late|to|and|or)-"
WORD = "(?:usd|eur|gbp|rmb|cny|in|on|of|to|is|was|are|the|for|from|and|about|around|approximately)"
CODE = rf"""{START}(?: (?!{PREFIX}|{WORD}\d)
      (?:[a-z]{{1,20}}|(?:[a-z]{{1,5}}[-_]){{1,2}}[a-z]{{0,5}})\d[a-z\d]*(?:[-_.][a-z]*\d[a-z\d]*|-[a-z]{{1,2}}\b)*
    | (?<![-.:,])\d+(?:[abcdefjnqruyz](?![a-z\d])|(?![xh]\d|ft\d|m2|[ap]m)[a-z]+\d[a-z\d]*)
    | \d+(?:\.\d+){{2,}}(?!,?\d) | \d{{24,}} )"""


def bare(text: str) -> str:
    """A code's letters and digits: AB-12 is AB12."""
    return re.sub(r"[^a-z\d.]", "", text)


def address(text: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", text)


def phone_numbers(text: str) -> list[Decimal]:
    """As written, and without its country's code. As numbers they lose a leading 0 too."""
    digits = re.sub(r"\D", "", text)
    if country := re.match(r"\+(\d{1,3})\D|(1)\D", text):
        cuts = [len(country[1] or country[2])]
    else:
        cuts = [1, 2, 3] if text.startswith("+") else []
    return [Decimal(digits[cut:]) for cut in (0, *cuts)]
