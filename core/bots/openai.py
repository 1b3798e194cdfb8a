"""Any OpenAI-compatible endpoint. It keeps no history, so every call carries the whole conversation."""

from importlib import import_module
from typing import TYPE_CHECKING

from core.bots.kit.platform import ON, Field, Platform
from core.failures import CallError, Cause
from core.i18n import Message
from core.llm.settings import url_under
from core.values import Endpoint, Reply, Target

if TYPE_CHECKING:  # the clients are imported by a conversation, so that checking a bot's settings stays quick
    from core.bots.kit.answers import Answer
    from core.llm.sse import Event

STREAM = Field("stream", Message("Stream replies"), Message("Measures the time to the first token."), "toggle")
PLATFORM = Platform(
    Message("OpenAI-compatible"),
    "https://api.example.com/v1",
    Message("For any server with OpenAI's chat completions API. Each call carries the whole conversation."),
    (STREAM,),
    is_model=True,
)


class Conversation:
    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None:
        self._target = Target(endpoint, key)
        self._ask = _streamed if endpoint.options.get(STREAM.name) == ON else _whole
        # Now, or the import would count towards the first reply's time and upset the pace.
        import_module("core.llm.chat" if self._ask is _whole else "core.bots.kit.completions")
        start = (("system", endpoint.prompt), ("assistant", opening))
        self._history = [{"role": role, "content": text} for role, text in start if text]

    def send(self, question: str) -> Reply:
        messages = [*self._history, {"role": "user", "content": question}]
        reply = self._ask(self._target, messages)
        self._history = [*messages, {"role": "assistant", "content": reply.text}]
        return reply


def _whole(target: Target, messages: list[dict[str, str]]) -> Reply:
    from core.llm.chat import complete

    completion = complete(target, messages, target.endpoint.parameters)
    if completion.cut_off and not completion.text:  # the model ran out of tokens while thinking
        raise CallError(Cause.CUT_OFF)
    return Reply(completion.text, usage=completion.usage)


def _streamed(target: Target, messages: list[dict[str, str]]) -> Reply:
    from core.bots.kit.answers import authorised, receive
    from core.bots.kit.completions import read_chunk

    def read(event: "Event", answer: "Answer") -> None:
        if read_chunk(event, answer):  # some servers end on the finish reason, with no [DONE]
            answer.ended = True
        answer.count(event.json.get("usage"))

    endpoint = target.endpoint
    body = {"stream_options": {"include_usage": True}, **endpoint.parameters}
    body |= {"model": endpoint.model, "messages": messages, "stream": True}
    url = url_under(endpoint.url, "/chat/completions")
    return receive(url, authorised(target.key), body, endpoint.timeout, read, {})
