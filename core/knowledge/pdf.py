"""PDF."""

import io
import logging

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError

from turnscore.core.knowledge.reading import MOST_PAGES, check_length, damaged, locked
from turnscore.core.values.i18n import UserError

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it narrates every flaw that it works around


def read_pdf(data: bytes) -> str:
    texts, chars = [], 0
    try:
        pages = PdfReader(io.BytesIO(data)).pages
        if len(pages) > MOST_PAGES:
            raise UserError("it has more than {limit:,} pages; split it", limit=MOST_PAGES)
        for page in pages:
            texts.append(page.extract_text())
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
