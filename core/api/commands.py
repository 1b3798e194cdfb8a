"""Running a client's command here, with a terminal that is on the client's machine. See `core.cli.wire`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from anyio import CapacityLimiter, from_thread, to_thread
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from msgspec import convert

from turnscore.core.access.local import local_token
from turnscore.core.cli import address, wire
from turnscore.core.cli.main import LOCAL_ONLY, execute
from turnscore.core.cli.terminal import INTERRUPTED, Terminal
from turnscore.core.log import log
from turnscore.core.values.i18n import UserError

router = APIRouter()
THREADS = CapacityLimiter(64)  # of their own, so that long commands hold up no request


@router.websocket(wire.PATH.removeprefix("/api"))
async def command(socket: WebSocket) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):  # a task goes on without its client
        await to_thread.run_sync(_serve, socket, limiter=THREADS)
        await socket.close()


def _serve(socket: WebSocket) -> None:
    terminal = RemoteTerminal(socket)
    nearby = socket.headers.get("authorization") == f"Bearer {local_token()}"
    terminal.send(["hello", wire.VERSION, address.PROOF if nearby else ""])
    try:
        arguments = convert(terminal.receive(), list[str])
        code = 2 if arguments[0] in LOCAL_ONLY else execute(arguments, terminal, socket.app.state.open_store())
    except KeyboardInterrupt:
        code = INTERRUPTED
    except WebSocketDisconnect:
        raise
    except Exception:
        log.exception("A command ended with an error")
        terminal.send(["note", "turnscore: an internal error occurred. The server's log has the details."])
        terminal.receive()
        code = 1
    terminal.send(["exit", code])


class RemoteTerminal(Terminal):
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket

    def columns(self) -> int:
        return int(self._call("columns"))

    def environment(self) -> dict[str, str]:
        return convert(self._call("environment"), dict[str, str])

    def is_file(self, path: str) -> bool:
        return bool(self._call("is_file", path))

    def read(self, path: str, most_bytes: int) -> bytes:
        self.send(["read", path, most_bytes])
        content = bytearray()
        while isinstance(answer := self.receive(), bytes):
            content += answer[: most_bytes - len(content)]
        _result(answer)
        return bytes(content)

    def write(self, path: str | None, chunks: Iterable[bytes]) -> None:
        self._call("write", path, stream=wire.pieces(chunks))

    def note(self, text: str) -> None:
        self._call("note", text)

    def alert(self, title: str, body: str) -> None:
        self._call("alert", title, body)

    def secret(self, prompt: str) -> str:
        return str(self._call("secret", prompt))

    def progress(self, title: str, steps: Iterable[Sequence[int]]) -> None:
        self._call("progress", title, stream=steps)

    def send(self, message: object) -> None:
        frame = wire.encode(message)
        kind = "bytes" if isinstance(frame, bytes) else "text"
        try:
            from_thread.run(self._socket.send, {"type": "websocket.send", kind: frame})
        except RuntimeError:  # it was closed meanwhile
            raise WebSocketDisconnect from None

    def receive(self) -> Any:
        event = from_thread.run(self._socket.receive)
        if event["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        return wire.decode(event.get("bytes") or event["text"])

    def _call(self, *call: object, stream: Iterable[object] = ()) -> Any:
        self.send(call)
        items = iter(stream)
        while (answer := self.receive()) == ["next"]:
            try:
                item = next(items, None)
            except Exception:
                self.send(False)  # the client has to leave the stream before it can hear why
                self.receive()
                raise
            self.send(item)
        return _result(answer)


def _result(answer: list[Any]) -> Any:
    if answer[0] == "interrupted":
        raise KeyboardInterrupt
    if answer[0] == "failed":
        raise UserError("{cause}", cause=answer[1])
    return answer[1]
