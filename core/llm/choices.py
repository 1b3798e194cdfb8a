"""What a chat completion's choice holds, whether it came whole or in pieces."""

from typing import Any

from core.failures import CallError, Cause


def text_of(message: dict[str, Any]) -> str:
    text = message.get("content") or message.get("refusal") or ""
    return text if isinstance(text, str) else "".join(part.get("text", "") for part in text)


def check_finish(reason: str | None, has_text: bool) -> None:
    if reason == "error" or (reason == "content_filter" and not has_text):
        raise CallError(Cause.SERVER if reason == "error" else Cause.REJECTED, f"finish_reason: {reason}")
