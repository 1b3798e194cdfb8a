"""Rows to cases: grouping them into sessions, ordering the turns, and pairing a call log's messages."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from turnscore.core.files.fields import CALLS, RESULTS, SILENT, Field, plain
from turnscore.core.files.sheet import MAX_CELL_CHARS, MAX_TURNS, Sheet, too_long
from turnscore.core.testsets.mapping.columns import Mapping, complete, is_call_log
from turnscore.core.testsets.mapping.entries import Entry, read_entries
from turnscore.core.testsets.mapping.ordering import in_order_of_time, joined_parts
from turnscore.core.values.cases import Case, Marks, Scenario, ScriptTurn, Source
from turnscore.core.values.evidence import Evidence, read_tools
from turnscore.core.values.i18n import Message

T = TypeVar("T")

NO_QUESTION = Message("it has no question")
NO_TEXT = Message("the message has no text")
NO_TURN = Message("a system message is no turn")
NO_CALL = Message("it is a tool's result, with no call before it")
FILLED_DOWN = Message("each session ID stands on one row, so the rows below it that have none are its next turns")


class AssembledCase(NamedTuple):
    case: Case
    rows: list[Entry]
    turns: list[Entry]  # one for each of the case's


class Assembly:
    """The cases of one sheet, and the rows that are in none of them."""

    def __init__(self, sheet: Sheet, mapping: Mapping) -> None:
        if not complete(mapping.columns):
            cause = Message("map a question, or a scenario and its expected outcome, or a speaker and a message text")
            raise sheet.refusal(None, cause)
        self.sheet, self.mapping, self.call_log = sheet, mapping, is_call_log(mapping.columns)
        self.bots = {plain(name) for name in mapping.bot_speakers}
        self.marked = bool(mapping.columns.keys() & {Field.SCORE, Field.SESSION_SCORE})
        self._skipped: dict[str, tuple[Message, list[int]]] = {}
        self.rows = 0
        entries = list(read_entries(sheet, mapping, self._skip))
        self.filled_down = self._ids_stand_once(entries)
        # In a log that shows tool calls at all, a reply with none made none.
        self._shows_tools = self.call_log and any(e.tool_calls or plain(e.speaker or "") in CALLS for e in entries)
        sessions = self._group(entries)
        if Field.TIME in mapping.columns:
            sessions = in_order_of_time(sessions)
            if self.call_log and Field.CASE in mapping.columns:
                sessions = joined_parts(sessions)
        self.sessions = [found for entries in sessions if (found := self._case(entries))]

    @property
    def skipped(self) -> list[tuple[Message, list[int]]]:
        """Each cause with its rows."""
        return sorted(((cause, sorted(rows)) for cause, rows in self._skipped.values()), key=lambda each: each[1])

    def _skip(self, row: int, cause: Message) -> None:
        self._skipped.setdefault(cause.english, (cause, []))[1].append(row)

    def _ids_stand_once(self, entries: list[Entry]) -> bool:
        """As where a spreadsheet's merged cells were saved as CSV."""
        if self.sheet.keyed or self.call_log or Field.TURN in self.mapping.columns:
            return False
        asked = [entry for entry in entries if entry.question is not None]
        ids = [entry.session_id for entry in asked if entry.session_id]
        return bool(ids and asked[0].session_id) and len(set(ids)) == len(ids) < len(asked)

    def _group(self, entries: list[Entry]) -> list[list[Entry]]:
        sessions: dict[object, list[Entry]] = {}
        current: list[Entry] = []
        exported = {entry.session_id: entry.case for entry in entries if entry.case and entry.session_id}
        for index, entry in enumerate(entries):
            if entry.case and not (entry.scenario and entry.question is None and entry.historical_reply is None):
                current = sessions.setdefault((entry.case,), [])
            elif entry.scenario and entry.question is None:
                current = sessions[index] = []
            elif entry.session_id in exported and (entry.turn or 0) > 1:  # a turn typed into an export
                current = sessions.setdefault((exported[entry.session_id],), [])
            elif entry.session_id:
                current = sessions.setdefault(entry.session_id, [])
            elif not self._continues(entry, current):
                current = sessions[index] = []
            current.append(entry)
        return list(sessions.values())

    def _continues(self, entry: Entry, current: list[Entry]) -> bool:
        """Whether a row with no session ID belongs to the session above it."""
        if entry.turn is None:
            return (self.call_log or self.filled_down) and bool(current)
        if not current:
            if entry.turn > 1:
                raise self.sheet.refusal(entry.row, Message("turn {turn} has no session above it", turn=entry.turn))
            return False
        above = current[-1].turn
        return entry.turn > 1 or (above is not None and (above < entry.turn or (self.call_log and above == entry.turn)))

    def _case(self, entries: list[Entry]) -> AssembledCase | None:
        first, scenario, turns = entries[0], None, []
        if first.scenario and first.question is None and len(entries) == 1:
            if not first.outcome:
                raise self.sheet.refusal(first.row, Message("the scenario has no expected outcome"))
            scenario = Scenario(first.scenario, first.outcome, first.persona or "")
            self.rows += 1
        elif not (turns := self._turns(entries)):
            return None
        quoting = next((entry for entry in entries if entry.source_file and entry.source_quote), None)
        case = Case(
            tuple([self._script_turn(turn) for turn in turns]),
            scenario,
            next((entry.session_id for entry in entries if entry.session_id), None),
            tags=_distinct([entry.tags for entry in entries]),
            enabled=all(entry.enabled is not False for entry in entries),
            flaky=any(entry.flaky for entry in entries),
            marks=self._marks(entries, turns) if self.marked and turns else None,
            source=Source(quoting.source_file or "", quoting.source_quote or "") if quoting else None,
            checks=_distinct([first.checks if scenario else (), *(entry.session_checks for entry in entries)]),
            must_pass=any(entry.must_pass for entry in entries),
            outcome=first.outcome if first.case and not scenario else None,
        )
        return AssembledCase(case, entries, turns)

    def _script_turn(self, turn: Entry) -> ScriptTurn:
        made_none = turn.tool_calls is None and self._shows_tools and turn.historical_reply is not None
        evidence = Evidence(turn.passages, () if made_none else turn.tool_calls, turn.handed_over)
        return ScriptTurn(turn.question, turn.expected or None, turn.historical_reply, evidence, turn.checks)

    def _turns(self, entries: list[Entry]) -> list[Entry]:
        if self.call_log:
            entries = self._with_results(entries)
        spoken = [entry for entry in entries if self._speaks(entry)]
        if not any(entry.question and not entry.question.isspace() for entry in spoken):
            for entry in spoken:
                self._skip(entry.row, NO_QUESTION)
            return []
        if len(spoken) == 1:
            self.rows += 1
            return spoken
        runs: list[list[Entry]] = []
        for entry in self._ordered(spoken):
            if self.call_log and not (runs or entry.text or entry.tool_calls):  # silence, before anyone has asked
                self._skip(entry.row, NO_TEXT)
                continue
            self.rows += 1
            still_asking = self.call_log and runs and runs[-1][-1].historical_reply is None
            if runs and (entry.question is None or still_asking):
                runs[-1].append(entry)
            else:
                runs.append([entry])
        if len(runs) > MAX_TURNS:
            cause = Message("the session has more than {limit} turns; check the session ID column", limit=MAX_TURNS)
            raise self.sheet.refusal(entries[0].row, cause)
        return [run[0] if len(run) == 1 else self._merge(run) for run in runs]

    def _with_results(self, entries: list[Entry]) -> list[Entry]:
        """The messages less the tools' results, each of which joins the earliest call that has none."""
        messages, waiting = [], list[tuple[Entry, int]]()
        for entry in entries:
            speaker = plain(entry.speaker or "")
            if speaker in RESULTS - self.bots and waiting:
                caller, index = waiting.pop(0)
                calls = list(caller.tool_calls or ())
                calls[index] = replace(calls[index], result=entry.text or "")
                caller.tool_calls = tuple(calls)
                self.rows += 1
                continue
            if speaker in CALLS:
                entry.tool_calls, entry.text = read_tools(entry.text), None
            elif speaker not in self.bots:
                waiting.clear()
            waiting += [(entry, index) for index, call in enumerate(entry.tool_calls or ()) if call.result is None]
            messages.append(entry)
        return messages

    def _speaks(self, entry: Entry) -> bool:
        """Whether the row adds to the conversation. A call log's text becomes a question or a reply here."""
        if not self.call_log:
            if entry.question is not None and entry.scenario and entry.outcome and not entry.case:
                raise self.sheet.refusal(entry.row, Message("it has both a question and a scenario; keep one"))
            if entry.question is not None or entry.historical_reply is not None:
                return True
            self._skip(entry.row, NO_QUESTION)
            return False
        speaker = plain(entry.speaker or "")
        by_bot = speaker in self.bots or speaker in CALLS
        if speaker in SILENT and not by_bot:
            self._skip(entry.row, NO_CALL if speaker in RESULTS else NO_TURN)
        elif speaker not in self.bots and not (entry.tool_calls if by_bot else (entry.text or "").strip()):
            self._skip(entry.row, NO_TEXT)
        elif not entry.speaker:
            self._skip(entry.row, Message("the message has no speaker"))
        elif len(text := entry.text or "") > MAX_CELL_CHARS:
            raise self.sheet.refusal(entry.row, too_long(MAX_CELL_CHARS))
        else:
            entry.question, entry.historical_reply = (None, text) if by_bot else (text, None)
            return True
        return False

    def _ordered(self, entries: list[Entry]) -> list[Entry]:
        unnumbered = [entry for entry in entries if entry.turn is None]
        if len(unnumbered) == len(entries):
            return entries
        if unnumbered:
            cause = Message("it has no turn number, but other rows of its session do")
            raise self.sheet.refusal(unnumbered[0].row, cause)
        entries = sorted(entries, key=lambda entry: entry.turn or 0)
        for one, other in pairwise(entries):
            if one.turn == other.turn and not self.call_log:
                cause = Message("row {row} is already turn {turn} of this session", row=one.row, turn=one.turn)
                if one.case and not self.sheet.keyed:
                    cause = Message("{cause}; in a copied row, clear the turnscore_case cell", cause=cause)
                raise self.sheet.refusal(other.row, cause)
        return entries

    def _merge(self, run: list[Entry]) -> Entry:
        """One turn from several rows: a speaker's consecutive messages are one message."""
        handed = [entry.handed_over for entry in run if entry.handed_over is not None]
        return replace(
            run[0],
            question=_lines(entry.question for entry in run),
            expected=_lines(dict.fromkeys(entry.expected for entry in run)),
            historical_reply=_lines(entry.historical_reply for entry in run),
            passages=_chained(dict.fromkeys(entry.passages for entry in run)),
            tool_calls=_chained(entry.tool_calls for entry in run),
            handed_over=any(handed) if handed else None,
            checks=_distinct([entry.checks for entry in run]),
            score=self._one_score([(entry.row, entry.score) for entry in run]),
        )

    def _marks(self, entries: list[Entry], turns: list[Entry]) -> Marks | None:
        replies = tuple(turn.score for turn in turns)
        score = self._one_score([(entry.row, entry.session_score) for entry in entries])
        if len(turns) == 1 and score is None:
            score = replies[0]
        if score is None and all(reply is None for reply in replies):
            return None
        return Marks(score, _lines(dict.fromkeys(entry.reason for entry in entries)) or "", replies)

    def _one_score(self, scores: list[tuple[int, int | None]]) -> int | None:
        given = [(row, score) for row, score in scores if score is not None]
        for (row, score), (other_row, other) in pairwise(given):
            if score != other:
                raise self.sheet.refusal(other_row, Message("its score contradicts the one in row {row}", row=row))
        return given[0][1] if given else None


def _lines(texts: Iterable[str | None]) -> str | None:
    given = [text for text in texts if text is not None]
    return "\n".join(filter(None, given)) if given else None


def _chained(lists: Iterable[tuple[T, ...] | None]) -> tuple[T, ...] | None:
    given = [items for items in lists if items is not None]
    return tuple(item for items in given for item in items) if given else None


def _distinct(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items)) if any(lists) else ()
