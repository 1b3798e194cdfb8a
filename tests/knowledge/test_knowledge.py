import io
import random
import zipfile

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.knowledge.documents import manual, pdf
from turnscore.core.files.workbooks import OLE
from turnscore.core.knowledge.extracting import extract, upload
from turnscore.core.knowledge.passages import spread_passages
from turnscore.core.store import knowledge
from turnscore.core.values.i18n import UserError

CHINESE = "退货期限为三十天，运费由买家承担。会员可以延长到六十天！"


def saved(document):
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


def zipped(name, size):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, bytes(size))
    return out.getvalue()


def test_a_pdf_keeps_its_table_rows_and_its_columns_of_prose_apart():
    table = [(50, 700, "City"), (200, 700, "Limit"), (50, 680, "Taipei"), (200, 680, "600")]
    columns = [(50, 700, "Left one"), (50, 688, "left two."), (300, 700, "Right one"), (300, 688, "right two.")]
    text = extract("a.pdf", pdf(table, columns))
    assert text == "City Limit\nTaipei 600\n\nLeft one\nleft two.\nRight one\nright two."


def test_radicals_are_mended_and_full_width_punctuation_stays():
    assert extract("a.pdf", pdf([(50, 700, "abcdefg")], glyphs="⼀⽇，⻔（²）")) == "一日，门（²）"


def test_a_pdf_that_opens_without_a_password_is_read():
    assert extract("a.pdf", pdf([(50, 700, "No printing")], password="")) == "No printing"


def test_a_docx_keeps_its_order_headings_merged_cells_and_tracked_insertions():
    document = docx.Document()
    document.add_heading("住宿费", 2)
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "一线"
    table.cell(0, 1).text, table.cell(1, 1).text = "北京\n600 元", "上海"
    changed = document.add_paragraph("Within ")._p
    changed.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>7 days</w:delText></w:r></w:del>"))
    changed.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>30 days</w:t></w:r></w:ins>"))
    assert (
        extract("a.DOCX", saved(document)) == "## 住宿费\n\n| 一线 | 北京 600 元 |\n| 一线 | 上海 |\n\nWithin 30 days"
    )


def test_html_loses_its_scripts_and_styles_and_keeps_its_rows():
    page = """<meta charset=gbk><style>p{color:red}</style><script>let a = "<p>no</p>"</script><!-- no -->
        <h2>退货 &amp; 换货</h2><p hidden>no<p>Within
        <b>30</b> days<img src=a.png><ul><li>Tents<li>Bags</ul>
        <table><tr><th>City<th>Limit<tr><td><p>Taipei</p><td>600<br>a night</table>"""
    assert extract("a.html", page.encode()) == (
        "## 退货 & 换货\n\nWithin 30 days\n\n- Tents\n- Bags\n\n| City | Limit |\n| Taipei | 600 a night |"
    )
    assert extract("deep.html", b"<div>" * 1000 + b"Still here") == "Still here"


def test_merged_cells_leave_the_others_in_their_columns():
    page = """<table><thead><tr><th colspan=2 rowspan=9>Place<th>Limit<th>Note<tbody>
        <tr><td rowspan=2>North<td>Taipei<td hidden>no<td>600<td rowspan=0>Net<tr><td>Keelung<td rowspan="">500
        <tr><td>South<td>Tainan</table>"""
    assert extract("a.html", page.encode()).splitlines() == [
        "| Place | | Limit | Note |",
        "| North | Taipei | 600 | Net |",
        "| North | Keelung | 500 | Net |",
        "| South | Tainan | | Net |",
    ]
    document = docx.Document()
    table = document.add_table(1, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text, table.cell(0, 2).text = "Place", "Limit"
    assert extract("a.docx", saved(document)) == "| Place |  | Limit |"


def test_spreadsheets_keep_their_rows():
    book = openpyxl.Workbook()
    book.active.title = "Prices"
    for row in (["商品", "价格"], ["帐篷\n双人", 250.0]):
        book.active.append(row)
    assert extract("a.xlsx", saved(book)) == "# Prices\n\n| 商品 | 价格 |\n| 帐篷 双人 | 250 |"
    assert extract("a.csv", b'item,price\n"Tent, large",250') == "| item | price |\n| Tent, large | 250 |"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_text_is_read_however_it_was_saved(encoding):
    assert extract("a.txt", f"{CHINESE}\r\n{CHINESE}\r\n".encode(encoding)) == f"{CHINESE}\n{CHINESE}"


REFUSED = {
    "scan.pdf": (lambda: pdf([]), "probably a scan"),
    "locked.pdf": (lambda: pdf([(1, 1, "a")], password="secret"), "password"),
    "cut.pdf": (lambda: pdf([(1, 1, "a")])[:200], "damaged"),
    "long.pdf": (lambda: pdf(*[[]] * 2001), "more than 2,000 pages"),
    "locked.docx": (lambda: OLE + "EncryptedPackage".encode("utf-16-le"), "password"),
    "cut.docx": (lambda: saved(docx.Document())[:900], "damaged"),
    "blank.docx": (lambda: saved(docx.Document()), "no text"),
    "packed.docx": (lambda: zipped("word/document.xml", 51 * 2**20), "unpacks to more than 50 MB"),
    "cut.xlsx": (lambda: saved(openpyxl.Workbook())[:900], "^it is damaged"),
    "quote.csv": (lambda: b'a,b\n"c,d', "row 2: a quotation mark"),
    "noise.txt": (lambda: random.Random(0).randbytes(4000), "damaged"),
    "empty.md": (lambda: b"", "empty"),
    "app.html": (lambda: b"<script>start()</script>", "no text"),
    "long.txt": (lambda: b"word " * 400_001, "2,000,000 characters"),
    "large.txt": (lambda: bytes(50 * 2**20 + 1), "larger than 50 MB"),
    "old.doc": (lambda: OLE, "save it as"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_says_why(name):
    make, cause = REFUSED[name]
    with pytest.raises(UserError, match=cause):
        extract(name, make())


def test_random_damage_is_a_refusal_or_text_and_never_a_crash():
    rng, document = random.Random(1), docx.Document()
    document.add_paragraph(CHINESE)
    files = {"a.pdf": pdf([(50, 700, "Words")]), "a.docx": saved(document), "a.html": b"<table><tr><td>a</table><p>b"}
    for name, data in list(files.items()) * 25:
        broken = bytearray(data)
        for _ in range(3):
            broken[rng.randrange(len(data))] = rng.randrange(256)
        try:
            assert extract(name, bytes(broken)).strip()
        except UserError as error:
            assert str(error).startswith("it ")


def test_passages_hold_all_of_the_text_once():
    rng = random.Random(2)
    for _ in range(50):
        pieces = rng.choices(["word ", "字", "。", "\n", "\n\n", "\n# ", "| a |\n", "x" * 900], k=rng.randint(1, 200))
        text = f"A{''.join(pieces)}Z"
        passages = spread_passages(text, 10_000)
        assert sorted("".join("".join(p.text for p in passages).split())) == sorted("".join(text.split()))
        assert all(p.text in text and len(p.text) <= 2000 for p in passages)


def test_the_first_passages_are_spread_over_the_length():
    text = manual("tent", 2000).decode()
    assert {4 * text.index(p.text) // len(text) for p in spread_passages(text, 5)} == {0, 1, 2, 3}


@pytest.mark.parametrize("top", ["", "Shop\n\n## Prices\n\n"])
def test_a_passage_in_a_long_table_knows_its_header(top):
    text = top + "| Item | Price |\n" + "\n".join(f"| Tent {n} | {n} |" for n in range(900))
    (passage,) = spread_passages(text, 1)
    assert passage.text.startswith("| Tent")
    assert passage.context == (*filter(None, top.split("\n")), "| Item | Price |")


def test_a_base_keeps_each_file_once_with_its_state_and_overwrites_nothing(store):
    base = knowledge.create_base(store, "Shop")
    first = upload(store, base, "a.txt", CHINESE.encode())
    assert upload(store, base, "copy.txt", CHINESE.encode()) == first
    upload(store, base, "a.txt", b"100% Cotton")
    upload(store, base, "b.pdf", b"junk")
    broken, second, _ = knowledge.list_documents(store, base)
    assert (second.name, second.fault, knowledge.text_of(store, first)) == ("a (2).txt", None, CHINESE)
    assert "損毀" in broken.fault["zh-TW"]
    assert knowledge.list_documents(store, base, "% cotton") == [second]
    assert [(each.processed, each.failed) for each in knowledge.list_bases(store, "B.PDF")] == [(2, 1)]
    with pytest.raises(UserError, match="already in use"):
        knowledge.create_base(store, "shop")

    knowledge.delete_base(store, base)
    assert knowledge.get_documents(store, [first]) == []
    with pytest.raises(UserError, match="deleted"):
        upload(store, base, "a.txt", b"Too late")
