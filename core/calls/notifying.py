"""Sending a message to a chat, a mailbox or a webhook. Apprise, which knows most of them, is slow to import."""

import logging
import re
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from turnscore.core.values.failures import CAUSES, CallError, Cause
from turnscore.core.values.i18n import Message, UserError

SIGNATURE = "— turnscore"  # ends every message, so that a chat's keyword can be one that they all have
PAUSES = (1, 3)  # seconds, between a command's tries
NO_ADDRESS = Message("This is no address for alerts. Paste a webhook's address, or an Apprise URL such as mailto://….")
FEISHU_HOSTS = {"feishu": "open.feishu.cn", "lark": "open.larksuite.com"}
WEB = re.compile(r"https?://[^\s/?#]+([/?#]\S*)?", re.IGNORECASE)


class Destination(NamedTuple):
    service: str
    send: Callable[[str, str], object]  # takes the title and the body, and raises where they do not arrive


def destination_of(address: str) -> Destination:
    from apprise import Apprise

    from turnscore.core.calls.webhooks import PLAIN, robot_at

    logging.getLogger("apprise").propagate = False  # it logs the address that it cannot read
    address = _as_web_address(address.strip())
    url, _, secret = address.partition("#")
    robot = robot_at(url) if WEB.fullmatch(address) else None
    if not robot and (known := Apprise.instantiate(address)):
        name = PLAIN.name if address.startswith("json") else str(known.service_name)
        return Destination(name, partial(_through_apprise, address))
    if not WEB.fullmatch(address):
        raise UserError("{cause}", cause=NO_ADDRESS)
    service = robot or PLAIN
    return Destination(service.name, partial(service.send, url, secret))


def signed(address: str, secret: str) -> str:
    """The address with its signing secret, if it is given one."""
    address, secret = address.strip(), secret.strip()
    if secret and not (WEB.fullmatch(address) and destination_of(address).service in ("Feishu", "DingTalk")):
        raise UserError("A signing secret goes with the webhook address of a Feishu, Lark or DingTalk robot.")
    return f"{address.partition('#')[0]}#{secret}" if secret else address


def send(address: str, title: str, body: str) -> Message | None:
    """One try. Returns why it failed, if it did."""
    try:
        destination_of(address).send(title, f"{body}\n{SIGNATURE}".lstrip())
    except UserError:
        return NO_ADDRESS
    except CallError as error:
        cause = CAUSES[error.cause]
        return Message("{party}: {cause}", party=cause, cause=error.wording) if error.detail else cause
    return None


def send_patiently(address: str, title: str, body: str) -> Message | None:
    """For a command, which has no later chance to try again."""
    error = send(address, title, body)
    for seconds in PAUSES:
        if error and error is not NO_ADDRESS:
            time.sleep(seconds)
            error = send(address, title, body)
    return error


def _through_apprise(address: str, title: str, body: str) -> None:
    from apprise import Apprise, OverflowMode

    from turnscore.core.calls.webhooks import SECONDS

    services = Apprise(address)
    said: list[str] = []
    for service in services:
        service.overflow_mode = OverflowMode.SPLIT  # or a service with a size limit refuses a long message whole
    if not services.notify(
        body,
        title,
        body_format="text",
        timeout=SECONDS,
        log_level=logging.WARNING,
        log_callback=lambda entry, _: said.append(entry.message),
    ):
        raise CallError(Cause.REJECTED, said[0]) if said else CallError(Cause.TIMEOUT)


def _as_web_address(address: str) -> str:
    """For two kinds of Apprise URL that Apprise would send without their secrets."""
    from apprise.plugins.custom_json import NotifyJSON

    if found := re.fullmatch(r"(feishu|lark)://(?:(.+)@)?([\w-]+)/?", address):
        return f"https://{FEISHU_HOSTS[found[1]]}/open-apis/bot/v2/hook/{found[3]}#{unquote(found[2] or '')}"
    names = re.findall(r"[?&]([a-z_][^=&]*)", address, re.IGNORECASE)  # Apprise's own extras begin with + - or :
    if re.match("jsons?://", address) and set(names) - {*NotifyJSON.template_args}:
        return address.replace("json", "http", 1)
    return address
