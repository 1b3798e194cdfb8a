"""Chat completion chunks, which OpenAI-compatible servers and FastGPT both stream."""

from core.bots.kit.answers import Answer, error_in
from core.failures import CallError, Cause
from core.llm.sse import PLAIN, Event


def read_chunk(event: Event, answer: Answer) -> str | None:
    """Returns the finish reason, where the chunk has one."""
    if event.json.get("error"):
        raise error_in(event)
    answer.ended |= event.data.strip() == "[DONE]"
    if not event.json.get("choices"):
        return None
    choice = event.json["choices"][0]
    message = choice["message"] if event.name == PLAIN else choice.get("delta") or {}
    answer.add(message.get("content") or message.get("refusal"))
    answer.ended |= event.name == PLAIN
    reason: str | None = choice.get("finish_reason")
    if reason == "error":
        raise error_in(event)
    if reason == "length" and not answer.pieces:  # the model ran out of tokens while thinking
        raise CallError(Cause.CUT_OFF)
    if reason == "content_filter" and not answer.pieces:
        raise CallError(Cause.REJECTED, f"finish_reason: {reason}")
    return reason
