"""A bot's log of real conversations."""

import hmac
from datetime import date, datetime

from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case, Marks, ScriptTurn

TAG = "tag"  # the field under which a conversation's tags are filtered and grouped


class Log(Value, frozen=True):
    bot_id: int
    name: str  # the bot's
    demo: bool
    seed: str  # of the random order in which samples are drawn, and the key of its pseudonyms
    zone: str  # in which its conversations' days were worked out
    fields: list[str]  # that its conversations have
    answer_span: str | None = None  # the name of the span that holds a trace's reply, where someone has picked one
    keeps_topics: bool = False  # scoring it also sorts it

    def pseudonym(self, value: str) -> str:
        """Equal for a customer's address or number however it is written, and of no use without the log's seed."""
        known_by = value.strip().casefold() if "@" in value else "".join(filter(str.isalnum, value)).casefold()
        if known_by.isdecimal() and len(known_by) <= 14:  # a phone, with or without its country's code
            known_by = known_by[-10:].lstrip("0")
        code = hmac.digest(self.seed.encode(), known_by.encode(), "sha256").hex()[:14]
        return f"[PERSON {code.translate(str.maketrans('0123456789', 'ghjkmnpqrs'))}]"  # digits could be masked again


class LogTurn(Value, frozen=True, omit_defaults=True):
    said: ScriptTurn
    time: datetime | None = None
    number: int | None = None  # the sender's own
    traced: bool = False  # made from spans, and made anew when more of them come


class Conversation(Value, frozen=True, omit_defaults=True):
    id: str  # empty where it came without one
    time: datetime | None  # when it began. One that comes without is dated by its arrival
    turns: tuple[LogTurn, ...]
    fields: dict[str, str] = {}
    tags: tuple[str, ...] = ()
    marks: Marks | None = None
    # These two say how it came, and are not stored.
    uid: str | None = None  # as an export gave it, where the ID does not tell it from others
    file: int | None = None  # which of an import's files it is in

    @property
    def case(self) -> Case:
        script = tuple(turn.said for turn in self.turns)
        return Case(script, session_id=self.id or None, tags=self.tags, marks=self.marks, fields=self.fields)

    @property
    def labels(self) -> list[str]:
        """Its fields and tags as FIELD=VALUE. No field's name holds an equals sign."""
        return [*(f"{name}={value}" for name, value in self.fields.items()), *(f"{TAG}={tag}" for tag in self.tags)]


class SketchedTurn(Value, frozen=True, array_like=True):
    time: datetime | None
    number: int | None
    question: int  # a hash, as is the reply
    reply: int


class Sketch(Value, frozen=True):
    """Enough of a conversation to know it again, and none of its text."""

    time: datetime
    turns: tuple[SketchedTurn, ...]
    fields: int  # a hash


class Selection(Value, frozen=True):
    """Part of a log: the days from `first` to `last`, both included, and the conversations with every label."""

    first: date | None = None
    last: date | None = None
    labels: tuple[str, ...] = ()
    secrets: tuple[int, ...] = ()  # those in which all of these were masked
    other_than: tuple[str, ...] = ()  # topics to leave out
