"""Where a request comes from, in which language, and where a browser may be sent."""

import re
from ipaddress import IPv6Address, ip_address, ip_network

from starlette.requests import HTTPConnection

from turnscore.core.loopback import is_loopback
from turnscore.core.values.i18n import Language, language_of_locale

PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")  # browsers read a backslash as a slash, and skip tabs and line breaks


def is_from_this_machine(request: HTTPConnection) -> bool:
    """A foreign Host is a proxy, or another site's name pointed at this machine."""
    host = re.sub(r":\d+$", "", request.headers.get("host", ""))
    direct = not any(name in request.headers for name in PROXY_HEADERS)
    return direct and is_loopback(host) and request.client is not None and is_loopback(request.client.host)


def is_cross_site(request: HTTPConnection) -> bool:
    """Whether another site's page made the request. A link that the person follows from there does not count."""
    headers = request.headers
    if "origin" in headers:
        return headers["origin"].partition("://")[2] != headers.get("host")
    followed_link = request.scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link


def is_over_tls(request: HTTPConnection) -> bool:
    """The browser's Origin tells, even behind a proxy that does not."""
    said = (request.scope["scheme"], request.headers.get("x-forwarded-proto", ""), request.headers.get("origin", ""))
    return any(each.startswith("https") for each in said)


def address_of(request: HTTPConnection) -> str:
    """Uvicorn has applied X-Forwarded-For if a trusted proxy sent it. One IPv6 client holds a whole /64."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)


def language_of(request: HTTPConnection) -> Language:
    return language_of_locale(request.headers.get("accept-language"))


def own_path(wanted: str) -> str:
    return wanted if OWN_PATH.fullmatch(wanted) else "/"
