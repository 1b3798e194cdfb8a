"""Small documents of our own making, and a model that writes cases from them."""

import io
import json
import re

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from turnscore.core.values.base import digest


def pdf(*pages, password=None, glyphs=""):
    """Each page lists (x, y, text). `glyphs` are the characters that the letters a, b, c… stand for."""

    def stream(text):
        made = DecodedStreamObject()
        made.set_data(text.encode())
        return made

    def entries(**values):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in values.items()})

    font = entries(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    if glyphs:
        pairs = "\n".join(f"<{97 + n:02x}> <{ord(char):04x}>" for n, char in enumerate(glyphs))
        font[NameObject("/ToUnicode")] = stream(f"{len(glyphs)} beginbfchar\n{pairs}\nendbfchar")
    writer, out = PdfWriter(), io.BytesIO()
    for texts in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = entries(Font=entries(F=font))
        drawn = (f"BT /F 10 Tf 12 TL 1 0 0 1 {x} {y} Tm ({text}) Tj T* ET" for x, y, text in texts)
        page.replace_contents(stream("\n".join(drawn)))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(out)
    return out.getvalue()


def manual(product, facts):
    """About twenty facts fill a passage."""
    lines = (f"Part {n} of the {product} has a warranty that lasts for exactly {n + 10} days." for n in range(facts))
    return "\n".join(lines).encode()


def write_cases(request):
    """A case for each sentence of the passage that has none yet, or each question in each style."""
    data = request.data
    if "styles" in data:
        pairs = ((style, each) for style in data["styles"] for each in data["questions"])
        return json.dumps({"cases": [{**each, "style": s, "question": f"{each['question']} {s}"} for s, each in pairs]})
    cases = [
        {"question": f"{line[:24]} {digest(line)[:6]}0?", "expected": line, "quote": line}
        for line in re.findall(r"[^\n。]{15,}", data["passage"])
    ]
    return json.dumps({"cases": [case for case in cases if case["question"] not in data["already_written"]]})
