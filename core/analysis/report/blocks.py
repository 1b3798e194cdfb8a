"""What a report is made of. `blocks.html` draws each with the macro of its name."""

from collections.abc import Sequence
from typing import Literal

from core.analysis.comparing.comparison import Conclusion
from core.analysis.statistics.intervals import Interval
from core.i18n import Message
from core.store.scores.sessions import Session
from core.values import Value

Text = str | Message


class Bar(Value, frozen=True):
    """A chart in a cell: a rate with its interval."""

    rate: float
    interval: Interval


class Shift(Value, frozen=True):
    """A chart in a cell: a difference with its interval, on an axis from -reach to +reach."""

    difference: float
    interval: Interval
    reach: float
    tone: Conclusion


class Spread(Value, frozen=True):
    """A chart in a cell: how many scored 0, 1 and 2."""

    counts: tuple[int, ...]


class Stack(Value, frozen=True):
    """A cell with a smaller line under its first."""

    main: Text
    below: Text


Cell = Text | Bar | Shift | Spread | Stack


class Table(Value, frozen=True):
    head: Sequence[Text]
    rows: Sequence[Sequence[Cell]]


class Note(Value, frozen=True):
    text: Text
    tone: Literal["plain", "faint", "warning"] = "plain"


class Headline(Value, frozen=True):
    text: Text
    tone: Conclusion


class Facts(Value, frozen=True):
    items: Sequence[tuple[Text, Text]]


class Conversations(Value, frozen=True):
    """Sessions next to each other, each under its heading."""

    sides: Sequence[tuple[Text, Session]]


Block = Table | Note | Headline | Facts | Conversations


class Section(Value, frozen=True):
    """One without blocks is not shown."""

    title: Text
    blocks: Sequence[Block]
