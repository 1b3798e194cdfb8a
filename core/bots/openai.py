"""Any OpenAI-compatible endpoint. It keeps no history, so every call carries the whole conversation."""

from core.failures import CallError, Cause
from core.llm.chat import complete
from core.values import Endpoint, Reply, Target


class Conversation:
    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None:
        self._target = Target(endpoint, key)
        start = (("system", endpoint.prompt), ("assistant", opening))
        self._history = [{"role": role, "content": text} for role, text in start if text]

    def send(self, question: str) -> Reply:
        messages = [*self._history, {"role": "user", "content": question}]
        completion = complete(self._target, messages, self._target.endpoint.parameters)
        if completion.cut_off and not completion.text:  # the model ran out of tokens while thinking
            raise CallError(Cause.CUT_OFF)
        self._history = [*messages, {"role": "assistant", "content": completion.text}]
        return Reply(completion.text, usage=completion.usage)
