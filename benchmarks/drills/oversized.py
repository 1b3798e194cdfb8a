"""Files of a given size, mostly of the shape that takes most memory for its bytes."""

import io
import zipfile
from collections.abc import Iterable

import docx
import openpyxl

MB = 2**20


def table(rows: Iterable[str], header: str = "question") -> bytes:
    return "\n".join([header, *rows]).encode()


def questions(count: int, chars: int = 1) -> bytes:
    return table(f"问{n}".ljust(chars, "q") for n in range(count))


def workbook(rows: Iterable[str], after: str = "") -> bytes:
    """`rows` are the XML of each row's cells, below a header."""
    body = "".join(f'<row r="{n}">{cells}</row>' for n, cells in enumerate([cell("question"), *rows], 1))
    xml = f'<worksheet xmlns="{openpyxl.xml.constants.SHEET_MAIN_NS}"><sheetData>{body}{after}</sheetData></worksheet>'
    return _with_part(openpyxl.Workbook(), "xl/worksheets/sheet1.xml", xml)


def repeating(text: str, rows: int) -> bytes:
    """As Excel saves a text that many cells have: once."""
    saved = io.BytesIO(workbook(['<c t="s"><v>0</v></c>'] * rows))
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{text}</t></si></sst>")
    return saved.getvalue()


def cell(text: str) -> str:
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def word(paragraphs: int = 1, text: str = "A fact.", picture_bytes: int = 0) -> bytes:
    if picture_bytes:
        return _with_part(docx.Document(), "word/media/image1.bmp", "\0" * picture_bytes)
    body = f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" * paragraphs
    xml = f"<w:document {docx.oxml.ns.nsdecls('w')}><w:body>{body}</w:body></w:document>"
    return _with_part(docx.Document(), "word/document.xml", xml)


def _with_part(document, name: str, content: str) -> bytes:
    saved, changed = io.BytesIO(), io.BytesIO()
    document.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for part, data in ({each: old.read(each) for each in old.namelist()} | {name: content}).items():
            new.writestr(part, data)
    return changed.getvalue()
