"""One chat completion of a model, through the `openai` SDK, over our own HTTP layer."""

import json
import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import httpx2
import openai

from turnscore.core.calls import http
from turnscore.core.calls.completions import check_finish, still_thinking, text_of, without_thinking
from turnscore.core.calls.connections import Deadline
from turnscore.core.calls.metering import UNCOUNTED, bill, read_usage
from turnscore.core.calls.refusals import MONEY, WAIT_HEADERS, RefusalError, explained, refusal
from turnscore.core.calls.settings import url_under
from turnscore.core.values.base import Value, storable
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.sessions import Usage


class Completion(Value, frozen=True):
    text: str
    cut_off: bool
    usage: Usage


def complete(target: Target, messages: Sequence[Mapping[str, str]], parameters: Mapping[str, Any]) -> Completion:
    """A single attempt. The SDK's typed wrappers cost more CPU than the rest of a run, so this posts plain JSON."""
    body = {**parameters, "model": target.endpoint.model, "messages": messages}
    try:
        return _completion(_post(target, json.dumps(body).encode()))
    except RefusalError as error:
        raise explained(error, body, own_wording=MONEY) from None
    except CallError as error:
        if error.cause is Cause.TIMEOUT:  # the model was at work on it
            bill(UNCOUNTED)
        raise


def _post(target: Target, content: bytes) -> bytes:
    url = url_under(target.endpoint.url, "/chat/completions")
    try:
        with _creating:
            client, options = _client(url, target.key, target.endpoint.timeout)
        return client.post(url, cast_to=httpx2.Response, content=content, options=options).content
    except openai.APIStatusError as error:
        raise refusal(error.status_code, error.response.headers, error.response.content) from None
    except httpx2.InvalidURL as error:
        raise CallError(Cause.ADDRESS, str(error)) from None


def _completion(content: bytes) -> Completion:
    try:
        body = json.loads(content)
        usage = read_usage(body.get("usage"))
        if body.get("usage") or body.get("choices"):
            bill(usage)
        if body.get("error"):
            raise refusal(200, {}, content)
        choice = body["choices"][0]
        text, reason = text_of(choice["message"]), choice.get("finish_reason")
        check_finish(reason)
        return Completion(storable(without_thinking(text)), reason == "length" or still_thinking(text), usage)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise CallError(Cause.MALFORMED, storable(content[:2000].decode(errors="replace"))) from None


class _Transport(httpx2.BaseTransport):
    """Carries the SDK's requests over `core.calls.http`, so that its deadline and size cap hold."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        deadline = Deadline(request.extensions["timeout"]["read"])
        sent = {name.title(): value for name, value in request.headers.items()}
        with http.exchange(str(request.url), sent, request.read(), deadline) as (status, headers, chunks):
            # No other header is passed on: the body is already decompressed, and cookies must not be kept.
            waits = [(name.encode(), value.encode()) for name in WAIT_HEADERS for value in headers.getlist(name)]
            return httpx2.Response(status, headers=waits, content=b"".join(chunks))


_creating = threading.Lock()  # so that a task's first calls do not each make a client


@lru_cache(maxsize=64)
def _client(url: str, key: str, timeout: float) -> tuple[openai.OpenAI, openai.RequestOptions]:
    """A client, and the options with which it sends the endpoint's own key and no default header.

    The SDK's default headers include the OPENAI_* environment, which is not meant for this endpoint.
    """
    http_client = httpx2.Client(transport=_Transport(), trust_env=False)
    http_client.headers.clear()
    # The SDK insists on a key, and local servers have none, so the options below set or omit the header.
    client = openai.OpenAI(base_url=url, api_key="unused", timeout=timeout, max_retries=0, http_client=http_client)
    omitted = [*client.default_headers, "Authorization", "X-Stainless-Retry-Count", "X-Stainless-Read-Timeout"]
    return client, {"headers": {**{name.lower(): openai.omit for name in omitted}, **http.model_headers(url, key)}}
