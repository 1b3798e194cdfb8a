"""Posting a message to a webhook, at its address as it was pasted. A signing secret may follow that after a #."""

import hmac
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote, urlencode, urlsplit

from msgspec import DecodeError, json
from urllib3 import make_headers

from turnscore.core.calls.connections import Deadline
from turnscore.core.calls.http import post
from turnscore.core.values.failures import CallError, Cause

SECONDS = 15
WECOM_BYTES = 2048  # of one message's text


class Service(NamedTuple):
    name: str
    send: Callable[[str, str, str, str], None]  # takes the URL, the secret, the title and the body


def _plain(url: str, _: str, title: str, body: str) -> None:
    _post(url, {"version": "1.0", "title": title, "message": body, "attachments": [], "type": "info"})


def _feishu(url: str, secret: str, title: str, body: str) -> None:
    text, moment = f"{title}\n{body}".replace("<", "＜"), str(int(time.time()))  # or a name could be an <at> tag
    signed = {"timestamp": moment, "sign": _signature(f"{moment}\n{secret}", "")} if secret else {}
    _check(_post(url, {"msg_type": "text", "content": {"text": text}, **signed}), "code", "msg")


def _dingtalk(url: str, secret: str, title: str, body: str) -> None:
    if secret:
        moment = str(int(time.time() * 1000))
        url += "&" + urlencode({"timestamp": moment, "sign": _signature(secret, f"{moment}\n{secret}")})
    _check(_post(url, {"msgtype": "text", "text": {"content": f"{title}\n{body}"}}), "errcode", "errmsg")


def _wecom(url: str, _: str, title: str, body: str) -> None:
    for part in _parts(f"{title}\n{body}", WECOM_BYTES):
        _check(_post(url, {"msgtype": "text", "text": {"content": part}}), "errcode", "errmsg")


PLAIN = Service("Webhook", _plain)
# By path, since a company may host these services itself, or reach them through a gateway.
ROBOTS = {
    "/open-apis/bot/v2/hook/": Service("Feishu", _feishu),
    "/robot/send?": Service("DingTalk", _dingtalk),
    "/cgi-bin/webhook/send?": Service("WeCom", _wecom),
}


def robot_at(url: str) -> Service | None:
    return next((service for path, service in ROBOTS.items() if path in url), None)


def _post(url: str, message: object) -> bytes:
    login, _, host = urlsplit(url).netloc.rpartition("@")
    headers = make_headers(basic_auth=unquote(login), basic_auth_encoding="utf-8") if login else {}
    return b"".join(post(url.replace(f"{login}@{host}", host, 1), headers, json.encode(message), Deadline(SECONDS)))


def _check(answer: bytes, code_key: str, reason_key: str) -> None:
    """A robot answers 200 to a message that it refuses, so only its own code 0 counts as delivered."""
    try:
        said = json.decode(answer, type=dict[str, object])
    except DecodeError:
        said = {}
    if (code := said.get(code_key)) not in (0, "0"):
        raise CallError(Cause.REJECTED, f"{code_key} {code}: {str(said.get(reason_key, ''))[:200]}")


def _signature(key: str, text: str) -> str:
    return b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def _parts(text: str, most_bytes: int) -> Iterator[str]:
    """Cut between lines where it can be."""
    while len(text.encode()) > most_bytes:
        fitting = text.encode()[:most_bytes].decode(errors="ignore")
        part = fitting.rpartition("\n")[0] or fitting
        yield part
        text = text[len(part) :].removeprefix("\n")
    yield text
