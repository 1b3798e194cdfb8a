"""What a chat completion's choice holds: its text, how it ended, and any reasoning left in it."""

import re
from typing import Any

from turnscore.core.values.failures import CallError, Cause

# The finish reasons with which a text is not the model's whole answer, as the providers spell them.
UNFINISHED = {
    Cause.SERVER: re.compile(r"error|insufficient|abort|cancel|interrupt|time_?out|overload|malformed", re.I),
    Cause.REJECTED: re.compile(r"filter|sensitive|safety|prohibited|blocklist|recitation|guardrail", re.I),
    Cause.TOO_LONG: re.compile(r"context_window", re.I),
}
# Qwen's open models refuse a call that is not streamed until they are told this.
NO_THINKING = {"enable_thinking": False}


def text_of(message: dict[str, Any]) -> str:
    text = message.get("content") or message.get("refusal") or ""
    if isinstance(text, str):
        return text
    return "".join(part.get("text", "") for part in text if part.get("type") not in ("reasoning", "thinking"))


def check_finish(reason: str | None) -> None:
    for cause, pattern in UNFINISHED.items():
        if reason and pattern.search(reason):
            raise CallError(cause, f"finish_reason: {reason}")


def wants_no_thinking(error: CallError) -> bool:
    return error.cause is Cause.REJECTED and "enable_thinking" in error.detail


# Reasoning, or a search log. Some platforms fold it into <details>, which a reply may use for itself too.
BLOCK = (
    r"(?:<(?P<tag>think|thinking|thought|reasoning|retrieving)>.*?(?:(?P<end></(?P=tag)>)|\Z)"
    r"|<details[^<>]*>\s*<summary>\W*"
    r"(?:thinking(?! about| of)|thought|reasoning|(?:深度)?思考|推理).*?(?:(?P<folded></details>)|\Z))\s*"
)
LEADING = re.compile(rf"\s*{BLOCK}", re.DOTALL | re.IGNORECASE)
# An agent thinks again after each tool call. In a sentence or a code block, the tag is being discussed.
LATER = re.compile(rf"```.*?(?:```|\Z)|(?:^|(?=<think>\n|<details)){BLOCK}", re.DOTALL | re.IGNORECASE | re.MULTILINE)
LONE_END = re.compile(r"\n</think> *(\r?\n|\Z)\s*")


def without_thinking(text: str) -> str:
    if "<" not in text:
        return text
    start = 0
    while block := LEADING.match(text, start):
        start = block.end()
    # Some chat templates open the block themselves, so only its end arrives.
    if not start and (end := LONE_END.search(text)):
        before = text[: end.start()]
        if "<think>" not in before and before.count("```") % 2 == 0:
            start = end.end()
    return LATER.sub(lambda found: "" if _is_closed(found) else found[0], text[start:])


def still_thinking(text: str) -> bool:
    start = 0
    while (block := LEADING.match(text, start)) and _is_closed(block):
        start = block.end()
    return block is not None


def _is_closed(block: re.Match[str]) -> bool:
    return bool(block["end"] or block["folded"])
