"""One call to a bot, read event by event into its answer. Whatever is not a whole answer raises `CallError`."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from core.failures import CallError, Cause
from core.llm import http
from core.llm.refusals import RefusalError, explained, refusal
from core.llm.sse import PLAIN, Event, events
from core.llm.thinking import still_thinking, without_thinking
from core.values import Reply, Usage, storable

EVENTS_AFTER_THE_END = 8


class Answer:
    """A platform fills it in, and sets `ended` on the event that says the answer is whole."""

    def __init__(self) -> None:
        self.ended, self.pieces = False, list[str]()
        self.first_token_seconds: float | None = None
        self._usage, self._asked_at = Usage(1), time.perf_counter()

    def add(self, text: object) -> None:
        if not isinstance(text, str | None):
            raise TypeError(text)
        if text:
            self.pieces.append(text)
            if self.first_token_seconds is None:
                self.first_token_seconds = round(time.perf_counter() - self._asked_at, 4)

    def replace(self, text: object) -> None:
        self.pieces.clear()
        self.add(text)

    def count(
        self, usage: Mapping[str, int] | None, into: str = "prompt_tokens", out: str = "completion_tokens"
    ) -> None:
        if usage:
            self._usage = Usage(1, int(usage.get(into) or 0), int(usage.get(out) or 0))

    def reply(self) -> Reply:
        text = storable("".join(self.pieces))
        if still_thinking(text):
            raise CallError(Cause.CUT_OFF)
        return Reply(without_thinking(text), self.first_token_seconds, self._usage)


Reader = Callable[[Event, Answer], None]


def receive(
    url: str, headers: Mapping[str, str], body: object, timeout: float, read: Reader, own_codes: Mapping[Cause, str]
) -> Reply:
    try:
        return _reply(events(http.post(url, headers, json.dumps(body).encode(), timeout)), read)
    except RefusalError as error:
        raise explained(error, body, own_codes) from None


def _reply(stream: Iterator[Event], read: Reader) -> Reply:
    answer = Answer()
    for event in _to_the_end(stream, answer):
        try:
            if event.name == "error":
                raise error_in(event)
            read(event, answer)
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
            raise error_in(event, otherwise=Cause.MALFORMED) from None
        if event.name == PLAIN:
            answer.first_token_seconds = None
            if not answer.ended:
                raise error_in(event, otherwise=Cause.MALFORMED)
    return answer.reply()


def error_in(event: Event, otherwise: Cause = Cause.SERVER) -> CallError:
    return refusal(200, {}, event.data.encode(), otherwise)


def authorised(key: str, scheme: str = "Bearer") -> dict[str, str]:
    return {"Authorization": f"{scheme} {key}"} if key else {}


def _to_the_end(stream: Iterator[Event], answer: Answer) -> Iterator[Event]:
    for event in stream:
        yield event
        if answer.ended:
            # Token counts may follow, and only a response that was read out gives its connection back.
            with suppress(CallError):
                yield from islice(stream, EVENTS_AFTER_THE_END)
            return
    raise CallError(Cause.DROPPED, "the stream ended before its last event")
