"""A response as events. A server that is asked to stream may still answer with plain JSON, above all to refuse."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import httpx2

PLAIN, CLOSE = "plain response", "close"
_REQUEST = httpx2.Request("POST", "/")  # the parser wants one to name in its errors


class Event:
    def __init__(self, name: str, data: str) -> None:
        self.name, self.data = name, data

    @cached_property
    def json(self) -> Any:
        """Keep-alives and `[DONE]` are not JSON, and read as an empty object."""
        return {} if self.data.strip() in ("", "[DONE]") else json.loads(self.data)


def events(chunks: Iterator[bytes]) -> Iterator[Event]:
    """Server-sent events and then `CLOSE`, or else the whole body as one `PLAIN` event."""
    head = b""
    for chunk in chunks:
        if len(head := (head + chunk).lstrip()) > 3:
            break
    head = head.removeprefix(b"\xef\xbb\xbf")
    if not head.startswith((b"data", b"even", b"id:", b"retr", b":")):
        yield Event(PLAIN, b"".join([head, *chunks]).decode(errors="replace"))
        return
    # The added line break completes a last event that lacks its blank line, but not one that was cut short.
    stream = chain([head], chunks, [b"\n"])
    response = httpx2.Response(200, headers={"Content-Type": "text/event-stream"}, content=stream, request=_REQUEST)
    for event in httpx2.EventSource(response, max_event_size=None):  # the HTTP layer caps the size
        yield Event(event.event, event.data)
    yield Event(CLOSE, "")
