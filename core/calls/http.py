"""The one HTTP layer: pooled connections, a deadline for the whole response, and a cap on its size."""

import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import urllib3
from urllib3 import exceptions

from turnscore.core.calls.connections import Deadline, next_deadline
from turnscore.core.calls.pools import connections_to, proxy_for
from turnscore.core.calls.refusals import refusal
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message

MAX_RESPONSE_BYTES, CHUNK_BYTES = 8_000_000, 65_536
CONNECT_SECONDS = 15
NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")  # as OpenSSL reads a plain HTTP answer
AZURE = re.compile(r"://[^/]*\.(azure\.(com|us|cn)|azure-api\.net)\b|/openai/deployments/|[?&]api-version=", re.I)

_recorded: ContextVar[list[bytearray] | None] = ContextVar("recorded", default=None)


def authorised(key: str, scheme: str = "Bearer") -> dict[str, str]:
    return {"Authorization": f"{scheme} {key}"} if key else {}


def model_headers(url: str, key: str) -> dict[str, str]:
    """Azure takes a key as `api-key`, and only a login's token (a JWT) as the bearer."""
    is_azure_key = key and AZURE.search(url) and not key.startswith("eyJ")
    return authorised(key) | ({"api-key": key} if is_azure_key else {})


@contextmanager
def recording() -> Iterator[list[bytearray]]:
    """The bodies of the responses that this thread gets meanwhile."""
    bodies: list[bytearray] = []
    before = _recorded.set(bodies)
    try:
        yield bodies
    finally:
        _recorded.reset(before)


def get(url: str, headers: Mapping[str, str], seconds: float) -> bytes:
    return b"".join(post(url, headers, None, Deadline(seconds)))


def post(url: str, headers: Mapping[str, str], body: bytes | None, deadline: Deadline) -> Iterator[bytes]:
    """A successful response's bytes as they arrive. With no body, the request is a GET."""
    with exchange(url, headers, body, deadline) as (status, response_headers, chunks):
        if status >= 400:
            raise refusal(status, response_headers, b"".join(chunks))
        yield from chunks


@contextmanager
def exchange(
    url: str, headers: Mapping[str, str], body: bytes | None, deadline: Deadline
) -> Iterator[tuple[int, urllib3.HTTPHeaderDict, Iterator[bytes]]]:
    """The status, headers and body. Redirects are refused, so a key goes to `url` and nowhere else."""
    next_deadline.set(deadline)
    try:
        with connections_to(url) as connections:
            response = connections.urlopen(
                "GET" if body is None else "POST",
                url,
                body=body,
                headers={"Content-Type": "application/json", "User-Agent": "turnscore", **headers},
                timeout=min(deadline.seconds, CONNECT_SECONDS),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            try:
                if 300 <= response.status < 400:
                    raise CallError(Cause.ADDRESS, f"HTTP {response.status} → {response.headers.get('Location', '')}")
                yield response.status, response.headers, _chunks(response)
            finally:
                response.close()  # a fully read response has already given its connection back
                response.release_conn()
    except exceptions.HTTPError as error:
        raise _network_error(error, url) from None


def _chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    # `stream` is the quicker, but on a body that is not chunked it would wait for a full chunk.
    size, arrived = 0, iter(lambda: response.read1(CHUNK_BYTES), b"")
    if (bodies := _recorded.get()) is not None:
        bodies.append(bytearray())
    for chunk in response.stream(CHUNK_BYTES, decode_content=True) if response.chunked else arrived:
        size += len(chunk)
        if size > MAX_RESPONSE_BYTES:
            raise CallError(Cause.TOO_LARGE, f"> {MAX_RESPONSE_BYTES // 10**6} MB")
        if bodies:
            bodies[-1] += chunk
        yield chunk


def _network_error(error: exceptions.HTTPError, url: str) -> CallError:
    # urllib3 blames the proxy for a drop after the request was sent too, and then the turn may have been taken.
    if isinstance(error, exceptions.ProxyError) and isinstance(error.original_error, ConnectionResetError):
        return CallError(Cause.DROPPED, str(error))
    if isinstance(error, exceptions.ConnectTimeoutError | exceptions.ProxyError):
        reason, proxy = str(error.__cause__ or error), proxy_for(url).rpartition("@")[2]
        named = Message("through the proxy {proxy}: {reason}", proxy=proxy, reason=reason)
        return CallError(Cause.UNREACHABLE, named if proxy else reason)
    wrapped = error.args[-1]  # urllib3 puts the underlying error last
    if isinstance(error, exceptions.ReadTimeoutError) or isinstance(wrapped, TimeoutError):
        return CallError(Cause.TIMEOUT)
    if isinstance(error, exceptions.LocationValueError) or _cannot_be_secured(wrapped):
        return CallError(Cause.ADDRESS, str(error))
    return CallError(Cause.DROPPED, str(error))


def _cannot_be_secured(error: object) -> bool:
    """The certificate is not trusted, or the server speaks no TLS."""
    return isinstance(error, ssl.SSLCertVerificationError) or getattr(error, "reason", None) in NOT_TLS
