"""The thin side of a command that a server runs: it lends the server this terminal, within limits."""

import os
import re
import signal
import ssl
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import SplitResult, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, reconnect

from turnscore.core.cli import wire
from turnscore.core.cli.address import Address
from turnscore.core.cli.parsing import MayNameCode, ReadsFile, WritesFile, declared, parse
from turnscore.core.cli.terminal import Terminal
from turnscore.core.loopback import is_loopback
from turnscore.core.values.i18n import UserError


class Client:
    def __init__(self, socket: ClientConnection, arguments: Sequence[str], terminal: Terminal) -> None:
        self._socket, self._arguments, self._terminal = socket, arguments, terminal
        self._interrupted = self._lends_functions = False

    def run(self) -> int:
        try:
            with _on_ctrl_c(self._defer):
                self._send(list(self._arguments))
                while (call := self._receive())[0] != "exit":
                    self._send(self._answer(*call))
            return int(call[1])
        except ConnectionClosed:
            lost = UserError("The connection to the server was lost. A task that had started goes on there.")
            if self._lends_functions:
                lost = UserError("The connection to the server was lost, so the task has stopped. Resume it.")
            self._terminal.complain(lost, "--json" in self._arguments)
            return 1

    def _defer(self, *_: object) -> None:
        """Ctrl-C goes to the server with the next answer. A second one before that gives up on the server."""
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True

    def _answer(self, name: str, *arguments: Any) -> list[object]:
        try:
            self._check_interrupt()
            return ["done", self._perform(name, *arguments)]
        except UserError as error:
            return ["failed", str(error)]
        except _InterruptedError:
            return ["interrupted"]

    def _perform(self, name: str, *arguments: Any) -> object:
        terminal = self._terminal
        match name, *arguments:
            case "columns" | "commit" | "environment" | "note" | "refuse" | "alert", *_:
                return getattr(terminal, name)(*arguments)
            case "is_file", path:
                return terminal.is_file(self._named(ReadsFile, path))
            case "read", path, most_bytes:
                content = self._awaiting_input(terminal.read, self._named(ReadsFile, path), most_bytes)
                for piece in wire.pieces([content]):
                    self._send(piece)
            case "write", path:
                terminal.write(None if path is None else self._named(WritesFile, path), self._stream())
            case "describe_function", named:
                self._lends_functions = True
                return terminal.describe_function(self._named(MayNameCode, named))
            case "secret", prompt:
                return self._awaiting_input(terminal.secret, prompt)
            case "progress", title:
                terminal.progress(title, self._stream())
            case _:
                raise UserError("The server runs another release of turnscore. Install the same one here.")
        return None

    def _named(self, use: type[ReadsFile | WritesFile | MayNameCode], path: str) -> str:
        if path not in [named for _, named in declared(parse(self._arguments, 80), use)]:
            raise UserError("The server asked for {path}, which this command does not name for that use.", path=path)
        return path

    def _awaiting_input(self, method: Any, *arguments: object) -> Any:
        """Standard input may never come, so Ctrl-C acts at once."""
        with _on_ctrl_c(signal.default_int_handler):
            return method(*arguments)

    def _stream(self) -> Iterator[Any]:
        while True:
            self._check_interrupt()
            self._send(["next"])
            if (item := self._receive()) is None:
                return
            if item is False:
                raise _InterruptedError
            yield item

    def _check_interrupt(self) -> None:
        if self._interrupted:
            self._interrupted = False
            raise _InterruptedError

    def _send(self, message: object) -> None:
        self._socket.send(wire.encode(message))

    def _receive(self) -> Any:
        while isinstance(message := wire.decode(self._socket.recv()), list) and message[0] == "call":
            _, number, role, named, given = message
            self._terminal.start_function(role, named, given.encode()).add_done_callback(partial(self._return, number))
        return message

    def _return(self, number: int, call: Future[Any]) -> None:
        with suppress(ConnectionClosed):
            self._send(["returned", number, call.result()])


class _InterruptedError(KeyboardInterrupt):
    pass


@contextmanager
def _on_ctrl_c(handler: Callable[..., object]) -> Iterator[None]:
    """Only the main thread gets signals, and may say what becomes of them."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, handler))
        yield


PATIENCE = 20  # seconds
UNREACHED = (OSError, WebSocketException, ValueError, ImportError)  # a SOCKS proxy needs a package that may be absent


class _Connect(reconnect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # keys go to the address that the user gave, and no other


def run_nearby(address: Address, arguments: Sequence[str], terminal: Terminal) -> int | None:
    """None where the server that left this address is gone."""
    with ExitStack() as stack:
        try:
            socket = _open(stack, address, direct=True)
        except UNREACHED:
            return None
        return Client(socket, arguments, terminal).run()


def run_at(url: str, allow_http: bool, arguments: Sequence[str], terminal: Terminal) -> int:
    token, parts = os.environ.get("TURNSCORE_TOKEN", "").strip(), _split(url)
    url, nearby = origin_of(url), is_loopback(parts.hostname or "")
    if not re.fullmatch(r"[!-~]*", token):
        raise UserError("TURNSCORE_TOKEN holds a character that no token has. Copy it again.")
    if parts.scheme == "http" and not (allow_http or nearby):
        raise UserError(
            "Plain http would show your token and keys to the network. Use https, or add --allow-http if you trust it."
        )
    with ExitStack() as stack:
        try:
            socket = _open(stack, Address(url, token), direct=nearby)
        except UNREACHED as error:
            if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
                raise UserError("{url} refused the command. Put a valid token in TURNSCORE_TOKEN.", url=url) from None
            raise UserError("No turnscore server answers at {url}: {cause}", url=url, cause=error) from None
        return Client(socket, arguments, terminal).run()


def origin_of(url: str) -> str:
    """The address of any page of the dashboard will do for --server."""
    parts = _split(url)
    return f"{parts.scheme}://{parts.netloc}"


def _open(stack: ExitStack, address: Address, direct: bool) -> ClientConnection:
    url = f"ws{address.url[4:]}{wire.PATH}"
    connection = _Connect(
        url,
        additional_headers={"Authorization": f"Bearer {address.token}"} if address.token else None,
        ssl=_trust(address) if url.startswith("wss") else None,
        proxy=None if direct else True,
        open_timeout=PATIENCE,
        ping_interval=None,  # the server pings, and may itself be too busy to answer in time
        close_timeout=1,
        max_size=wire.LONGEST_MESSAGE,
    )
    socket = stack.enter_context(connection)
    match wire.decode(socket.recv(PATIENCE)):
        case ["hello", wire.VERSION, proof] if address.proof in ("", proof):
            return socket
    raise ValueError("it is not the same release of turnscore")


def _trust(address: Address) -> ssl.SSLContext:
    if address.proof:  # a certificate names the server's public address; on its own machine the proof vouches for it
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _split(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.username is None:
            return parts
    raise UserError("--server takes the dashboard's address, beginning with https:// or http://.")
