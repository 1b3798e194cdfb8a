"""One call to a bot, read event by event into its answer. Whatever is not a whole answer raises `CallError`."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from turnscore.core.calls import http
from turnscore.core.calls.completions import check_finish, still_thinking, text_of, without_thinking
from turnscore.core.calls.connections import Deadline
from turnscore.core.calls.metering import UNCOUNTED, bill, read_usage
from turnscore.core.calls.refusals import RefusalError, explained, refusal
from turnscore.core.calls.sse import PLAIN, Event, events
from turnscore.core.values.base import storable
from turnscore.core.values.evidence import Evidence, Passage, as_text, read_passages, read_tools
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message
from turnscore.core.values.sessions import Reply, Usage

EVENTS_AFTER_THE_END, SECONDS_AFTER_THE_END = 8, 2.0
ENDED_EARLY = Message("the stream ended before its last event")


class Answer:
    """A platform fills it in, and sets `ended` on the event that says the answer is whole."""

    def __init__(self) -> None:
        self.tells_tools, self.calls, self.seconds = False, dict[object, dict[str, Any]](), 0.0
        self.passages: tuple[Passage, ...] | None = None
        self.handed_over: bool | None = None
        self.notes: dict[str, Any] = {}  # what the platform must remember from one event to the next
        self.ended, self.out_of_tokens, self.pieces = False, False, list[str]()
        self.first_token_seconds: float | None = None
        self.usage: Usage | None = None
        self._asked_at = time.perf_counter()

    def elapsed(self) -> float:
        return round(time.perf_counter() - self._asked_at, 4)

    def add(self, text: object) -> None:
        if not isinstance(text, str | None):
            raise TypeError(text)
        if text:
            self.pieces.append(text)
            if self.first_token_seconds is None:
                self.first_token_seconds = self.elapsed()

    def replace(self, text: object) -> None:
        self.pieces.clear()
        self.add(text)

    def count(self, usage: Mapping[str, Any] | None) -> None:
        if usage:
            self.usage = read_usage(usage)

    def retrieved(self, passages: object) -> None:
        """None tells nothing. Streams repeat their passages, and each is kept once."""
        if (found := read_passages(passages)) is not None:
            self.passages = tuple(dict.fromkeys((*(self.passages or ()), *found)))

    def call(self, key: object) -> dict[str, Any]:
        """The tool call under the platform's key for it, to be filled in with the usual names as its parts arrive."""
        self.tells_tools = True
        return self.calls.setdefault(key, {})

    def add_call_piece(self, piece: Mapping[str, Any]) -> None:
        """An entry of OpenAI's `tool_calls`. In a stream, only the first piece of a call has its name."""
        function, index = piece.get("function") or {}, piece.get("index")
        begun = [key for key, call in self.calls.items() if call.get("index") == index]
        new_name = function.get("name") and (index is None or piece.get("id"))
        goes_on = begun and not (new_name and (index is None or piece["id"] != self.calls[begun[-1]].get("id")))
        call = self.call(begun[-1] if goes_on else len(self.calls))
        call |= {name: part for name, part in piece.items() if name != "function" and part not in (None, "")}
        whole = call.setdefault("function", {"name": "", "arguments": ""})
        whole["name"] = function.get("name") or whole["name"]
        arguments = function.get("arguments") or ""
        whole["arguments"] += arguments if isinstance(arguments, str) else as_text(arguments)

    def reply(self) -> Reply:
        said = storable("".join(self.pieces))
        text = without_thinking(said)
        if still_thinking(said) or (self.out_of_tokens and not text):  # its tokens all went on thinking
            raise CallError(Cause.CUT_OFF)
        tools = read_tools(list(self.calls.values())) if self.tells_tools else None
        evidence = Evidence(self.passages, tools, self.handed_over)
        return Reply(text, self.seconds, self.first_token_seconds, evidence=evidence)


Reader = Callable[[Event, Answer], None]


def receive(
    url: str, headers: Mapping[str, str], body: object, timeout: float, read: Reader, own_codes: Mapping[Cause, str]
) -> Answer:
    answer, deadline = Answer(), Deadline(timeout)
    stream = events(http.post(url, headers, json.dumps(body).encode(), deadline))
    try:
        while not answer.ended:
            if (event := next(stream, None)) is None:
                raise CallError(Cause.DROPPED, ENDED_EARLY)
            _take(event, answer, read)
        answer.seconds = answer.elapsed()
        for event in _after_the_end(stream, deadline):
            _take(event, answer, read)
    except CallError as error:
        if answer.usage or answer.pieces or error.cause is Cause.TIMEOUT:  # the bot was at work on it
            bill(answer.usage or UNCOUNTED)
        raise explained(error, body, own_codes) if isinstance(error, RefusalError) else error from None
    bill(answer.usage or Usage(1))
    return answer


def error_in(event: Event, otherwise: Cause = Cause.SERVER) -> CallError:
    return refusal(200, {}, event.data.encode(), otherwise)


def _take(event: Event, answer: Answer, read: Reader) -> None:
    if event.name == "error":
        raise error_in(event)
    try:
        read(event, answer)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise error_in(event, otherwise=Cause.MALFORMED) from None
    if event.name == PLAIN:
        answer.first_token_seconds = None
        if not answer.ended:
            raise error_in(event, otherwise=Cause.MALFORMED)


def _after_the_end(stream: Iterator[Event], deadline: Deadline) -> Iterator[Event]:
    """Token counts may follow, and only a response that was read out gives its connection back. Some never close."""
    deadline.shorten(SECONDS_AFTER_THE_END)
    with suppress(CallError):
        yield from islice(stream, EVENTS_AFTER_THE_END)


def read_chunk(event: Event, answer: Answer) -> str | None:
    """Returns the finish reason, where the chunk has one."""
    frame = event.json
    if frame.get("error"):
        raise error_in(event)
    if not frame.get("choices"):
        answer.ended |= event.data.strip() == "[DONE]"
        return None
    choice = frame["choices"][0]
    message = choice["message"] if event.name == PLAIN else choice.get("delta") or {}
    answer.add(text_of(message))
    for piece in message.get("tool_calls") or ():
        answer.add_call_piece(piece)
    answer.ended |= event.name == PLAIN
    reason: str | None = choice.get("finish_reason")
    if reason:
        check_finish(reason)
        answer.out_of_tokens = reason == "length"
    return reason
