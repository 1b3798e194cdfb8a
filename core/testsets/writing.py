"""A test set as a file, and the template for one."""

from collections.abc import Mapping

from turnscore.core.files.fields import CASE_HEADER, Field
from turnscore.core.files.writing import TableFormat
from turnscore.core.testsets.exporting import (
    EVIDENCE,
    MARKS,
    Format,
    Record,
    record_of,
    rows_of,
    write_lines,
    write_rows,
)
from turnscore.core.values.cases import Case, Scenario, ScriptTurn
from turnscore.core.values.i18n import Language, Message

# Each column's key, with its title and the field that it holds.
SCRIPT = {
    "session_id": ("session_id", Field.SESSION_ID),
    "turn": ("turn", Field.TURN),
    "question": ("question", Field.QUESTION),
    "expected": ("ground_truth", Field.EXPECTED),
    "reply": ("historical_reply", Field.HISTORICAL_REPLY),
    "tags": ("tags", Field.TAGS),
}
SCENARIO = {
    "scenario": ("scenario", Field.SCENARIO),
    "expected_outcome": ("expected_outcome", Field.OUTCOME),
    "persona": ("persona", Field.PERSONA),
}
RARE = (*EVIDENCE, "session_checks", "source_file", "source_quote")


def write_cases(cases: Mapping[str, Case], format: Format) -> bytes:
    """The cases by their UIDs, as a file that imports as the same. People's scores and drafted answers stay behind."""
    if format == "jsonl":
        return b"".join(write_lines(_record(case, uid) for uid, case in cases.items()))
    rows = [row for uid, case in cases.items() for row in rows_of(case, uid)]
    used = {key for row in rows for key, cell in row.items() if cell is not None}
    titles = {key: title for key, (title, _) in (SCRIPT | SCENARIO if "expected_outcome" in used else SCRIPT).items()}
    titles |= {key: key for key in (*(key for key in RARE if key in used), *MARKS, CASE_HEADER)}
    fields = dict.fromkeys(name for case in cases.values() for name in case.fields)
    return b"".join(write_rows(rows, titles, list(fields), format))


def _record(case: Case, uid: str) -> Record:
    record = record_of(case, uid) | {name: getattr(case, name) for name in MARKS}
    for turn in record["turns"]:
        turn |= {"historical_reply": turn["reply"], "cause": None}
    return record


def template(format: TableFormat, language: Language) -> bytes:
    columns = (SCRIPT | SCENARIO).items()
    titles = {key: title if language == "en" else field.label.text(language) for key, (title, field) in columns}
    return b"".join(write_rows((row for case in examples(language) for row in rows_of(case, "")), titles, (), format))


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
