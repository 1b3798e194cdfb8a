"""Servers that misbehave below the level of a response."""

import gzip
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from ipaddress import ip_address
from itertools import repeat
from socketserver import ThreadingTCPServer
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support import until
from turnscore.core.calls import connections, http, pools
from turnscore.core.values.failures import CallError, Cause

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
def listen():
    """`listen(talk)` gives the host and port at which `talk(socket)` takes each connection."""
    with ExitStack() as stack:

        def start(talk):
            def handle(connection, *_):
                with suppress(OSError):
                    talk(connection)

            server = stack.enter_context(ThreadingTCPServer(("127.0.0.1", 0), handle))
            server.daemon_threads = True
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"127.0.0.1:{server.server_address[1]}"

        yield start


@pytest.fixture
def tls(tmp_path):
    """A server's context, whose certificate is in server.pem."""
    key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=test")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2120, 1, 1))
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1")), x509.DNSName("bot.invalid")])
    certificate = draft.add_extension(names, critical=False).sign(key, None).public_bytes(serialization.Encoding.PEM)
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "server.pem").write_bytes(certificate + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    connections._openssl_context.cache_clear()
    yield context
    connections._openssl_context.cache_clear()


def outcome(url, seconds=20, body=b"{}"):
    try:
        return b"".join(http.post(url, {}, body, connections.Deadline(seconds)))
    except CallError as error:
        return error.cause


def answer(connection):
    connection.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 4\r\n\r\nfine")
    while connection.recv(1000):
        pass


@pytest.mark.parametrize(
    ("start", "drip"),
    [
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x"),
        (b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
        (CHUNKED + b"1;", b"x"),
        (CHUNKED + b"0\r\n", b"Trailer: x\r\n"),
        (b"HTTP/1.1 500 Oops\r\n\r\n", b"x"),
    ],
)
def test_no_trickle_outlasts_the_timeout(listen, start, drip):
    def trickle(connection):
        connection.sendall(start)
        for piece in repeat(drip, 90):
            threading.Event().wait(0.03)
            connection.sendall(piece)

    assert outcome(f"http://{listen(trickle)}", 0.1) is Cause.TIMEOUT


def test_a_stalled_body_is_waited_for_only_as_long_as_is_left(listen):
    def stall(connection):
        connection.sendall(CHUNKED + b"1\r\nx\r\n")
        while connection.recv(1000):
            pass

    deadline = connections.Deadline(3600)
    chunks = http.post(f"http://{listen(stall)}", {}, b"{}", deadline)
    assert next(chunks) == b"x"
    deadline.shorten(0.05)
    with pytest.raises(CallError, match="timeout"):
        next(chunks)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("coding", [b"identity", b"gzip"])
def test_any_framing_is_decoded_and_keeps_its_connection(listen, chunked, coding):
    body, opened = gzip.compress(b"fine") if coding == b"gzip" else b"fine", []
    framing = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" if chunked else b"Content-Length: %d\r\n\r\n%s"

    def talk(connection):
        opened.append(connection)
        while request := connection.recv(1000):
            if request.endswith(b"}"):
                connection.sendall(
                    b"HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\n" % coding + framing % (len(body), body)
                )

    url = f"http://{listen(talk)}"
    assert ([outcome(url), outcome(url)], len(opened)) == ([b"fine"] * 2, 1)


def test_a_server_that_takes_no_request_times_out():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        assert outcome(f"http://127.0.0.1:{deaf.getsockname()[1]}", 0.1, bytes(30_000_000)) is Cause.TIMEOUT


@pytest.mark.parametrize("system", ["linux", "another"])
def test_handshakes_do_not_wait_for_each_other(listen, tls, tmp_path, monkeypatch, system):
    monkeypatch.setattr(connections, "sys", SimpleNamespace(platform=system))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
    both_greeted = threading.Barrier(2, timeout=10)

    def talk(connection):
        connection.recv(1, socket.MSG_PEEK)
        both_greeted.wait()
        with tls.wrap_socket(connection, server_side=True) as secure:
            answer(secure)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(outcome, [f"https://{listen(talk)}"] * 2)) == [b"fine"] * 2


def test_tls_goes_through_a_proxy_that_was_named_without_a_scheme(listen, tls, tmp_path, monkeypatch):
    def tunnel(connection):
        assert connection.recv(1000).startswith(b"CONNECT bot.invalid:443")
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with tls.wrap_socket(connection, server_side=True) as secure:
            answer(secure)

    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
    monkeypatch.setenv("https_proxy", listen(tunnel))
    assert outcome("https://bot.invalid/v1") == b"fine"


def test_an_address_that_cannot_work_is_not_taken_for_a_dropped_connection(listen, tls):
    untrusted = listen(lambda connection: tls.wrap_socket(connection, server_side=True))
    for url in (f"https://{untrusted}", f"https://{listen(answer)}", "http://127.0.0.1:99999"):
        assert outcome(url) is Cause.ADDRESS


def test_a_socks_proxy_is_used_and_looks_up_the_host(listen, monkeypatch):
    def proxy(connection):
        connection.recv(100)
        connection.sendall(b"\5\0")
        assert b"socks.invalid" in connection.recv(100)
        connection.sendall(b"\5\0\0\1" + bytes(6))
        answer(connection)

    monkeypatch.setenv("http_proxy", "")
    monkeypatch.setenv("all_proxy", f"socks5://{listen(proxy)}")
    assert outcome("http://socks.invalid/v1") == b"fine"
    monkeypatch.setenv("all_proxy", f"socks5://me:secret@{(broken := listen(answer))}")
    with pytest.raises(CallError) as failed:
        http.get("http://other.invalid/v1", {}, 20)
    assert (failed.value.cause, "secret" in failed.value.detail) == (Cause.UNREACHABLE, False)
    assert f"through the proxy {broken}" in failed.value.detail


@pytest.mark.parametrize("after", ["a while", "the next server is called"])
def test_idle_connections_are_closed(listen, monkeypatch, after):
    monkeypatch.setattr(pools, "IDLE_SECONDS", 0.05 if after == "a while" else 3600)
    all_came, closed = threading.Barrier(8, timeout=20), []

    def keep_alive(connection):
        all_came.wait()
        while request := connection.recv(1000):
            if request.endswith(b"}"):
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nfine")
        closed.append(connection)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(outcome, [f"http://{listen(keep_alive)}"] * 8)) == [b"fine"] * 8
    if after != "a while":
        outcome(f"http://{listen(answer)}")
    until(lambda: len(closed) == 8)
