"""Fitting evidence into a prompt: each text gets a fair share, and keeps the sentences that bear on the reply."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from turnscore.core.values.language import terms
from turnscore.core.values.sessions import Turn

CUT = "[…]"
SENTENCE = re.compile(r"[^\n。!?！？;；.}]{1,120}[\n。!?！？;；.}]{0,3}|.", re.DOTALL)


def fair_share(sizes: Sequence[int], room: int) -> int:
    """The most that each may have: short ones stay whole, and the others split what is left."""
    for taken, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - taken) > room:
            return max(0, room // (len(sizes) - taken))
        room -= size
    return max(sizes, default=0)


def excerpt(text: str, chars: int, about: str) -> str:
    """The sentences that share most words with `about`, in their order, with each cut marked."""
    if len(text) <= chars:
        return text
    subject, sentences = terms(about), [match[0] for match in SENTENCE.finditer(text)]
    kept, left = {}, chars - len(CUT)
    for n in sorted(range(len(sentences)), key=lambda n: -len(subject & terms(sentences[n]))):
        if left <= len(CUT):
            break
        kept[n] = sentences[n][: left - len(CUT)]
        left -= len(kept[n]) + len(CUT)
    parts = (CUT * (n > 0 and n - 1 not in kept) + kept[n] for n in sorted(kept))
    return "".join(parts) + CUT * (kept.get(len(sentences) - 1) != sentences[-1])


def shortened(turn: Turn, room: int) -> Turn:
    """With its passages and tool results cut to fit, as far as they can be. What was said stays whole."""
    passages, tools = turn.evidence.passages or (), turn.evidence.tools or ()
    about = f"{turn.question or ''} {turn.reply} {turn.expected or ''}"
    sizes = [*(len(passage.text) for passage in passages), *(len(call.result or "") for call in tools)]
    fitted, spare = turn, min(sum(sizes), room)
    while spare > 0 and fitted.size > room:
        spare = spare * 4 // 5  # by steps, since JSON's escapes take room too
        share = fair_share(sizes, spare)
        evidence = replace(
            turn.evidence,
            passages=tuple(replace(each, text=excerpt(each.text, share, about)) for each in passages),
            tools=tuple(replace(each, result=each.result and excerpt(each.result, share, about)) for each in tools),
        )
        fitted = replace(turn, evidence=evidence)
    return fitted
