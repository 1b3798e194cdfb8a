"""What comes back from a function, as it travels to the task."""

from typing import Literal

from turnscore.core.values.base import Value
from turnscore.core.values.sessions import Reply

Role = Literal["bot", "check"]


class Answer(Value, frozen=True):
    """A bot's reply, a check's decision, or else why there is none."""

    reply: Reply | None = None
    holds: bool | None = None
    reason: str = ""  # why the check does not hold, or why there is no answer
    raised: bool = False
