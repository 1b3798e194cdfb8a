"""Files to cases. An import is all or nothing."""

import csv
import io
from collections.abc import Sequence

from core.i18n import Message
from core.values import Case, ScriptTurn, Value


class Choices(Value, frozen=True):
    """What the user says about the files, as the command line's flags give it."""

    columns: Sequence[str] = ()  # --map FIELD=COLUMN
    header_row: int | None = None  # --header-row, counted from 1
    no_header: bool = False
    bot_speakers: Sequence[str] = ()


class Report(Value, frozen=True):
    rows: int  # read into cases
    skipped: list[Message]
    repeats: int  # cases equal to an earlier one of this import; they are kept
    ignored: list[Message]  # the columns that no field reads, a line a sheet


class Imported(Value, frozen=True):
    cases: list[Case]
    report: Report


def read_cases(files: Sequence[tuple[str, bytes]], choices: Choices = Choices()) -> Imported:  # noqa: B008
    cases, count = [], 0
    for _, data in files:
        sessions: dict[str | int, list[ScriptTurn]] = {}
        for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")):
            count += 1
            turn = ScriptTurn(row["question"], row.get("ground_truth") or None, row.get("historical_reply") or None)
            sessions.setdefault(row.get("session_id") or count, []).append(turn)
        cases += [Case(tuple(t), session_id=k if isinstance(k, str) else None) for k, t in sessions.items()]
    return Imported(cases, Report(count, [], len(cases) - len({case.turns for case in cases}), []))
