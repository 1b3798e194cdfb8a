"""A websocket that lasts only as long as the right to it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from starlette.types import Message, Receive, Send

CHECK_SECONDS = 0.5
POLICY_VIOLATION = 1008


class GuardedSocket:
    def __init__(self, receive: Receive, send: Send, allowed: Callable[[], bool]) -> None:
        self._receive, self._send, self._allowed, self._ended = receive, send, allowed, False

    async def receive(self) -> Message:
        coming = asyncio.ensure_future(self._receive())
        try:
            while self._is_open():
                if coming.done():
                    return coming.result()
                await asyncio.wait([coming], timeout=CHECK_SECONDS)
        finally:
            coming.cancel()
        with suppress(OSError, RuntimeError):  # the browser has left already
            await self._send({"type": "websocket.close", "code": POLICY_VIOLATION})
        return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}

    async def send(self, message: Message) -> None:
        if self._is_open():
            await self._send(message)

    def _is_open(self) -> bool:
        self._ended = self._ended or not self._allowed()
        return not self._ended
