"""The functions of the package. Their keywords are their commands' flags, in the plural where a flag repeats."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from turnscore.core.sdk import keywords
from turnscore.core.sdk.connecting import Connection
from turnscore.core.sdk.keywords import Bot, Path, reference_of
from turnscore.core.sdk.results import Comparison, Forecast, Result
from turnscore.core.sdk.terminal import PythonTerminal

if TYPE_CHECKING:
    from pandas import DataFrame

Table: TypeAlias = "Path | DataFrame | Iterable[Mapping[str, Any]]"
Task = Result | int | str  # a result, an ID or a name


def run(cases: "Table | None" = None, *, bot: Bot | None = None, **flags: Unpack[keywords.Run]) -> Result:
    """Plays the cases against the bot, scores them, and returns once that is done.

    `cases` is a file, a saved set's name, a DataFrame, or a list of dicts with a file's columns. `bot` is a saved bot's
    name, or a function, plain or async, that takes the messages so far. It returns a text, or a dict with "reply" and
    any of "passages", "tools" and "handed_over". Each of `checks` is a text such as "latency: 3000", or a function that
    takes a `Turn`. A run inside a pytest test stays off the trends, unless it says `no_trend=False`.
    """
    terminal, connection = PythonTerminal(), Connection(flags)
    words = [] if cases is None else [_file(terminal, "cases", cases)]
    return Result(connection, *connection.ask("run", words, {"bot": bot, "no_trend": in_a_test(), **flags}, terminal))


def resume(
    task: Task, *, bot: Bot | None = None, against: Bot | None = None, **flags: Unpack[keywords.Running]
) -> Result:
    """Finishes a task that stopped, and tries its failed sessions again. Give it the functions that it began with."""
    connection = _connection(task, flags)
    figures, text = connection.ask("resume", [reference_of(task)], {"bot": bot, "against": against, **flags})
    return (Forecast if "usable_a_day" in figures else Result)(connection, figures, text)


def rescore(task: Task, **flags: Unpack[keywords.Scoring]) -> Result:
    """Scores a task's replies again, with another rule, judge or checks. No bot is called."""
    connection = _connection(task, flags)
    return Result(connection, *connection.ask("rescore", [reference_of(task)], flags))


def task(task: Task, **flags: Unpack[keywords.Gates]) -> Result:
    """A stored task as it stands, held against any gates that are given."""
    connection = _connection(task, flags)
    return Result(connection, *connection.ask("tasks", [reference_of(task)], flags))


def compare(a: Task, b: Task, **flags: Unpack[keywords.Compare]) -> Comparison:
    """B against A, case by case."""
    connection, words = _connection(b, flags), [reference_of(a), reference_of(b)]
    return Comparison(*connection.ask("compare", words, {"markdown": True, **flags}))


def forecast(log: str | None = None, *, bot: Bot | None = None, **flags: Unpack[keywords.Forecast]) -> Forecast:
    """Replays a sample of that bot's real conversations on `bot`, and tells how the usable rate would change.

    A function that has a parameter `tool_result` is given one: `tool_result(name, arguments)` is what the tool returned
    on the day, or None. `extend=` an earlier forecast, with its functions, adds to its sample.
    """
    connection = _connection(flags["extend"], flags) if "extend" in flags else Connection(flags)
    return Forecast(connection, *connection.ask("forecast", [], {"log": log, "bot": bot, "markdown": True, **flags}))


def log(conversations: Table, *, bot: str, **flags: Unpack[keywords.Log]) -> dict[str, Any]:
    """Adds real conversations to the log of the bot with this name, and returns what `logs import --json` prints."""
    terminal = PythonTerminal()
    words = [_file(terminal, "conversations", conversations)]
    counts: dict[str, Any] = Connection(flags).ask("logs import", words, {"bot": bot, **flags}, terminal)[0]
    return counts


def score_log(bot: str, **flags: Unpack[keywords.ScoreLog]) -> Result:
    """Scores the conversations in that bot's log that have no score yet, or a daily `sample` of them."""
    connection = Connection(flags)
    return Result(connection, *connection.ask("logs score", [], {"bot": bot, **flags}))


def in_a_test() -> bool:
    """A program that a test starts inherits the variable, but not the module."""
    return "PYTEST_CURRENT_TEST" in os.environ and "_pytest" in sys.modules


def _file(terminal: PythonTerminal, name: str, table: Table) -> str:
    if isinstance(table, str | int | os.PathLike):
        return reference_of(table)
    return terminal.lend_table(name, [table] if isinstance(table, Mapping) else table)


def _connection(task: Task, flags: Mapping[str, Any]) -> Connection:
    """A result knows where its task is."""
    return task.connection if isinstance(task, Result) and "server" not in flags else Connection(flags)
