"""Joining traces that name no conversation: one follows the trace whose turn ends its history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from turnscore.core.logs.identity import key_of
from turnscore.core.logs.masking import outline, with_pseudonyms
from turnscore.core.logs.traces.turns import TracedTurn, turn_of
from turnscore.core.store.traces import MOST_CANDIDATES, StoredTrace
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.logs import Log

TURNS_COMPARED = 2  # and no more, since a bot may be shown only the last few


def with_history_hashes(log: Log, kept: StoredTrace, turn: TracedTurn | None) -> StoredTrace:
    if turn is None or kept.content.conversation:
        return replace(kept, follows=None, ends=None)
    fields = next((step.fields for step in turn.steps if "user" in step.fields), {"user": ""})
    user = with_pseudonyms(log, {"user": fields["user"]})

    def hashed(turns: Sequence[ScriptTurn]) -> int:
        return key_of(log, user, [outline(text) for text in _last_words(turns)])

    return replace(
        kept, follows=hashed(turn.history) if turn.history else None, ends=hashed([*turn.history, turn.said])
    )


def joined_by_history(log: Log, members: Sequence[StoredTrace]) -> Iterator[StoredTrace]:
    """The traces, earliest first, each with the key of the conversation that it belongs to."""
    members = sorted(members, key=lambda each: (each.content.start, each.content.id))
    last = {each.key: each for each in members}
    open_ends, new_keys = defaultdict[int | None, list[StoredTrace]](list), dict[int, int]()
    for each in members:
        if each.key not in new_keys:  # the first of its conversation so far
            earlier = _predecessor(log, each, open_ends[each.follows]) if each.follows else None
            new_keys[each.key] = new_keys[earlier.key] if earlier else each.key
        if each.ends and last[each.key] is each:
            open_ends[each.ends].append(each)
    return _with_open_ends([replace(each, key=new_keys[each.key]) for each in members])


def _with_open_ends(members: list[StoredTrace]) -> Iterator[StoredTrace]:
    """Only a conversation's first and last trace keep a hash, so that a search finds those that can still be joined."""
    first, last = {each.key: each for each in reversed(members)}, {each.key: each for each in members}
    for each in members:
        follows = each.follows if first[each.key] is each else None
        yield replace(each, follows=follows, ends=each.ends if last[each.key] is each else None)


def _predecessor(log: Log, trace: StoredTrace, candidates: list[StoredTrace]) -> StoredTrace | None:
    """Takes the latest, or one that has the same numbers too: the hashes leave those out, as they may be masked."""
    if not candidates:
        return None
    own = turn_of(trace.content, log.answer_span)
    for place in reversed(range(len(candidates))[-MOST_CANDIDATES:]):
        theirs = turn_of(candidates[place].content, log.answer_span)
        if own and theirs and _last_words(own.history) == _last_words([*theirs.history, theirs.said]):
            return candidates.pop(place)
    return candidates.pop()


def _last_words(turns: Sequence[ScriptTurn]) -> list[str]:
    """Of a reply only the last line, since a history may or may not keep what the bot said before it used a tool."""
    said = (
        (turn.question or "", (turn.historical_reply or "").rpartition("\n")[2]) for turn in turns[-TURNS_COMPARED:]
    )
    return [text for pair in said for text in pair]
