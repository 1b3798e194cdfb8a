"""Tables and test sets as files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal

from msgspec import json

from core.testsets.formats.jsonl import CASE_HEADER
from core.testsets.formats.sheet import FORMULA_STARTS, mark
from core.testsets.mapping.entries import split_tags
from core.values import Case

TableFormat = Literal["xlsx", "csv"]
Cell = str | int | float | bool | None

SCRIPT_HEADERS = ["session_id", "turn", "question", "ground_truth", "historical_reply", "tags"]
SCENARIO_HEADERS = ["scenario", "expected_outcome", "persona"]
EXCEL_CELL_UNITS = 32_767  # of UTF-16
CUT = "…[cut: too long for Excel]"
# XML cannot carry these characters, so XLSX spells them _xHHHH_, as it does an underscore that looks like one.
_UNSPELLABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], format: TableFormat) -> bytes:
    """A file in which no text runs as a formula."""
    return (_xlsx if format == "xlsx" else _csv)(chain([header], rows))


def _csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows(
        ["'" + cell if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]
        for row in rows
    )
    return out.getvalue().encode("utf-8-sig", "replace")  # without the BOM, Chinese Excel assumes GBK or Big5


def _xlsx(rows: Iterable[Sequence[Cell]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    sheet.sheet_format.defaultColWidth = 24

    def text_cell(text: str) -> object:
        text = _UNSPELLABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        if len(text) > EXCEL_CELL_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL_UNITS:
            text = units[: 2 * (EXCEL_CELL_UNITS - len(CUT))].decode("utf-16-le", "ignore") + CUT
        if not text.startswith(("#", *FORMULA_STARTS)):
            return text or None
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.quotePrefix = "s", True  # text, and still text after someone edits it
        return cell

    for row in rows:
        sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    out = io.BytesIO()
    workbook.save(out)
    return out.getvalue()


def write_cases(cases: Iterable[Case], format: TableFormat | Literal["jsonl"]) -> bytes:
    """A file that imports as the same cases. People's scores and a generated case's source stay behind."""
    if format == "jsonl":
        return json.Encoder().encode_lines([_record(case) for case in cases])
    cases = list(cases)
    ids = [case.session_id for case in cases if case.session_id]
    header = [
        *SCRIPT_HEADERS,
        *(SCENARIO_HEADERS if any(case.scenario for case in cases) else []),
        *(["enabled"] if not all(case.enabled for case in cases) else []),
        *(["flaky"] if any(case.flaky for case in cases) else []),
        *([CASE_HEADER] if len(set(ids)) < len(ids) else []),
    ]
    return write_table(header, case_rows(cases, header), format)


def case_rows(cases: Iterable[Case], header: Sequence[str]) -> Iterator[list[Cell]]:
    """A row for each turn or scenario, with the columns that the header names."""
    for number, case in enumerate(cases, 1):
        shared: dict[str, Cell] = {"session_id": case.session_id, "tags": tags_cell(case.tags), CASE_HEADER: number}
        shared |= {"enabled": case.enabled, "flaky": case.flaky}
        rows: list[Mapping[str, Cell]] = [
            {"turn": i, "question": t.question, "ground_truth": t.expected, "historical_reply": t.historical_reply}
            for i, t in enumerate(case.turns, 1)
        ]
        for row in rows or [_scenario_keys(case)]:
            cells = map({**shared, **row}.get, header)
            yield [mark(cell) if isinstance(cell, str) else cell for cell in cells]


def tags_cell(tags: tuple[str, ...]) -> str | None:
    if not tags:
        return None
    return text if split_tags(text := ", ".join(tags)) == tags else json.encode(tags).decode()


def _scenario_keys(case: Case) -> dict[str, str]:
    if not (scenario := case.scenario):
        return {}
    texts = (scenario.situation, scenario.outcome, scenario.persona)
    return {key: text for key, text in zip(SCENARIO_HEADERS, texts, strict=True) if text}


def _record(case: Case) -> dict[str, object]:
    turns = [
        {"question": t.question, "expected": t.expected, "historical_reply": t.historical_reply} for t in case.turns
    ]
    record: dict[str, object] = {"session_id": case.session_id, "turns": turns, **_scenario_keys(case)}
    unusual = [("tags", case.tags, ()), ("enabled", case.enabled, True), ("flaky", case.flaky, False)]
    return record | {key: value for key, value, default in unusual if value != default}
