"""Tables and test sets as files."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import json
from msgspec.structs import asdict, astuple

from turnscore.core.files.fields import CASE_HEADER, Field
from turnscore.core.files.sheet import mark
from turnscore.core.files.writing import Cell, TableFormat, write_table
from turnscore.core.testsets.mapping.entries import PLAINLY_A_CHECK, split_tags
from turnscore.core.values.cases import Case, Scenario, ScriptTurn
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.sessions import Turn

SCRIPT_HEADERS = ["session_id", "turn", "question", "ground_truth", "historical_reply", "tags"]
SCENARIO_HEADERS = ["scenario", "expected_outcome", "persona"]
EVIDENCE_HEADERS = ["passages", "tool_calls", "handed_over", "checks"]
RARE_HEADERS = [*EVIDENCE_HEADERS, "session_checks", "must_pass", "source_file", "source_quote"]


def write_cases(cases: Iterable[Case], format: TableFormat | Literal["jsonl"]) -> bytes:
    """A file that imports as the same cases. People's scores and drafted answers stay behind."""
    if format == "jsonl":
        return json.Encoder().encode_lines([_record(case) for case in cases])
    cases = list(cases)
    ids = [case.session_id for case in cases if case.session_id]
    used = {name for case in cases for row in _rows(case) for name, cell in row.items() if cell is not None}
    # The case number also marks the file as an export, whose cells are taken at their word.
    delicate = any(case.outcome or any(map(_is_delicate, case.turns)) for case in cases)
    header = [
        *SCRIPT_HEADERS,
        *(SCENARIO_HEADERS if "expected_outcome" in used else []),
        *(name for name in RARE_HEADERS if name in used),
        *(["enabled"] if not all(case.enabled for case in cases) else []),
        *(["flaky"] if any(case.flaky for case in cases) else []),
        *([CASE_HEADER] if delicate or len(set(ids)) < len(ids) else []),
    ]
    return write_table(header, case_rows(cases, header), format)


def case_rows(cases: Iterable[Case], header: Sequence[str]) -> Iterator[list[Cell]]:
    """A row for each turn or scenario, with the columns that the header names."""
    for number, case in enumerate(cases, 1):
        for row in _rows(case):
            cells = map((row | {CASE_HEADER: number}).get, header)
            yield [mark(cell) if isinstance(cell, str) else cell for cell in cells]


def turn_cells(turn: Turn | ScriptTurn) -> dict[str, Cell]:
    """By `EVIDENCE_HEADERS`. A blank cell says that it is not known, and [] that there were none."""
    passages, tools, handed_over = astuple(turn.evidence)
    lists = (None if items is None else json.encode(items).decode() for items in (passages, tools))
    return dict(zip(EVIDENCE_HEADERS, (*lists, handed_over, "\n".join(turn.checks) or None), strict=True))


def _rows(case: Case) -> list[dict[str, Cell]]:
    shared: dict[str, Cell] = {"session_id": case.session_id, "tags": tags_cell(case.tags), **_scenario_keys(case)}
    shared |= {"enabled": case.enabled, "flaky": case.flaky, "must_pass": case.must_pass or None}
    shared["checks" if case.scenario else "session_checks"] = "\n".join(case.checks) or None
    if case.source:
        shared |= {"source_file": case.source.file, "source_quote": case.source.quote}
    return [
        {"turn": n, "question": t.question, "ground_truth": t.expected, "historical_reply": t.historical_reply}
        | turn_cells(t)
        | shared
        for n, t in enumerate(case.turns, 1)
    ] or [shared]


def _is_delicate(turn: ScriptTurn) -> bool:
    """Whether another tool's file would mean a list or a check by its expected answer."""
    return bool(turn.expected and (turn.expected.startswith("['") or PLAINLY_A_CHECK.match(turn.expected)))


def tags_cell(tags: tuple[str, ...]) -> str | None:
    if not tags:
        return None
    return text if split_tags(text := ", ".join(tags)) == tags else json.encode(tags).decode()


def _scenario_keys(case: Case) -> dict[str, str]:
    if not (scenario := case.scenario):
        return {"expected_outcome": case.outcome} if case.outcome else {}
    texts = (scenario.situation, scenario.outcome, scenario.persona)
    return {key: text for key, text in zip(SCENARIO_HEADERS, texts, strict=True) if text}


def _record(case: Case) -> dict[str, object]:
    turns = [
        {"question": t.question, "expected": t.expected, "historical_reply": t.historical_reply}
        | {"reply": t.historical_reply}  # as a task's export names it, so that one program reads both
        | asdict(t.evidence)
        | {"checks": _checks(t.checks), "cause": None}
        for t in case.turns
    ]
    record: dict[str, object] = {"session_id": case.session_id, "turns": turns, **_scenario_keys(case)}
    unusual = {"tags": case.tags, "flaky": case.flaky, "must_pass": case.must_pass, "source": case.source}
    record |= {key: value for key, value in (unusual | {"checks": _checks(case.checks)}).items() if value}
    return record if case.enabled else record | {"enabled": False}


def _checks(checks: Sequence[str]) -> list[dict[str, str | None]]:
    """As in a task's export, with nothing decided yet."""
    return [{"check": check, "passed": None} for check in checks]


FIELDS = (Field.SESSION_ID, Field.TURN, Field.QUESTION, Field.EXPECTED, Field.HISTORICAL_REPLY, Field.TAGS)
FIELDS_OF_SCENARIOS = (Field.SCENARIO, Field.OUTCOME, Field.PERSONA)


def template(format: TableFormat, language: Language) -> bytes:
    keys = SCRIPT_HEADERS + SCENARIO_HEADERS
    header = keys if language == "en" else [field.label.text(language) for field in FIELDS + FIELDS_OF_SCENARIOS]
    return write_table(header, case_rows(examples(language), keys), format)


def examples(language: Language) -> list[Case]:
    def turn(question: Message, expected: Message, reply: Message | None = None) -> ScriptTurn:
        return ScriptTurn(question.text(language), expected.text(language), reply.text(language) if reply else None)

    hours = turn(Message("When are you open?"), Message("Every day from 9:00 to 18:00."))
    wish = turn(Message("I want to return my order."), Message("Please give me the order number."))
    number = turn(
        Message("It is A1024."),
        Message("The return is booked. The refund takes 3 days."),
        Message("I have booked the return of A1024."),
    )
    scenario = Scenario(
        Message("A parcel is three days late, and the customer wants to know where it is.").text(language),
        Message("The bot asks for the order number and gives the delivery date.").text(language),
        Message("Impatient, writes short messages").text(language),
    )
    return [
        Case((hours,), session_id="1"),
        Case((wish, number), session_id="2", tags=(Message("returns").text(language),)),
        Case(scenario=scenario, session_id="3"),
    ]
