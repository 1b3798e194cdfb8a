"""Standing in for a bot's tools with what they returned on the day, so that a replay makes nothing happen."""

from collections.abc import Sequence
from typing import Any

from turnscore.core.values.cases import ScriptTurn


class TakesRecordedTools:
    """A conversation whose tool calls come back to us. In a forecast, `recorded` is set before each question."""

    recorded: "RecordedTools | None" = None


class RecordedTools:
    """The calls of one logged conversation, as a replay sees them in one of its turns."""

    def __init__(self, turns: Sequence[ScriptTurn], turn: int = 0) -> None:
        self._turns, self._turn = turns, turn
        self._calls = [
            (number, call)
            for number, each in enumerate(turns)
            for call in each.evidence.tools or ()
            if call.result is not None
        ]
        self._given: set[int] = set()

    def in_turn(self, turn: int) -> "RecordedTools":
        return RecordedTools(self._turns, turn)

    def __len__(self) -> int:
        return len(self._calls)

    def result(self, name: str, arguments: Any = None) -> str | None:
        """What the same call returned, or else the next call of that tool in this turn. None if there was neither.

        Of equal calls, the one nearest in the conversation counts: an order may have been changed between them.
        """
        named = [(index, turn, call) for index, (turn, call) in enumerate(self._calls) if call.name == name]
        equal = [each for each in named if (each[2].arguments or {}) == (arguments or {})]
        unused = [each for each in named if each[1] == self._turn and each[0] not in self._given]
        if not (found := equal or unused):
            return None
        index, _, call = min(found, key=lambda each: (abs(each[1] - self._turn), each[0] in self._given))
        self._given.add(index)
        return call.result
