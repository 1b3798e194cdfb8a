"""Spans into a log. A trace is one turn, and a conversation is made anew from all its traces whenever a span comes.

So the result depends on which spans have come, and not on their order or on how often they were sent.
"""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import asdict, replace

from turnscore.core.files.sheet import MAX_TURNS
from turnscore.core.logs.identity import key_of
from turnscore.core.logs.intake import open_log, revised, save, shortened_fields
from turnscore.core.logs.masking import blanked, masked, secrets_of, with_pseudonyms
from turnscore.core.logs.merging import merged
from turnscore.core.logs.traces.conventions import conversation_id, is_model_call, step_of
from turnscore.core.logs.traces.otlp import Span
from turnscore.core.store import logs
from turnscore.core.store.database import Store
from turnscore.core.store.logs import StoredConversation, StoredTrace
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, as_text
from turnscore.core.values.logs import Conversation, Log, LogTurn, Step, Trace

MOST_SPANS = 1_000  # of a trace
LONGEST_WAIT = timedelta(days=1)  # of a tool's or a retriever's span for the question that it belongs to
NO_CONTENT = "A model's span holds no messages: turn on your instrumentation's capture of message content in spans."
NO_SERVICE = "Set service.name to the bot's name."
TOO_MANY = f"A trace can have at most {MOST_SPANS} spans, and a conversation {MAX_TURNS} traces."

# Until its question comes, nobody knows which of a trace's numbers the user typed. So it is stored with all of them
# blanked, and the latest such traces wait here as they came.
_waiting: OrderedDict[tuple[Path, int], Trace] = OrderedDict()
MOST_WAITING = 5_000


def add_spans(store: Store, spans: Sequence[Span], mask: bool = True) -> Counter[str]:
    """Returns how many spans were rejected, by cause."""
    rejected, by_bot = Counter[str](), defaultdict[str, dict[str, Trace]](dict)
    for span in spans:
        name = as_text(span.resource.get("service.name")).strip()[:LONGEST_NAME]
        step = step_of(span)
        if is_model_call(span) and not (step and step.turns):
            rejected[NO_CONTENT] += 1
        elif step and not name:
            rejected[NO_SERVICE] += 1
        elif step:
            new = Trace(span.trace_id, conversation_id(span), {span.id: step})
            by_bot[name][new.id] = _joined(by_bot[name].get(new.id), new)
    with store.write():
        for name, traces in by_bot.items():
            rejected[TOO_MANY] += _add_traces(store, open_log(store, name), list(traces.values()), mask)
        logs.drop_waiting_traces(store, datetime.now(UTC) - LONGEST_WAIT)
    return +rejected


def _add_traces(store: Store, log: Log, arrived: Sequence[Trace], mask: bool) -> int:
    """Returns how many spans were past a limit."""
    new = {key_of(log, "trace", trace.id): trace for trace in arrived}
    known = {each.own_key: each for each in logs.get_traces(store, "own_key", new)}
    keys = {own: _conversation_key(log, own, trace, known.get(own)) for own, trace in new.items()}
    moved = {own: key for own, key in keys.items() if own in known and known[own].key != key}
    families: defaultdict[int, dict[int, Trace]] = defaultdict(dict)
    stored = logs.get_traces(store, "key", {*keys.values(), *moved})
    for each in stored:
        as_it_came = _waiting.get((store.home, each.own_key))
        families[keys.get(each.own_key, each.key)][each.own_key] = as_it_came or each.content
    rejected = 0
    for own, trace in new.items():
        family = families[keys[own]]
        whole = _joined(family.get(own), trace)
        if len(whole.steps) > MOST_SPANS or (own not in family and len(family) >= MAX_TURNS):
            rejected += len(trace.steps)
        else:
            family[own] = whole
    before = logs.get_conversations(store, {*families, *moved})
    conversations, rows = [], []
    for key, family in families.items():
        secrets = {secret for each in (key, *family) if each in before for secret in before[each].secrets}
        for step in (step for trace in family.values() for step in trace.steps.values() if mask):
            secrets |= secrets_of([*step.turns, ScriptTurn(None, evidence=step.evidence)], step.fields)
            step.fields.update(with_pseudonyms(log, step.fields))
        family = {own: masked(trace, secrets) for own, trace in family.items()}
        rows += [_row(store, log, StoredTrace(own, key, trace), mask) for own, trace in family.items()]
        if conversation := _conversation(list(family.values()), before.get(key), secrets):
            conversations.append(revised(before.get(key), key, conversation, secrets))
    logs.put_traces(store, rows, [each.own_key for each in stored])
    save(store, log, conversations, list(before.keys() & {*moved, *(each.key for each in conversations)}))
    logs.move_copies(store, {own: key for own, key in moved.items() if own in before})
    return rejected


def _conversation_key(log: Log, own_key: int, trace: Trace, known: StoredTrace | None) -> int:
    """A trace is a conversation of its own until a span names another."""
    if known and known.key != own_key:
        return known.key
    return key_of(log, trace.conversation) if trace.conversation else own_key


def _joined(known: Trace | None, new: Trace) -> Trace:
    return Trace(new.id, known.conversation or new.conversation, known.steps | new.steps) if known else new


def _row(store: Store, log: Log, kept: StoredTrace, mask: bool) -> dict[str, object]:
    trace, name = kept.content, (store.home, kept.own_key)
    if any(step.turns for step in trace.steps.values()):
        store.after_commit(lambda: _hold(name, None))
        return asdict(kept) | {"bot_id": log.bot_id, "waiting_since": None}
    store.after_commit(lambda: _hold(name, trace))
    steps = {span_id: blanked(step) for span_id, step in trace.steps.items()}
    content = Trace(trace.id, blanked(trace.conversation), steps) if mask else trace
    since = datetime.now(UTC).replace(tzinfo=None)
    return asdict(kept) | {"bot_id": log.bot_id, "waiting_since": since, "content": content}


def _hold(name: tuple[Path, int], trace: Trace | None) -> None:
    _waiting.pop(name, None)
    if trace:
        _waiting[name] = trace
    if len(_waiting) > MOST_WAITING:
        _waiting.popitem(last=False)


def _conversation(traces: Sequence[Trace], known: StoredConversation | None, secrets: set[int]) -> Conversation | None:
    """The first trace also gives the turns before it. Later ones do not, since a prompt often rewords its history."""
    told = sorted((found for trace in traces if (found := _turns(trace))), key=lambda found: found[:2])
    if not (told or known):
        return None
    turns = [
        LogTurn(said, start, traced=True)
        for index, (start, _, script) in enumerate(told)
        for said in (script[-1:] if index else script)
    ]
    steps = sorted((step.end, span_id, step) for trace in traces for span_id, step in trace.steps.items())
    fields = {name: value for _, _, step in steps for name, value in step.fields.items()}
    tags = tuple(dict.fromkeys(tag for _, _, step in steps for tag in step.tags))
    name = traces[0].conversation or traces[0].id
    new = shortened_fields(Conversation(name, told[0][0] if told else None, tuple(turns), fields, tags))
    if not known:
        return new
    rest = masked(known.content, secrets)
    whole = merged(replace(rest, turns=tuple(turn for turn in rest.turns if not turn.traced)), new)
    return replace(whole, fields=whole.fields | new.fields)


def _turns(trace: Trace) -> tuple[datetime, str, tuple[ScriptTurn, ...]] | None:
    """When the trace began, its ID, and its history with last its own turn. None while it holds no question."""
    steps = [step for _, _, step in sorted((step.start, span_id, step) for span_id, step in trace.steps.items())]
    calls = [step for step in steps if step.turns and not step.outer]
    # The last model to write anything wrote the reply. The outermost span around it saw the user's own words.
    last = max(calls, key=lambda step: (step.turns[-1].historical_reply is not None, step.end), default=None)
    around = [step for step in steps if step.turns and step.outer and (not last or _encloses(step, last))]
    main = max(around, key=lambda step: step.end - step.start, default=last)
    if main is None:
        return None
    own, inner = main.turns[-1], (last or main).turns
    retrievals = [step.evidence.passages for step in steps if step.evidence.passages is not None]
    passages = tuple(dict.fromkeys(each for found in retrievals for each in found)) if retrievals else None
    run = tuple(call for step in steps for call in step.evidence.tools or ())
    # A tool with no span of its own is still seen in the model's messages.
    asked_for = inner[-1].evidence.tools
    tools = asked_for if not run else run + tuple(c for c in asked_for or () if c.name not in {r.name for r in run})
    reply = own.historical_reply if own.historical_reply is not None else inner[-1].historical_reply
    history = main.turns[:-1] or inner[:-1]
    return steps[0].start, trace.id, (*history, ScriptTurn(own.question, None, reply, Evidence(passages, tools)))


def _encloses(outer: Step, inner: Step) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
