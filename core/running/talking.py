"""Holding one session with a bot, whoever supplies the questions."""

import time
from collections.abc import Callable, Sequence

from core.bots import Conversation, conversation_type
from core.failures import CallError
from core.llm.retrying import retrying
from core.llm.stopping import Signal
from core.values import Reply, ScriptTurn, Target, Transcript, Turn, Usage

# Given the turns so far, the next one to ask, or None at the end. A session that starts over gives no turns again.
User = Callable[[Sequence[Turn]], ScriptTurn | None]


def talk(bot: Target, user: User, stop: Signal, opening: str | None = None) -> Transcript:
    conversation = conversation_type(bot.endpoint.kind)(bot.endpoint, bot.key, opening)
    turns: list[Turn] = []
    usage, failure = Usage(), None
    try:
        while turn := user(turns):
            reply, seconds = _ask(bot, conversation, turn.question or "", stop)
            turns.append(Turn(turn.question, reply.text, turn.expected, seconds, reply.first_token_seconds))
            usage += reply.usage
    except CallError as error:
        failure = error.blame("bot")
    return Transcript(tuple(turns), opening, usage=usage, failure=failure)


def _ask(bot: Target, conversation: Conversation, question: str, stop: Signal) -> tuple[Reply, float]:
    def attempt() -> tuple[Reply, float]:
        start = time.perf_counter()
        return conversation.send(question), round(time.perf_counter() - start, 4)

    return retrying(bot, stop, attempt)
