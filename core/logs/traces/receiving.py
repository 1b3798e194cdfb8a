"""A request's spans into their senders' logs. What cannot be stored is rejected alone, with its cause."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from turnscore.core.files.sheet import MAX_TURNS
from turnscore.core.logs.intake import open_log
from turnscore.core.logs.masking import blanked
from turnscore.core.logs.sifting import refused_among
from turnscore.core.logs.traces.assembling import MOST_SPANS, Omission, add_traces
from turnscore.core.logs.traces.otlp import BrokenSpan, Span
from turnscore.core.logs.traces.steps import activity_of, sender_of, step_of
from turnscore.core.store import logs, traces
from turnscore.core.store.batching import Batches
from turnscore.core.store.database import Store
from turnscore.core.values.i18n import LANGUAGES, Message, UserError
from turnscore.core.values.traces import Notice, Trace

BROKEN = Message("A span cannot be decoded, or lacks its IDs or its start time.")
NO_SENDER = Message("Set service.name to the bot's name.")
NO_CONTENT = Message(
    "A model's span holds no messages: turn on your instrumentation's capture of message content in spans."
)
NO_CONVERSATION = Message("No span is a model call, an agent or a tool, in a convention that turnscore reads.")
OMISSIONS: dict[Omission, Message] = {
    "too_many_spans": Message("A trace can have at most {most:,} spans.", most=MOST_SPANS),
    "too_many_turns": Message("A conversation can have at most {most} traces.", most=MAX_TURNS),
    "erased": Message("Its conversation has been deleted, and is not stored again."),
}


def receive(store: Store, spans: Sequence[Span | BrokenSpan], mask: bool = True) -> list[Notice]:
    """Returns what was not stored. The page of traces shows that too."""
    by_sender, notices = _read(spans)
    for sender, arrived in by_sender.items():
        notices += _batches.write((store, sender, mask), list(arrived.values()))
    if notices:
        traces.add_notices(store, notices)
    return notices


def note_refusal(store: Store, why: Message) -> None:
    """Of a whole request, whose sender is not known."""
    traces.add_notices(store, [_notice("", "", why, 0)])


def _read(spans: Sequence[Span | BrokenSpan]) -> tuple[dict[str, dict[str, Trace]], list[Notice]]:
    """The traces by their senders and IDs, and what is rejected."""
    by_sender, notices = defaultdict[str, dict[str, Trace]](dict), []
    empty_calls = Counter[tuple[str, str]]()
    for span in spans:
        sender = sender_of(span.resource)
        if isinstance(span, BrokenSpan):
            notices.append(_notice(sender, "", BROKEN))
            continue
        try:
            step = step_of(span, activity := activity_of(span))
        except UserError as error:
            notices.append(_notice(sender, span.trace_id, error.message, name=span.name))
            continue
        if sender:
            by_sender[sender].setdefault(span.trace_id, Trace(span.trace_id, "", {})).steps[span.id] = step
            empty_calls[sender, span.trace_id] += activity.kind == "model" and not (activity.input or step.turns)
        elif activity.kind != "other":
            notices.append(_notice("", span.trace_id, NO_SENDER, name=span.name))
    for (sender, trace_id), count in (+empty_calls).items():
        if not by_sender[sender][trace_id].has_question:
            notices.append(_notice(sender, trace_id, NO_CONTENT, count))
    explained = {(notice.sender, notice.trace_id) for notice in notices}
    return {
        sender: {key: trace for key, trace in arrived.items() if trace.is_of_a_bot or (sender, key) not in explained}
        for sender, arrived in by_sender.items()
    }, notices


def _add_requests(place: tuple[Store, str, bool], requests: Sequence[list[Trace]]) -> list[list[Notice]]:
    """Those of one moment, in one transaction unless they hold parts of the same trace."""
    (store, sender, mask), every = place, [trace for request in requests for trace in request]
    request_of = {trace.id: number for number, request in enumerate(requests) for trace in request}
    if len(request_of) < len(every):
        return [_add(store, sender, request, mask) for request in requests]
    notices = _add(store, sender, every, mask)
    return [[each for each in notices if request_of[each.trace_id] == number] for number in range(len(requests))]


_batches = Batches(_add_requests)


def _add(store: Store, sender: str, arrived: list[Trace], mask: bool) -> list[Notice]:
    notices: list[Notice] = []

    def attempt(some: Sequence[Trace]) -> None:
        with store.write():
            left_out = _add_together(store, sender, some, mask)
        notices.extend(left_out)

    refused = [
        _notice(sender, each.id, error.message, len(each.steps)) for each, error in refused_among(arrived, attempt)
    ]
    return notices + refused


def _add_together(store: Store, sender: str, arrived: Sequence[Trace], mask: bool) -> list[Notice]:
    """A service that only sends other spans, such as a database's, gets no log."""
    if any(trace.is_of_a_bot for trace in arrived) or logs.get_log(store, logs.bot_id_named(store, sender)):
        omitted = add_traces(store, open_log(store, sender), arrived, mask)
    else:
        omitted = dict.fromkeys((trace.id for trace in arrived), ("no_conversation", 0))
    names = {trace.id: list(trace.steps.values())[-1].name for trace in arrived}
    return [
        _notice(sender, trace_id, OMISSIONS.get(cause, NO_CONVERSATION), spans, names[trace_id])
        for trace_id, (cause, spans) in omitted.items()
    ]


def _notice(sender: str, trace_id: str, why: Message, rejected: int = 1, name: str = "") -> Notice:
    in_words = {language: why.text(language) for language in LANGUAGES}
    return Notice(sender, trace_id, blanked(name[:200]), rejected, in_words, datetime.now(UTC))
