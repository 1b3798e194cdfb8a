"""Text as a reader sees it: a check must not hang on which apostrophe or space was typed."""

import re
import unicodedata

FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
LOOK_ALIKES = {
    "'": "\u2018\u2019\u201a\u201b\u02bc\u2032\uff07",
    '"': "\u201c\u201d\u201e\u201f\u2033\uff02",
    "-": "\u2010\u2011\u2012\u2013\u2212",
    " ": "\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
    "...": "\u2026",
    "": "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff",
}
PLAIN = {ord(character): plain for plain, characters in LOOK_ALIKES.items() for character in characters}
PLAIN |= {code: plain for code, plain in FULL_WIDTH.items() if plain.isalnum()}


def plain_characters(text: str) -> str:
    """Each look-alike as a keyboard types it. Lines and Chinese punctuation stay, since a pattern may be about them."""
    return unicodedata.normalize("NFC", text).translate(PLAIN)


def plain_text(text: str) -> str:
    """Also with half-width punctuation, and one space for any run of white space."""
    return re.sub(r"\s+", " ", plain_characters(text).translate(FULL_WIDTH))
