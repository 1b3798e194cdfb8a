"""A test case: a script or a scenario."""

from turnscore.core.values.base import Value, digest
from turnscore.core.values.evidence import Evidence


class Marks(Value, frozen=True):
    """A person's scores for a session. `replies` has one entry a turn, None where they gave none."""

    score: int | None = None
    reason: str = ""
    replies: tuple[int | None, ...] = ()


class Source(Value, frozen=True):
    """The passage that a generated case or a drafted answer rests on."""

    file: str
    quote: str


class DraftAnswer(Value, frozen=True):
    """A model's suggestion. It scores nothing until a person makes it the expected answer."""

    text: str
    source: Source


class ScriptTurn(Value, frozen=True):
    question: str | None  # None where the bot speaks first
    expected: str | None = None
    historical_reply: str | None = None
    evidence: Evidence = Evidence()  # of the historical reply
    checks: tuple[str, ...] = ()
    fault: str | None = None  # why the historical reply scored low, where the case came from a session
    draft: DraftAnswer | None = None

    @property
    def lacks_answer(self) -> bool:
        return self.question is not None and self.expected is None and not self.checks

    @property
    def replied(self) -> bool:
        """Whether it has a historical reply, which may be only a tool call or a hand-over."""
        return self.historical_reply is not None or bool(self.evidence.tools or self.evidence.handed_over)


class Scenario(Value, frozen=True, omit_defaults=True):  # `Case.key` hashes its JSON, and stored keys must hold
    situation: str
    outcome: str
    persona: str = ""


class Case(Value, frozen=True):
    """A script (`turns`) or a scenario."""

    turns: tuple[ScriptTurn, ...] = ()
    scenario: Scenario | None = None
    session_id: str | None = None  # the file's own, where it gave one
    tags: tuple[str, ...] = ()
    enabled: bool = True
    flaky: bool = False
    marks: Marks | None = None  # given elsewhere to the historical replies
    source: Source | None = None
    checks: tuple[str, ...] = ()  # on the session as a whole
    must_pass: bool = False
    outcome: str | None = None  # what a script should achieve by its end, as where it was once a simulated session
    fields: dict[str, str] = {}  # its file's other columns. They are no part of its key

    @property
    def key(self) -> str:
        """Equal for the same case, whichever set or file it came from."""
        return digest([(turn.question, turn.expected) for turn in self.turns], self.scenario or self.outcome)

    @property
    def answered(self) -> bool:
        """Whether it has historical replies to score. A greeting answers nothing."""
        return any(turn.replied for turn in self.turns if turn.question is not None)
