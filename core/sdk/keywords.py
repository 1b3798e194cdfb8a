"""From a function's keywords to its command's flags."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, TypedDict

from msgspec import json

from turnscore.core.functions.running import Functions
from turnscore.core.functions.turns import Messages, Turn

if TYPE_CHECKING:
    from turnscore.core.sdk.results import Result

Bot = str | Callable[[Messages], object]
Check = str | Callable[[Turn], object]
Path = str | os.PathLike[str]
Day = str | date

# The flags that repeat, by their keywords. A dict gives NAME=VALUE for each of its items.
REPEATED = {
    "checks": "check",
    "dimensions": "dimension",
    "min_dimensions": "min_dimension",
    "labels": "label",
    "bot_headers": "bot_header",
    "bot_speakers": "bot_speaker",
    "where": "where",
    "map": "map",
    "maps": "map",
}


class Where(TypedDict, total=False):
    server: str | None  # the dashboard's address. Its token comes from TURNSCORE_TOKEN
    allow_http: bool


class Gates(Where, total=False):
    min_usable: float | str | None
    baseline: "Result | Path | int | None"
    max_missing: int
    max_failed_checks: int
    junit: Path


class Running(Gates, total=False):
    checks: Sequence[Check]
    concurrency: int
    judge_concurrency: int
    max_cost: float
    cluster: str


class Scoring(Running, total=False):
    rule: Path
    judge: str
    judge_url: str
    judge_model: str
    judge_parameters: Mapping[str, Any]
    judge_price: tuple[float, float] | str
    timeout: float
    retries: int


class Columns(TypedDict, total=False):
    map: Mapping[str, str] | Sequence[str]
    header_row: int
    no_header: bool
    bot_speakers: Sequence[str]


class Playing(Scoring, total=False):
    name: str
    labels: Mapping[str, object] | Sequence[str]
    no_trend: bool
    bot_name: str
    bot_price: tuple[float, float] | str
    bot_url: str
    bot_kind: str
    bot_model: str
    bot_prompt: str
    bot_parameters: Mapping[str, Any]
    bot_id: str
    bot_variables: Mapping[str, Any]
    bot_headers: Mapping[str, str] | Sequence[str]
    bot_body: Mapping[str, Any] | str
    bot_reply_path: str
    bot_conversation_path: str
    bot_stream_end: str
    bot_passages_path: str
    bot_tools_path: str
    bot_usage_path: str
    bot_hand_over_path: str
    bot_hand_over_tool: str
    bot_tools: Sequence[Mapping[str, Any]]
    bot_tool_results: Mapping[str, Any]
    stream: bool


class Run(Playing, Columns, total=False):
    tag: str
    repeats: int
    recorded: bool
    simulate: bool
    simulator_model: str
    max_turns: int
    business: str
    sessions: int


class Forecast(Playing, total=False):
    from_: Day
    to: Day
    where: Mapping[str, object] | Sequence[str]
    sample: int
    against: Bot
    test_system: bool
    version: str
    extend: "Result | int | str"
    output: Path
    language: str


class Compare(Where, total=False):
    output: Path
    language: str


class Log(Where, Columns, total=False):
    day: Day
    day_first: bool
    month_first: bool
    no_mask: bool


class ScoreLog(Scoring, total=False):
    name: str
    sample: int
    from_: Day
    to: Day


def flags_of(keywords: Mapping[str, object], functions: Functions) -> Iterator[str]:
    """A keyword that the command lacks is refused by its parser, which knows what may have been meant."""
    for keyword, value in keywords.items():
        name = REPEATED.get(keyword, keyword).removesuffix("_")  # `from` is Python's own word
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            yield flag
        elif value is None or value is False:
            continue
        elif keyword in REPEATED:
            yield from (f"{flag}={each}" for each in _items(name, value, functions))
        else:
            yield f"{flag}={functions.add(value) if callable(value) else _text(name, value)}"


def _items(name: str, value: Any, functions: Functions) -> Iterator[str]:
    def text(item: object) -> str:
        return f"python: {functions.add(item)}" if callable(item) else str(item)

    if isinstance(value, Mapping):
        joint = ": " if name == "bot_header" else "="
        return (f"{key}{joint}{text(item)}" for key, item in value.items())
    return map(text, value if isinstance(value, Iterable) and not isinstance(value, str) else [value])


def _text(name: str, value: object) -> str:
    if name.endswith("_price") and isinstance(value, tuple | list):
        return ",".join(map(str, value))
    if isinstance(value, dict | list | tuple):
        return json.encode(value).decode()
    return reference_of(value)


def reference_of(value: object) -> str:
    """A result stands for its task."""
    return os.fspath(value) if isinstance(value, os.PathLike) else str(getattr(value, "task", value))
