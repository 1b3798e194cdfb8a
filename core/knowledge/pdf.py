"""PDF."""

import io
import logging

from pypdf import PageObject, PdfReader, mult
from pypdf.errors import FileNotDecryptedError

from core.i18n import UserError
from core.knowledge.limits import MOST_PAGES, check_length, damaged, locked

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it narrates every flaw that it works around


def read_pdf(data: bytes) -> str:
    texts, chars = [], 0
    try:
        pages = PdfReader(io.BytesIO(data)).pages
        if len(pages) > MOST_PAGES:
            raise UserError("it has more than {limit:,} pages; split it", limit=MOST_PAGES)
        for page in pages:
            texts.append(_page_text(page))
            check_length(chars := chars + len(texts[-1]))
    except UserError:
        raise
    except FileNotDecryptedError:
        raise locked() from None
    except Exception as error:  # a broken file can make pypdf raise almost anything
        raise damaged() from error
    if not any(map(str.strip, texts)):
        raise UserError("it has no text, and is probably a scan; run it through text recognition (OCR) first")
    return "\n\n".join(texts)


def _page_text(page: PageObject) -> str:
    """In drawing order, which keeps columns of prose apart. Cells drawn side by side are put back on one line."""
    pieces: list[str] = []
    last_x = last_y = float("inf")

    def visit(text: str, cm: list[float], tm: list[float], *_: object) -> None:
        nonlocal last_x, last_y
        if text.strip():
            *_place, x, y = mult(tm, cm)
            if abs(y - last_y) < 2 and x > last_x and pieces[-1].endswith("\n"):
                while not pieces[-1].strip():
                    pieces.pop()
                pieces[-1] = pieces[-1].rstrip() + " | "
            last_x, last_y = x, y
        if text:
            pieces.append(text)

    page.extract_text(visitor_text=visit)
    return "".join(pieces)
