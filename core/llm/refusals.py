"""What an error response means. Servers disagree on status codes, so their words count too."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from core.failures import CallError, Cause
from core.values import storable

QUOTA = re.compile(
    r"insufficient[_ ](\w+[_ ])?(quota|balance|credit|funds)|quota_exceeded|arrearage|billing_hard_limit"
    r"|credit balance is too low|余额不足|欠费|额度(不足|已用)",
    re.IGNORECASE,
)
KEY = re.compile(r"(invalid|incorrect)[_ ]api[_ ]?key|api[_ ]key (is )?(not valid|invalid)", re.IGNORECASE)
MODEL = re.compile(
    r"model_not_found|\bmodel\b(?: ?['\"`\\]*[\w./:@-]+['\"`\\]*)? (does not exist|not exist|not found|is not found)"
    r"|(unknown|invalid|no such) model|模型不存在",
    re.IGNORECASE,
)
TOO_LONG = re.compile(
    r"context[_ ](length|window|size)|maximum context|(prompt|input) is too long|input length|request too large",
    re.IGNORECASE,
)
BY_STATUS = {401: Cause.KEY, 402: Cause.QUOTA, 403: Cause.KEY, 404: Cause.ADDRESS, 405: Cause.ADDRESS}
BY_STATUS |= {407: Cause.ADDRESS, 408: Cause.TIMEOUT, 409: Cause.SERVER, 413: Cause.TOO_LONG, 429: Cause.RATE_LIMITED}


class RefusalError(CallError):
    """Keeps the whole response, in which a platform may know its own error codes."""

    text = ""


def refusal(status: int, headers: Mapping[str, str], body: bytes, otherwise: Cause = Cause.SERVER) -> CallError:
    if 300 <= status < 400:
        return CallError(Cause.ADDRESS, f"HTTP {status} → {headers.get('Location', '')}")
    text = body[:20_000].decode(errors="replace")
    words = _words(text)
    text = f"{words} {text}"
    error = RefusalError(_cause(status, text) or otherwise, f"HTTP {status}: {words}", _retry_after(headers))
    error.text = text
    return error


def _cause(status: int, text: str) -> Cause | None:
    for pattern, cause in ((QUOTA, Cause.QUOTA), (KEY, Cause.KEY), (MODEL, Cause.MODEL), (TOO_LONG, Cause.TOO_LONG)):
        if pattern.search(text):
            return cause
    return BY_STATUS.get(status, Cause.REJECTED if 400 <= status < 500 else None)


def _words(text: str) -> str:
    with suppress(ValueError, AttributeError, RecursionError):
        body = json.loads(text)
        error = body.get("error") or body.get("last_error") or body
        said = [error] if isinstance(error, str) else map(error.get, ("message", "msg", "detail"))
        text = str(next(filter(None, said), text))
    return storable(" ".join(text.split()))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None
