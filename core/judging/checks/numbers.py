"""The check `grounded-numbers`, which is as much of `grounded` as can be told without a model."""

import json
from collections.abc import Iterator

from turnscore.core.judging.key_content.quoting import quote
from turnscore.core.judging.key_content.reading import Reading, Term
from turnscore.core.values.sessions import Transcript


def unsupported(transcript: Transcript) -> Iterator[tuple[str, ...]]:
    """For each reply, its numbers, addresses and codes that are neither in the evidence nor said before it."""
    known = [Reading(transcript.opening or "")]
    for turn in transcript.turns:
        passages = (f"{passage.source}\n{passage.text}" for passage in turn.evidence.passages or ())
        results = (_spaced(call.result or "") for call in turn.evidence.tools or ())
        known.append(Reading("\n".join([turn.question or "", *passages, *results])))
        reply = Reading(turn.reply)
        figures = (term for term in reply.terms if term.quantity and not _is_manner_of_speech(reply, term))
        strays = (term for term in figures if not any(_states(text, term) for text in known))
        yield tuple(dict.fromkeys(quote(reply, (term.start, term.end)) for term in strays))
        known.append(reply)


def _states(text: Reading, term: Term) -> bool:
    """A tool's result gives an amount without its unit."""
    return text.has(term) or bool(term.quantity and term.quantity.value in text.bare_numbers)


def _spaced(result: str) -> str:
    """JSON without its escapes, and with [3,400] as two numbers."""
    try:
        return json.dumps(json.loads(result), ensure_ascii=False, separators=("; ", ": ")).replace("\\n", "\n")
    except (ValueError, RecursionError):
        return result


def _is_manner_of_speech(reply: Reading, term: Term) -> bool:
    """As in "one moment", "first, sign in" and 两种方式."""
    return term.key in (":1", ":2", ":3") and reply.folded[term.start].isalpha()
