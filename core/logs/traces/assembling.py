"""Traces into a log. A trace is one turn, and a conversation is made anew from all its traces whenever a span comes.

So the result depends on which spans have come, and not on their order or on how often they were sent.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from turnscore.core.files.sheet import MAX_TURNS
from turnscore.core.logs.identity import key_of
from turnscore.core.logs.intake import log_of, revised, save, shortened_fields
from turnscore.core.logs.masking import masked
from turnscore.core.logs.merging import merged
from turnscore.core.logs.traces import privacy
from turnscore.core.logs.traces.joining import joined_by_history, with_history_hashes
from turnscore.core.logs.traces.turns import TracedTurn, turn_of
from turnscore.core.store import logs, traces
from turnscore.core.store.database import Store
from turnscore.core.store.log_identities import erased_keys
from turnscore.core.store.logs import StoredConversation
from turnscore.core.store.traces import StoredTrace
from turnscore.core.values.logs import Conversation, Log, LogTurn
from turnscore.core.values.traces import Trace

Omission = Literal["no_conversation", "too_many_spans", "too_many_turns", "erased"]

MOST_SPANS = 1_000  # of a trace
READ_AT_ONCE = 200  # conversations, so that reading a log again lets traffic in between


def add_traces(store: Store, log: Log, arrived: Sequence[Trace], mask: bool) -> dict[str, tuple[Omission, int]]:
    """For use inside a write. Returns by trace ID why spans were left out, and how many of those count as rejected."""
    new = {key_of(log, "trace", trace.id): trace for trace in arrived}
    known = {each.own_key: each for each in traces.get_traces(store, "own_key", new)}
    omitted: dict[str, tuple[Omission, int]] = {}
    changed = []
    for own, trace in new.items():
        if own not in known and not trace.is_of_a_bot:
            omitted[trace.id] = "no_conversation", 0
            continue
        kept = (
            privacy.as_it_came(store, known[own]) if own in known else StoredTrace(own, own, replace(trace, steps={}))
        )
        whole, surplus = _with_spans(log, kept.content, trace)
        if surplus:
            omitted[trace.id] = "too_many_spans", surplus
        changed.append(replace(kept, content=whole, received_at=datetime.now(UTC)))
    for own, cause in _rebuild(store, log, changed, {each.key for each in known.values()}, mask).items():
        omitted[new[own].id] = cause, 0 if cause == "erased" else len(new[own].steps)
    return omitted


def pick_answer_span(store: Store, bot_id: int, name: str | None) -> None:
    """From now on the reply is that of the span with this name, and the stored traces are read again."""
    logs.update_log(store, log_of(store, bot_id), answer_span=name)
    keys = traces.conversation_keys(store, bot_id)
    for start in range(0, len(keys), READ_AT_ONCE):
        with store.write():
            batch = set(keys[start : start + READ_AT_ONCE])
            asked = [each for each in traces.get_traces(store, "key", batch) if each.content.has_question]
            _rebuild(store, log_of(store, bot_id), asked, batch, mask=False)  # they were masked when they came


def _with_spans(log: Log, known: Trace, new: Trace) -> tuple[Trace, int]:
    """And how many spans are past the limit. Those that tell nothing make room for those that do."""
    arrived = {
        span: replace(step, conversation_key=key_of(log, step.conversation)) if step.conversation else step
        for span, step in new.steps.items()
    }
    steps = sorted((known.steps | arrived).items(), key=lambda each: (not each[1].turns, not each[1].tells_anything))
    surplus = sum(step.tells_anything for _, step in steps[MOST_SPANS:])
    return replace(known, steps=dict(steps[:MOST_SPANS])), surplus


def _rebuild(store: Store, log: Log, changed: list[StoredTrace], old_keys: set[int], mask: bool) -> dict[int, Omission]:
    """Stores the traces, and the conversations that they join or leave. Returns those left out, by their own keys."""
    changed = [_placed(log, each) for each in changed]
    erased = erased_keys(store, {each.key for each in changed})
    omitted: dict[int, Omission] = {each.own_key: "erased" for each in changed if each.key in erased}
    keys = old_keys | {each.key for each in changed} | traces.keys_that_may_join(store, changed)
    stored = {each.own_key: each for each in traces.get_traces(store, "key", keys)}
    members = {own: privacy.as_it_came(store, each) for own, each in stored.items()}
    members |= {each.own_key: each for each in changed}
    families = defaultdict[int, list[StoredTrace]](list)
    for each in joined_by_history(log, [each for own, each in members.items() if own not in omitted]):
        if len(families[each.key]) < MAX_TURNS:
            families[each.key].append(each)
        else:
            omitted[each.own_key] = "too_many_turns"
    new_keys = {each.own_key: key for key, family in families.items() for each in family}
    moves = {each.key: new_keys[own] for own, each in stored.items() if own in new_keys and each.key not in families}
    _store(store, log, families, stored, mask)
    logs.move_copies(store, moves)
    return {each.own_key: omitted[each.own_key] for each in changed if each.own_key in omitted}


def _placed(log: Log, kept: StoredTrace) -> StoredTrace:
    """In the conversation that the spans around its answer name, or else any of its spans."""
    turn = turn_of(kept.content, log.answer_span)
    for step in turn.steps if turn else kept.content.steps.values():
        if step.conversation_key:
            kept = replace(
                kept, key=step.conversation_key, content=replace(kept.content, conversation=step.conversation)
            )
            break
    return with_history_hashes(log, kept, turn)


def _store(
    store: Store, log: Log, families: dict[int, list[StoredTrace]], stored: dict[int, StoredTrace], mask: bool
) -> None:
    left = {each.key for each in stored.values()} - families.keys()
    before = logs.get_conversations(store, {*families, *left})
    conversations, rows = [], []
    for key, family in ((key, families.get(key, [])) for key in [*families, *left]):
        sources = {key, *(stored[each.own_key].key for each in family if each.own_key in stored)}
        secrets = {secret for source in sources & before.keys() for secret in before[source].secrets}
        hidden, secrets = privacy.masked_together(log, family, secrets, mask)
        conversation = _conversation(log, [each.content for each in hidden], before.get(key), secrets)
        if conversation is None and family and key in before and logs.has_copies(store, key):
            conversation = before[key].content  # without it, a deletion could not find its copies in tasks
        if conversation:
            conversations.append(revised(before.get(key), key, conversation, secrets))
        since = None if conversation else datetime.now(UTC)
        rows += [replace(privacy.fit_to_store(store, each), waiting_since=since) for each in hidden]
    traces.put_traces(store, log.bot_id, rows, list(stored))
    save(store, log, conversations, list(before))


def _conversation(
    log: Log, family: Sequence[Trace], known: StoredConversation | None, secrets: set[int]
) -> Conversation | None:
    """With the turns that came by other ways. None where there is no turn at all."""
    found = [(turn, trace) for trace in family if (turn := turn_of(trace, log.answer_span))]
    found.sort(key=lambda each: (each[0].start, each[1].id))
    rest = known and masked(known.content, secrets)
    rest = rest and replace(rest, turns=tuple(turn for turn in rest.turns if not turn.traced))
    if not found:
        return rest if rest and rest.turns else None
    turns, first = [turn for turn, _ in found], found[0][1]
    steps = [step for turn in turns for step in reversed(turn.steps)]
    fields = {name: value for step in steps for name, value in step.fields.items()}
    tags = tuple(dict.fromkeys(tag for step in steps for tag in step.tags))
    new = shortened_fields(
        Conversation(first.conversation or first.id, turns[0].start, _log_turns(turns), fields, tags)
    )
    return replace(merged(rest, new), id=new.id, fields=rest.fields | new.fields) if rest else new


def _log_turns(turns: Sequence[TracedTurn]) -> tuple[LogTurn, ...]:
    """The first trace also gives the turns before it. Later ones do not, since a prompt often rewords its history."""
    found = [LogTurn(said, turns[0].start, traced=True) for said in turns[0].history]
    for turn in turns:
        said = turn.said
        if found and found[-1].said.historical_reply is None:  # a question that got no reply is sent along again
            said = replace(said, question=(said.question or "").removeprefix(f"{found[-1].said.question}\n"))
        found.append(LogTurn(said, turn.start, traced=True))
    return tuple(found[-MAX_TURNS:])
