"""Checking what people type to reach an endpoint."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from turnscore.core.values.base import storable
from turnscore.core.values.endpoints import Endpoint, Price
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.plans import MOST_CONCURRENCY

LONGEST_TIMEOUT, MOST_RETRIES = 3600, 20
LEAST_ROOM, MOST_ROOM = 500, 5_000_000
SET_BY_US = ("model", "messages", "stream")

PRESETS = {
    "OpenAI": Endpoint(url="https://api.openai.com/v1", model="gpt-6-luna"),
    "DeepSeek": Endpoint(url="https://api.deepseek.com/v1", model="deepseek-flash"),
    "Qwen": Endpoint(url="https://dashscope.aliyuncs.com/compatible-mode/v1", model="qwen-plus"),
    # Ollama drops what passes its small default context, and does not say so.
    "Ollama": Endpoint(
        url="http://localhost:11434/v1", model="qwen2.5:7b", timeout=600, context_chars=3_500, concurrency=2
    ),
    "vLLM": Endpoint(url="http://localhost:8000/v1"),
}


def tidy_endpoint(endpoint: Endpoint) -> Endpoint:
    if not 0 < endpoint.timeout <= LONGEST_TIMEOUT:
        raise UserError("The timeout must be above 0 and at most {most:,} seconds.", most=LONGEST_TIMEOUT)
    if not 0 <= endpoint.retries <= MOST_RETRIES:
        raise UserError("Retries must be from 0 to {most}.", most=MOST_RETRIES)
    if endpoint.concurrency is not None and not 1 <= endpoint.concurrency <= MOST_CONCURRENCY:
        raise UserError("Concurrency must be from 1 to {most}.", most=MOST_CONCURRENCY)
    if endpoint.price and not endpoint.price.is_valid:
        raise UserError("A price cannot be negative.")
    return replace(endpoint, url=_tidy_url(endpoint.url), model=storable(endpoint.model.strip()))


def tidy_judge(endpoint: Endpoint) -> Endpoint:
    if endpoint.context_chars is not None and not LEAST_ROOM <= endpoint.context_chars <= MOST_ROOM:
        raise UserError(
            "The characters in one call must be from {least} to {most:,}.", least=LEAST_ROOM, most=MOST_ROOM
        )
    return tidy_endpoint(endpoint)


def tidy_key(key: str) -> str:
    key = key.strip().removeprefix("Bearer ").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise UserError("The API key holds a space, a line break or a character that no key has. Copy it again.")
    return key


def read_object(text: str, field: Message) -> dict[str, Any]:
    if not isinstance(found := read_typed_json(text, field), dict):
        raise UserError("“{field}” must be a JSON object.", field=field)
    return found


def read_typed_json(text: str, field: Message) -> Any:
    typed = storable(text.strip()).encode() or b"{}"
    try:
        return msgspec.json.decode(typed)
    except (msgspec.DecodeError, RecursionError) as error:
        at = int(found[1]) if (found := re.search(r"byte (\d+)", str(error))) else len(typed)
        near = typed[max(0, at - 15) : at + 15].decode(errors="ignore")
        raise UserError(
            "“{field}” must be a JSON object, and has a mistake near “{near}”.", field=field, near=near
        ) from None


def read_parameters(text: str) -> dict[str, Any]:
    parameters = read_object(text, Message("Parameters (JSON)"))
    if taken := [name for name in SET_BY_US if name in parameters]:
        raise UserError("The parameters cannot set “{name}”.", name=taken[0])
    return parameters


def read_price(text: str) -> Price:
    """A price from the text IN,OUT or IN,OUT,CACHED."""
    with suppress(ValueError, TypeError):
        if (price := Price(*map(float, re.split("[,\uff0c]", text)))).is_valid:
            return price
    raise UserError(
        "A price is two numbers, for a million tokens in and out, such as 0.4,1.6. A third is for cached input."
    )


def write_parameters(parameters: dict[str, Any]) -> str:
    return json.dumps(parameters, ensure_ascii=False) if parameters else ""


def url_under(base: str, path: str) -> str:
    """People paste a host, a base URL or the whole address, so whatever start of `path` is there is not repeated."""
    address = urlsplit(base)
    typed, steps = address.path.rstrip("/"), path.split("/")
    starts = ("/".join(steps[:count]) for count in range(len(steps), 0, -1))
    return address._replace(path=typed.removesuffix(next(filter(typed.endswith, starts))) + path).geturl()


def _tidy_url(url: str) -> str:
    try:
        address = urlsplit(storable(url.strip()))
        valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s\x00-\x1f]", address.geturl()):
        raise UserError("The address must be a URL that starts with http:// or https://.")
    # The address is stored and shown as it is.
    if "@" in address.netloc or re.search(r"(^|&)[\w-]*(key|token|secret)=(?!\{\{)", address.query, re.I):
        raise UserError("The address holds a key or a password. Give it as the API key instead.")
    return address._replace(fragment="").geturl()
