"""Running a client's command here, with a terminal that is on the client's machine. See `core.cli.wire`."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

from anyio import CapacityLimiter, EndOfStream, create_memory_object_stream, create_task_group, from_thread, to_thread
from anyio.lowlevel import current_token
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from msgspec import convert

from turnscore.core.access.local import local_token
from turnscore.core.cli import address, wire
from turnscore.core.cli.main import LOCAL_ONLY, execute
from turnscore.core.cli.terminal import INTERRUPTED, Terminal
from turnscore.core.functions.answers import Answer, Role
from turnscore.core.functions.naming import Function
from turnscore.core.log import log
from turnscore.core.values.i18n import UserError

router = APIRouter()
THREADS = CapacityLimiter(64)  # of their own, so that long commands hold up no request


@router.websocket(wire.PATH.removeprefix("/api"))
async def command(socket: WebSocket) -> None:
    await socket.accept()
    terminal = RemoteTerminal(socket)
    async with create_task_group() as group:
        group.start_soon(terminal.listen)
        with suppress(WebSocketDisconnect):  # a task goes on without its client, unless it needs the client's functions
            await to_thread.run_sync(_serve, socket, terminal, limiter=THREADS)
            await socket.close()
        group.cancel_scope.cancel()


def _serve(socket: WebSocket, terminal: "RemoteTerminal") -> None:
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
        self._socket, self._loop = socket, current_token()
        self._heard, self._messages = create_memory_object_stream[Any]()
        self._calls, self._numbers = dict[int, Future[Answer]](), count()
        self._is_gone = False

    async def listen(self) -> None:
        """Hands what a function returned to the job that waits for it, and all else to the command."""
        try:
            with self._heard, suppress(ValueError, LookupError, TypeError):  # whatever says that is no client of ours
                while (event := await self._socket.receive())["type"] != "websocket.disconnect":
                    match message := wire.decode(event.get("bytes") or event["text"]):
                        case ["returned", number, answer]:
                            self._calls[number].set_result(convert(answer, Answer))
                            del self._calls[number]
                        case _:
                            await self._heard.send(message)
        finally:
            self._is_gone = True
            for call in self._calls.copy().values():
                call.cancel()

    def describe_function(self, named: str) -> Function:
        return convert(self._call("describe_function", named), Function)

    def start_function(self, role: Role, named: str, given: bytes) -> Future[Answer]:
        number = next(self._numbers)
        call = self._calls[number] = Future[Answer]()
        with suppress(WebSocketDisconnect):
            self.send(["call", number, role, named, given.decode()])
            if not self._is_gone:
                return call
        call.cancel()
        return call

    def commit(self) -> tuple[str, bool]:
        return convert(self._call("commit"), tuple[str, bool])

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

    def refuse(self, english: str, said: str, as_json: bool) -> None:
        self._call("refuse", english, said, as_json)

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
            from_thread.run(self._socket.send, {"type": "websocket.send", kind: frame}, token=self._loop)
        except RuntimeError:  # it was closed meanwhile
            raise WebSocketDisconnect from None

    def receive(self) -> Any:
        try:
            return from_thread.run(self._messages.receive)
        except EndOfStream:
            raise WebSocketDisconnect from None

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
