"""A model's reasoning, which some servers leave at the start of its reply."""

import re

# Some chat templates open the block themselves, so only its end arrives.
THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(</\1>|\Z)\s*|\A(?:(?!<think>).)*?\n</think>\s*", re.DOTALL)


def without_thinking(text: str) -> str:
    return THINKING.sub("", text, count=1) if "think" in text else text
