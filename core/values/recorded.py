"""Standing in for a bot's tools with what they returned on the day, so that a replay makes nothing happen."""

from collections.abc import Sequence
from typing import Any

from turnscore.core.values.endpoints import PYTHON, Endpoint
from turnscore.core.values.evidence import ToolCall

TOOL_RESULT = "tool_result"  # the parameter by which a function asks for them


def stands_in_for_tools(endpoint: Endpoint) -> bool:
    """An OpenAI-compatible server that is sent no tools may well run its own."""
    if endpoint.kind == PYTHON:
        return TOOL_RESULT in endpoint.options
    return endpoint.kind == "openai" and bool(endpoint.options.get("tools") or endpoint.parameters.get("tools"))


class TakesRecordedTools:
    """A conversation whose tool calls come back to us. In a forecast, `recorded` is set before each question."""

    recorded: "RecordedTools | None" = None


class RecordedTools:
    """The calls of one logged conversation, as a replay sees them in one of its turns."""

    def __init__(self, by_turn: Sequence[Sequence[ToolCall]], turn: int = 0) -> None:
        self.by_turn, self.turn = by_turn, turn
        self._calls = [
            (number, call) for number, calls in enumerate(by_turn) for call in calls if call.result is not None
        ]
        self._given: set[int] = set()

    def in_turn(self, turn: int) -> "RecordedTools":
        return RecordedTools(self.by_turn, turn)

    def __len__(self) -> int:
        return len(self._calls)

    def result(self, name: str, arguments: Any = None) -> str | None:
        """What the same call returned, or else the next call of that tool in this turn. None if there was neither.

        Of equal calls, the one nearest in the conversation counts: an order may have been changed between them.
        """
        named = [(index, turn, call) for index, (turn, call) in enumerate(self._calls) if call.name == name]
        equal = [each for each in named if (each[2].arguments or {}) == (arguments or {})]
        unused = [each for each in named if each[1] == self.turn and each[0] not in self._given]
        if not (found := equal or unused):
            return None
        index, _, call = min(found, key=lambda each: (abs(each[1] - self.turn), each[0] in self._given))
        self._given.add(index)
        return call.result
