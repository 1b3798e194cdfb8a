"""A conversation as it was read from a file, for a person to check."""

from collections.abc import Iterator
from datetime import tzinfo

from turnscore.core.logs.masking import masked, secrets_of
from turnscore.core.values.i18n import Message
from turnscore.core.values.logs import Conversation

TURNS_SHOWN, CHARS_SHOWN = 5, 300


def as_shown(conversation: Conversation, mask: bool) -> Conversation:
    """What is not to be stored is not to be printed either."""
    said = [turn.said for turn in conversation.turns]
    return masked(conversation, secrets_of(said, conversation.fields, conversation.tags)) if mask else conversation


def lines_of(conversation: Conversation, zone: tzinfo) -> Iterator[Message]:
    time = f"{conversation.time.astimezone(zone):%Y-%m-%d %H:%M}" if conversation.time else "–"
    yield Message("The first conversation, as it was read: ID {id}, {time}", id=conversation.id or "–", time=time)
    for turn in (each.said for each in conversation.turns[:TURNS_SHOWN]):
        if turn.question is not None:
            yield Message("  User: {text}", text=_short(turn.question))
        if turn.historical_reply is None:
            yield Message("  The bot did not reply.")
        else:
            yield Message("  Bot: {text}", text=_short(turn.historical_reply))
        if passages := turn.evidence.passages:
            yield Message("  Passages: {text}", text=_short(", ".join(each.source or each.text for each in passages)))
        if calls := turn.evidence.tools:
            yield Message("  Tool calls: {text}", text=_short(", ".join(call.name for call in calls)))
    if (more := len(conversation.turns) - TURNS_SHOWN) > 0:
        yield Message("  And {n} more {n:turn|turns}.", n=more)
    if conversation.labels:
        yield Message("  Fields: {text}", text=_short(", ".join(conversation.labels)))


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= CHARS_SHOWN else line[:CHARS_SHOWN] + "…"
