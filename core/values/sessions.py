"""What was said and done in a session."""

import json
from operator import add
from typing import Any, Literal

from msgspec.structs import asdict, astuple

from turnscore.core.values.base import Value, digest
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import Language
from turnscore.core.values.language import language_of


class Usage(Value, frozen=True):
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0  # with those of reasoning
    tokens_cached: int = 0  # of `tokens_in`
    calls_uncounted: int = 0  # of `calls`: they broke off before they told their tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))


class Reply(Value, frozen=True):
    text: str
    seconds: float
    first_token_seconds: float | None = None
    usage: Usage = Usage()  # of a bot that is not called over HTTP, where each call is metered as it is made
    evidence: Evidence = Evidence()


class Turn(Value, frozen=True):
    question: str | None  # None where the bot speaks first
    reply: str
    expected: str | None = None
    seconds: float | None = None
    first_token_seconds: float | None = None
    evidence: Evidence = Evidence()
    checks: tuple[str, ...] = ()  # the case's own, on this reply

    @property
    def view(self) -> dict[str, Any]:
        """All that a model is shown of the turn. Prompts, their sizes and the reuse of verdicts all go by this."""
        passages, tools = self.evidence.passages or (), self.evidence.tools or ()
        did = {
            "passages": [f"[{each.source}] {each.text}" if each.source else each.text for each in passages],
            "tools": [asdict(call) for call in tools],
            "handed_over": self.evidence.handed_over,
        }
        said = {"user": self.question, "bot": self.reply, "expected": self.expected}
        return said | {name: part for name, part in did.items() if part}

    @property
    def shows_passages(self) -> bool:
        """Whether we know what the bot had to read. Some platforms name their sources and withhold the text."""
        passages = self.evidence.passages
        return passages == () or any(passage.text for passage in passages or ())

    @property
    def size(self) -> int:
        """How many characters it takes in a prompt, where it is JSON."""
        return sum(len(json.dumps(part, ensure_ascii=False)) for part in self.view.values() if part)


# satisfied: the user left content, rightly or not. left: they did not say why.
# reached: only in stored sessions whose simulated user knew the outcome.
Ending = Literal["script", "satisfied", "reached", "gave_up", "left", "handed_over", "turn_limit"]


class Transcript(Value, frozen=True):
    """What was said in a session. With a failure, `turns` holds those that were answered before it."""

    turns: tuple[Turn, ...] = ()
    opening: str | None = None  # a script's own greeting: context for the replay, and not scored
    outcome: str | None = None  # what a scenario expects
    ending: Ending = "script"
    usage: Usage = Usage()
    failure: Failure | None = None
    situation: str | None = None  # a scenario's, as are the checks
    checks: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Equal where a judge would be shown and asked the same thing. Stored keys predate the last part."""
        asked = [self.situation, self.checks, *(turn.checks for turn in self.turns)]
        shown = [list(turn.view.values()) for turn in self.turns]
        return digest(shown, self.opening, self.outcome, *(asked if any(asked) else ()))

    @property
    def language(self) -> Language:
        return language_of(" ".join(f"{turn.question or ''} {turn.reply}" for turn in self.turns))
