"""Holding one session with a bot, whoever supplies the questions."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from turnscore.core.bots import Conversation, conversation_type
from turnscore.core.bots.kit.function import FunctionConversation
from turnscore.core.bots.kit.platform import HAND_OVER_TOOL, Field
from turnscore.core.calls.metering import Meter
from turnscore.core.calls.retrying import ConversationLostError, Retries, reply_without_key, retrying
from turnscore.core.calls.stopping import Signal
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.endpoints import Target
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.failures import CallError
from turnscore.core.values.recorded import RecordedTools, TakesRecordedTools
from turnscore.core.values.sessions import Ending, Reply, Transcript, Turn

# Given the turns so far, the next one to ask, or None at the end. A session that starts over gives no turns again.
User = Callable[[Sequence[Turn]], ScriptTurn | None]


class Dialogue:
    """The turns of one conversation with a bot. Its meter also counts the conversations that it gave up."""

    def __init__(
        self, bot: Target, stop: Signal, opening: str | None = None, tools: RecordedTools | None = None
    ) -> None:
        self._bot, self._stop, self._opening, self._tools = bot, stop, opening, tools
        self._retries, self.meter = Retries(bot, stop), Meter()
        self._begin()

    @property
    def handed_over(self) -> bool:
        """If so, the next question would go to a person."""
        return bool(self.turns and self.turns[-1].evidence.handed_over)

    @property
    def empty_paths(self) -> Sequence[Field]:
        """The paths to evidence that the user gave, at which no response has had anything."""
        return getattr(self._conversation, "empty_paths", ())

    def ask(self, turn: ScriptTurn) -> None:
        """Adds the turn. If it failed but may have been taken, starts over with no turns, while retries last."""

        def send() -> Reply:
            if self._tools is not None and isinstance(self._conversation, TakesRecordedTools):
                self._conversation.recorded = self._tools.in_turn(len(self.turns))
            return self._conversation.send(turn.question or "")

        try:
            with self.meter.running():
                reply = retrying(self._bot, self._stop, send)
        except ConversationLostError as error:
            self._retries.wait_or_raise(error, repeats_turns=bool(self.turns))
            self._begin()
        else:
            text = reply_without_key(reply.text, self._bot.key)
            times = reply.seconds, reply.first_token_seconds
            self.turns.append(Turn(turn.question, text, turn.expected, *times, self._tidy(reply.evidence), turn.checks))
            self.meter.usage += reply.usage

    def _tidy(self, evidence: Evidence) -> Evidence:
        if (tool := self._bot.endpoint.options.get(HAND_OVER_TOOL.name)) and evidence.tools is not None:
            called = any(call.name == tool for call in evidence.tools)
            evidence = replace(evidence, handed_over=evidence.handed_over or called)
        if evidence.passages or evidence.tools:
            return msgspec.convert(_without_key(msgspec.to_builtins(evidence), self._bot.key), Evidence)
        return evidence

    def _begin(self) -> None:
        endpoint = self._bot.endpoint
        self._conversation: Conversation | FunctionConversation = (
            FunctionConversation(self._bot, self._opening)
            if self._bot.function
            else conversation_type(endpoint.kind)(endpoint, self._bot.key, self._opening)
        )
        self.turns: list[Turn] = []


def _without_key(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {reply_without_key(name, key): _without_key(part, key) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_without_key(part, key) for part in value]
    return reply_without_key(value, key) if isinstance(value, str) else value


def talk(
    bot: Target, user: User, stop: Signal, opening: str | None = None, tools: RecordedTools | None = None
) -> Transcript:
    dialogue, failure = Dialogue(bot, stop, opening, tools), None
    try:
        with dialogue.meter.reported_if_stopped("bot"):
            while not dialogue.handed_over and (turn := user(dialogue.turns)):
                dialogue.ask(turn)
    except CallError as error:
        failure = error.blame("bot")
    ending: Ending = "handed_over" if dialogue.handed_over else "script"
    return Transcript(tuple(dialogue.turns), opening, ending=ending, usage=dialogue.meter.usage, failure=failure)
