"""What an error response means. Servers disagree on status codes, so their words count too."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import chain

from turnscore.core.calls.json_replies import letters
from turnscore.core.values.base import storable
from turnscore.core.values.failures import FATAL, CallError, Cause

Patterns = Mapping[Cause, str]
NONE: Patterns = {}

# Providers' error codes. The first pattern that matches decides, here and below.
CODES = {
    # DashScope reports its limit a minute as `insufficient_quota`, and only its link says otherwise.
    Cause.RATE_LIMITED: r"error-code#token-limit",
    Cause.QUOTA: r"insufficient_(\w+_)?quota|quota_exceeded|\"arrearage\"|billing_hard_limit|FreeTierOnly"
    r"|exceeded_current_quota|budget_exceeded",
    # The last is LiteLLM's, where it has no database in which to look up a key that is not its master key.
    Cause.KEY: r"invalid_api_key|api_key_invalid|no_db_connection",
    Cause.MODEL: r"model_not_found|DeploymentNotFound|model_decommissioned",
}
# What servers write in prose. It names a cause, but may be about one question alone, so it stops no task.
WORDING = {
    Cause.QUOTA: r"credit balance is too low|(requests|tokens) ?per ?day"
    r"|(reached|exceeded) (your|its) (\w+ ){0,3}usage limits",
    Cause.KEY: r"(invalid|incorrect)[_ ]api[_ ]?key|api[_ ]key (is )?(not valid|invalid|expired)",
    Cause.MODEL: r"(unknown|invalid|no such) model"
    r"|\bmodel\b(?: ?['\"`\\]*[\w./:@-]+['\"`\\]*)? (does not exist|not exist|not found|is not found)"
    r"|models/[\w.-]+ is not found|server is pinned to|模型不存在|无可用渠道|无权使用模型"
    r"|supported (API )?model names|模型已下线"
    r"|\bmodel\b(?: ?['\"`\\]*[\w./:@-]+['\"`\\]*)? (has been|was|is) (deprecated|decommissioned|retired|no longer)",
    Cause.TOO_LONG: r"context[_ ](length|window|size)|maximum (context|model length|number of tokens allowed)"
    r"|(prompt|input) is too long|input length|request too large|exceeded model token limit"
    r"|\"code\": ?\"?1261\b|prompt exceeds max length|prompt ?超长",
}
# From a model this is about the team's account. From a bot it may be about the customer's.
MONEY = {
    Cause.QUOTA: r"insufficient[_ ](\w+[_ ])?(quota|balance|credit|funds)|arrearage|余额不足|欠费|额度(不足|已用)"
    r"|(reached|exceeded) (your|its) (\w+ ){0,3}spend(ing)? (limit|cap)|overdue payment|budget (has been )?exceeded"
}
BY_STATUS = {401: Cause.KEY, 402: Cause.QUOTA, 403: Cause.FORBIDDEN, 404: Cause.ADDRESS, 405: Cause.ADDRESS}
BY_STATUS |= {407: Cause.ADDRESS, 408: Cause.TIMEOUT, 409: Cause.SERVER, 413: Cause.TOO_LONG, 429: Cause.RATE_LIMITED}
BY_STATUS |= dict.fromkeys((502, 503, 504), Cause.UNAVAILABLE)
WAIT_HEADERS = {"Retry-After-Ms": 0.001, "Retry-After": 1}  # and the seconds in each one's unit
RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')  # Gemini's, in the body


class RefusalError(CallError):
    """An error response. Its cause comes from the status, until `explained` refines it from the response's text."""

    status, text = 0, ""


def refusal(status: int, headers: Mapping[str, str], body: bytes, otherwise: Cause = Cause.SERVER) -> RefusalError:
    text = body[:20_000].decode(errors="replace")
    message, cause = _message(text), BY_STATUS.get(status, Cause.REJECTED if 400 <= status < 500 else otherwise)
    error = RefusalError(cause, f"HTTP {status}: {message}", _retry_after(headers, text))
    error.status, error.text = status, f"{message} {text}"
    return error


def explained(
    error: RefusalError, request: object, own_codes: Patterns = NONE, own_wording: Patterns = NONE
) -> CallError:
    """Errors quote questions, and customers write "insufficient balance" too: words that were sent do not count."""
    sent = letters(json.dumps(request, ensure_ascii=False))

    def named_by(*tables: Patterns) -> Cause | None:
        for cause, pattern in chain.from_iterable(table.items() for table in tables):
            if any(letters(found[0]) not in sent for found in re.finditer(pattern, error.text, re.IGNORECASE)):
                return cause
        return None

    if cause := named_by(own_codes, CODES):
        error.cause, error.by_wording = cause, False
    elif cause := named_by(own_wording, WORDING):
        status_stops = BY_STATUS.get(error.status) in (Cause.KEY, Cause.QUOTA)
        error.cause, error.by_wording = cause, cause in FATAL and not status_stops
    return error


def _message(text: str) -> str:
    with suppress(ValueError, LookupError, AttributeError, RecursionError):
        body = json.loads(text)
        body = body[0] if isinstance(body, list) else body  # as Gemini wraps it
        error = body.get("error") or body.get("last_error") or body
        said = [error] if isinstance(error, str) else map(error.get, ("message", "msg", "detail"))
        text = str(next(filter(None, said), text))
    return storable(" ".join(text.split()))


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    for name, unit in WAIT_HEADERS.items():
        with suppress(ValueError):
            return float(headers.get(name, "")) * unit
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time.time()
    return float(delay[1]) if (delay := RETRY_DELAY.search(text)) else None
