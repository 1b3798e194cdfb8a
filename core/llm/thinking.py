"""A model's reasoning, which some servers leave at the start of its reply."""

import re

BLOCK = re.compile(r"\s*<(think|thinking)>.*?(?P<end></\1>|\Z)\s*", re.DOTALL)
LONE_END = re.compile(r"\n</think> *(\r?\n|\Z)\s*")


def without_thinking(text: str) -> str:
    if block := BLOCK.match(text):
        return text[block.end() :]
    # Some chat templates open the block themselves, so only its end arrives. In a code block it is being discussed.
    if end := LONE_END.search(text):
        before = text[: end.start()]
        if "<think>" not in before and before.count("```") % 2 == 0:
            return text[end.end() :]
    return text


def still_thinking(text: str) -> bool:
    block = BLOCK.match(text)
    return block is not None and not block["end"]
