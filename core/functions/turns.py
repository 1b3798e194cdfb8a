"""What a function sees of a conversation."""

from collections.abc import Mapping, Sequence
from typing import Any

from turnscore.core.values.base import Value
from turnscore.core.values.evidence import Passage, ToolCall
from turnscore.core.values.sessions import Transcript

Messages = list[dict[str, Any]]  # as OpenAI's chat API has them, the newest last


class Turn(Value, frozen=True, kw_only=True):
    """One reply, as a check sees it."""

    question: str = ""  # empty where the bot speaks first
    reply: str
    expected: str | None = None
    passages: list[Passage] = []  # each has `text` and `source`
    tools: list[ToolCall] = []  # each has `name`, `arguments` and `result`
    handed_over: bool = False
    seconds: float | None = None
    messages: Messages = []  # the conversation so far, which ends on this reply
    fields: dict[str, str] = {}  # the other columns of the case or conversation


def turns_of(transcript: Transcript, fields: Mapping[str, str]) -> Sequence[Turn]:
    messages: Messages = [said("assistant", transcript.opening)] if transcript.opening else []
    turns = []
    for turn in transcript.turns:
        asked = [] if turn.question is None else [said("user", turn.question)]
        messages = [*messages, *asked, said("assistant", turn.reply)]
        turns.append(
            Turn(
                question=turn.question or "",
                reply=turn.reply,
                expected=turn.expected,
                passages=list(turn.evidence.passages or ()),
                tools=list(turn.evidence.tools or ()),
                handed_over=bool(turn.evidence.handed_over),
                seconds=turn.seconds,
                messages=messages,
                fields=dict(fields),
            )
        )
    return turns


def said(role: str, content: str) -> dict[str, Any]:
    return {"role": role, "content": content}
