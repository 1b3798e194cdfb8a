"""What is kept of OpenTelemetry traces."""

from datetime import datetime

from turnscore.core.values.base import Value
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.i18n import Language


class Step(Value, frozen=True, omit_defaults=True):
    """What one span of a trace tells of a conversation."""

    start: datetime
    end: datetime
    turns: tuple[ScriptTurn, ...] = ()  # a model's or an agent's: the history, and last the turn that it answered
    outer: bool = False  # an agent or a chain, which may have seen what the user saw
    evidence: Evidence = Evidence()  # a retriever's or a tool's
    fields: dict[str, str] = {}
    tags: tuple[str, ...] = ()
    name: str = ""
    parent: str | None = None  # its ID, which is empty for the root. None if it was stored before parents were kept
    error: str | None = None  # the status's message, if it failed
    guardrail: bool = False
    conversation: str = ""  # the ID that it names
    conversation_key: int | None = None  # which outlasts the masking of that ID

    @property
    def tells_anything(self) -> bool:
        return bool(self.turns or self.conversation or self.evidence != Evidence())


class Trace(Value, frozen=True):
    """The spans of one trace, as far as they have come: one turn of a conversation."""

    id: str
    conversation: str  # its ID, or empty while no span has named one
    steps: dict[str, Step]  # by span ID

    @property
    def start(self) -> datetime:
        return min(step.start for step in self.steps.values())

    @property
    def has_question(self) -> bool:
        return any(step.turns and step.turns[-1].question for step in self.steps.values())

    @property
    def is_of_a_bot(self) -> bool:
        """Unlike that of a health check, or of indexing documents."""
        return any(step.tells_anything or step.outer or step.guardrail for step in self.steps.values())


class Notice(Value, frozen=True):
    """Of spans that were not stored. It holds none of their content."""

    sender: str  # empty where it is not known
    trace_id: str
    span_name: str
    rejected: int  # how many spans the sender was told of. Those that are simply no conversation are accepted
    why: dict[Language, str]
    received_at: datetime
