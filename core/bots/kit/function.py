"""A Python function as the bot. It keeps no history, so every call carries the whole conversation."""

from turnscore.core.functions.turns import Messages, said
from turnscore.core.values.endpoints import Target
from turnscore.core.values.recorded import TakesRecordedTools
from turnscore.core.values.sessions import Reply


class FunctionConversation(TakesRecordedTools):
    def __init__(self, bot: Target, opening: str | None) -> None:
        assert bot.function
        self._function, self._history = bot.function, Messages([said("assistant", opening)] if opening else [])

    def send(self, question: str) -> Reply:
        messages = [*self._history, said("user", question)]
        reply = self._function(messages, self.recorded)
        self._history = [*messages, said("assistant", reply.text)]
        return reply
