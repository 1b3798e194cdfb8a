"""What the package's functions return."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import json

from turnscore.core.sdk import showing
from turnscore.core.sdk.connecting import Connection

if TYPE_CHECKING:
    from pandas import DataFrame

SESSION_COLUMNS = ("session_id", "score", "question", "reply", "reason", "error")
TURN_COLUMNS = ("session_id", "attempt", "turn", "question", "reply", "expected", "score", "reason")


class Result:
    """A task's figures and gates. Its conversations are read from the store when they are first asked for."""

    def __init__(self, connection: Connection, figures: dict[str, Any], text: str) -> None:
        self.connection, self._text = connection, text
        self.figures = figures  # what `run --json` prints
        self.task: str = figures["task"]  # its ID
        self.url = f"{connection.dashboard}/task?id={self.task}"

    @property
    def passed(self) -> bool:
        """Whether every gate passed, as when the command exits 0."""
        return not self.figures["failed_gates"]

    @property
    def usable_rate(self) -> float | None:
        rate: float | None = self.figures["sessions"]["usable_rate"]
        return rate

    @cached_property
    def sessions(self) -> "DataFrame":
        """A row for each session, with the keys of `export` and the question and reply of its lowest turn."""
        rows = [each | showing.lowest_turn(each, "question", "reply") for each in self._records]
        return _frame(rows, SESSION_COLUMNS)

    @cached_property
    def turns(self) -> "DataFrame":
        """A row for each reply."""
        rows = [
            turn | {"turn": number} | {name: each[name] for name in ("session_id", "attempt", "fields")}
            for each in self._records
            for number, turn in enumerate(each["turns"], 1)
        ]
        return _frame(rows, TURN_COLUMNS)

    def assert_passed(self) -> None:
        """Raises an `AssertionError` that names the gates that failed, and shows the worst cases."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(showing.failure(self.figures, self._records, self.url))

    def __bool__(self) -> bool:
        """So that `assert result` cannot pass by mistake."""
        return self.passed

    def __repr__(self) -> str:
        return f"{self._text}\n{self.url}"

    def _repr_html_(self) -> str:
        return showing.as_html(self.figures, [] if self.passed else self._records, self.url)

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return json.Decoder().decode_lines(self.connection.output("export", [self.task], {}))


class Comparison:
    """Task B against task A."""

    def __init__(self, figures: dict[str, Any], text: str) -> None:
        self.markdown: str = figures.pop("markdown")  # for a pull request
        self.figures, self._text = figures, text  # what `compare --json` prints
        self.verdict: str = figures["verdict"]  # better, worse or unclear

    @cached_property
    def cases(self) -> "DataFrame":
        """The cases that changed, the worst first, with the score, reply and reason on each side."""
        rows = [
            {name: each[name] for name in ("session_id", "question")}
            | {f"{name}_{side}": value for side in "ab" for name, value in each[side].items()}
            for each in self.figures["changed_cases"]
        ]
        return _frame(rows, ("session_id", "question", "score_a", "score_b", "reply_a", "reply_b"))

    def __repr__(self) -> str:
        return self._text

    def _repr_markdown_(self) -> str:
        return self.markdown


class Forecast(Comparison, Result):
    """A comparison of the live bot with the candidate, and the candidate's task with its gates."""

    def __init__(self, connection: Connection, figures: dict[str, Any], text: str) -> None:
        Comparison.__init__(self, figures, text)
        Result.__init__(self, connection, figures, text)
        self.url = f"{connection.dashboard}/forecast?id={self.task}"

    @property
    def usable_rate(self) -> float | None:
        """The candidate's."""
        rate: float | None = self.figures["usable_rate"]["b"]
        return rate

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(f"{self._text}\n{self.url}")

    _repr_html_ = None  # type: ignore[assignment]  # so that a notebook shows the Markdown


def _frame(rows: list[dict[str, Any]], first: tuple[str, ...]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(rows, columns=list(dict.fromkeys([*first, *(rows[0] if rows else ())])))
