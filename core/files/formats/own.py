"""turnscore's own exports of tasks and logs. A set's needs no reader."""

from turnscore.core.files.formats.reader import Reader, has, one_by_one, without
from turnscore.core.files.records import Record


def _session(record: Record) -> Record:
    """With the bot's opening and the unanswered turns, and the case's own checks in place of the decided ones."""
    opening = [{"reply": record["opening"]}] if record["opening"] else []
    played = [turn | {"checks": turn.get("case_checks")} for turn in record["turns"]]
    whole = {"turns": [*opening, *played, *record["unanswered"]], "checks": record["case_checks"]}
    return without(record, "opening", "unanswered", "case_checks") | whole


def _conversation(record: Record) -> Record:
    """Its first turn has its time."""
    return without(record, "time") if record["turns"] and "time" in record["turns"][0] else record


TASK = Reader("turnscore", lambda r: has(r, "turns", "opening", "unanswered", "case_checks"), one_by_one(_session))
LOG = Reader("turnscore", lambda r: has(r, "turns", "time", "usability"), one_by_one(_conversation))
