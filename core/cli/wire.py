"""What a command's client and its server say to each other, over one websocket.

The server opens with ["hello", VERSION, proof], and the client answers with the arguments. The server then calls
the methods of the client's `Terminal`, as [name, *arguments], and ends with ["exit", code]. During a call the client
asks for a stream's items one by one with ["next"] (null ends it, and false breaks it off), and sends a file as binary
pieces. It ends a call with ["done", result], ["failed", message] or ["interrupted"].

At any time the server may also send ["call", number, role, function, input], for a function that the command named.
The client answers ["returned", number, answer] whenever that ends.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

PATH = "/api/command"
VERSION = 4
PIECE = 2**20
LONGEST_MESSAGE = 64 * PIECE  # a function is given a whole conversation at once


def encode(message: object) -> str | bytes:
    return message if isinstance(message, bytes) else json.dumps(message, default=_plain)


def _plain(value: object) -> object:
    from msgspec import to_builtins  # which a client needs only for functions

    return to_builtins(value)


def decode(frame: str | bytes) -> Any:
    return frame if isinstance(frame, bytes) else json.loads(frame)


def pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Of one size, since each costs a round trip."""
    held = bytearray()
    for chunk in chunks:
        held += chunk
        while len(held) >= PIECE:
            yield bytes(held[:PIECE])
            del held[:PIECE]
    if held:
        yield bytes(held)
