"""Sending a message to a chat, a mailbox or a webhook, through Apprise, which is slow to import."""

import logging
import re

from turnscore.core.values.i18n import UserError

# The addresses that services hand out and Apprise does not know as they are. The first that matches decides.
SPELLINGS = {
    r"https://open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)/?": r"feishu://\1",
    r"https://oapi\.dingtalk\.com/robot/send\?access_token=(\w+)": r"dingtalk://\1",
    r"http(s?://.+)": r"json\1",
}


def understood(address: str) -> tuple[str, str]:
    """The address as Apprise takes it, and the name of its service."""
    from apprise import Apprise

    logging.getLogger("apprise").propagate = False  # it logs the address that it cannot read
    address = address.strip()
    spelt = (found.expand(to) for pattern, to in SPELLINGS.items() if (found := re.fullmatch(pattern, address)))
    for url in (address, *spelt):
        if service := Apprise.instantiate(url):
            return url, "Webhook" if url.startswith("json") else str(service.service_name)
    raise UserError("This is no address for alerts. Paste a webhook's address, or an Apprise URL such as mailto://….")


def send(address: str, title: str, body: str) -> str | None:
    """Returns why it failed, if it did."""
    from apprise import Apprise

    said: list[str] = []
    sent = Apprise(understood(address)[0]).notify(
        body,
        title,
        body_format="text",
        log_level=logging.WARNING,
        log_callback=lambda entry, _: said.append(entry.message),
    )
    return None if sent else next(iter(said), "?")
