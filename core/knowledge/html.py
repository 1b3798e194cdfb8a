"""HTML. Only the page's own words are read: nothing that it links to is fetched."""

import re
from itertools import count

from lxml import etree  # type: ignore[import-untyped]

from turnscore.core.knowledge.reading import check_length

UNSEEN = {"script", "style", "noscript", "template", "svg", "iframe", "nav"}
BREAKS = dict.fromkeys(["br", "div", "dt", "dd", "caption", "summary", "section", "article", "header", "footer"], "\n")
BREAKS |= dict.fromkeys(["p", "pre", "table", "ul", "ol", "dl", "blockquote", "hr", "title"], "\n\n")
HEADINGS = {f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)}
OPENINGS = BREAKS | HEADINGS | {"li": "\n- ", "tr": "\n| "}
CELLS = ("td", "th")
CLOSINGS = BREAKS | dict.fromkeys(HEADINGS, "\n\n") | dict.fromkeys(CELLS, " | ")
MOST_COLUMNS, MOST_ROWS = 1000, 65534  # that a cell can span, as in a browser


def read_html(text: str) -> str:
    parser = etree.HTMLParser(target=_Reader(), no_network=True, huge_tree=True, encoding="utf-8")
    parser.feed(text.encode())
    return re.sub(r"(?m)^ ", "", re.sub(" {2,}", " ", parser.close()))


def _span(text: str, most: int) -> int:
    digits = re.match(r"\s*(\d{1,9})", text)
    return min(int(digits[1]), most) if digits else 1


class _Table:
    """Keeps cells in their columns. One that spans several rows stands in each, so that every row can be read alone."""

    def __init__(self) -> None:
        self._column = 0
        self._spanned: dict[int, tuple[int, str]] = {}  # by column: the rows left, with this one, and the text

    def before_cell(self) -> str:
        return self._cells_up_to(next(at for at in count(self._column) if at not in self._spanned))

    def add_cell(self, text: str, attributes: dict[str, str]) -> None:
        rows = _span(attributes.get("rowspan", ""), MOST_ROWS) or MOST_ROWS
        for offset in range(_span(attributes.get("colspan", ""), MOST_COLUMNS) or 1):
            self._spanned[self._column + offset] = rows, "" if offset else text
        self._column += 1

    def end_row(self) -> str:
        rest = self._cells_up_to(max((at + 1 for at, (_, text) in self._spanned.items() if text), default=0))
        self._column = 0
        self._spanned = {at: (rows - 1, text) for at, (rows, text) in self._spanned.items() if rows > 1}
        return rest

    def _cells_up_to(self, end: int) -> str:
        columns, self._column = range(self._column, end), end
        return "".join(f"{self._spanned[at][1] if at in self._spanned else ''} | " for at in columns)


class _Reader:
    """lxml's parser target. The parser supplies the end tags that the page leaves out."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._open = [(False, False, False, _Table())]  # unseen, in a cell, preformatted, and the nearest table
        self._cells: list[tuple[int, dict[str, str]]] = []  # each open one's first piece and attributes
        self._chars = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        unseen, in_cell, preformatted, table = self._open[-1]
        self._mark(OPENINGS, tag)
        unseen = unseen or tag in UNSEEN or "hidden" in attributes
        if tag in CELLS and not unseen:
            self._add(table.before_cell())
            self._cells.append((len(self._pieces), attributes))
        in_cell = tag in CELLS or (in_cell and tag != "table")
        table = _Table() if tag in ("table", "thead", "tbody", "tfoot") else table
        self._open.append((unseen, in_cell, preformatted or tag == "pre", table))

    def end(self, tag: str) -> None:
        unseen, _, _, table = self._open.pop()
        if unseen and tag in CELLS:
            return  # it takes no column
        if tag in CELLS:
            first, attributes = self._cells.pop()
            table.add_cell("".join(self._pieces[first:]) if "rowspan" in attributes else "", attributes)
        elif tag == "tr" and not unseen:
            self._add(table.end_row())
        self._mark(CLOSINGS, tag)

    def data(self, text: str) -> None:
        unseen, in_cell, preformatted, _ = self._open[-1]
        if not unseen:
            self._add(text if preformatted and not in_cell else re.sub(r"\s+", " ", text))

    def close(self) -> str:
        return "".join(self._pieces)

    def _add(self, text: str) -> None:
        self._pieces.append(text)
        self._chars += len(text.strip())
        check_length(self._chars)

    def _mark(self, marks: dict[str, str], tag: str) -> None:
        unseen, in_cell, _, _ = self._open[-1]
        if tag in marks and not unseen:
            self._pieces.append(" " if in_cell else marks[tag])
