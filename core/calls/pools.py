"""The open connections to each server: through the system's proxy, and closed once nobody uses them."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.contrib.socks import SOCKSProxyManager

from turnscore.core.calls.connections import POOLS, SOCKS_POOLS
from turnscore.core.loopback import is_loopback

KEPT_CONNECTIONS, FEW_CONNECTIONS = 256, 4
IDLE_SECONDS = 10


def proxy_for(url: str) -> str:
    address, proxies = urlsplit(url), getproxies()
    proxy, host = proxies.get(address.scheme) or proxies.get("all"), address.hostname or ""
    if not proxy or is_loopback(host) or proxy_bypass(host):
        return ""
    # socks5h has the proxy look up the host, which the local resolver often cannot.
    return re.sub("^socks5?://", "socks5h://", proxy) if "://" in proxy else f"http://{proxy}"


class _Server:
    def __init__(self, url: str) -> None:
        self.calls, self.most_calls, self.used_at = set[object](), 0, time.monotonic()
        self.manager = _manager(proxy_for(url))
        self.pool = self.manager.connection_from_url(url)


def _manager(proxy: str) -> urllib3.PoolManager:
    manager = urllib3.PoolManager(maxsize=KEPT_CONNECTIONS)
    if proxy.startswith("socks"):
        manager = SOCKSProxyManager(proxy, maxsize=KEPT_CONNECTIONS)
    elif proxy:
        login = urllib3.util.parse_url(proxy).auth
        headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
        manager = urllib3.ProxyManager(proxy, proxy_headers=headers, maxsize=KEPT_CONNECTIONS)
    manager.pool_classes_by_scheme = SOCKS_POOLS if proxy.startswith("socks") else POOLS
    return manager


_servers: dict[tuple[str, str], _Server] = {}
_lock = threading.Lock()


@contextmanager
def connections_to(url: str) -> Iterator[urllib3.PoolManager]:
    origin, call = urlsplit(url)[:2], object()
    with _lock:
        if not (server := _servers.get(origin)):
            # Tasks that follow each other quickly must not pile up their connections: each is an open file.
            for other in [other for other, each in _servers.items() if each.most_calls > FEW_CONNECTIONS]:
                _close_if_unused(other)
            server = _servers[origin] = _Server(url)
            threading.Thread(target=_close_when_idle, args=(origin, server), daemon=True).start()
        server.calls.add(call)
        server.most_calls = max(server.most_calls, len(server.calls))
    try:
        yield server.manager
    finally:
        # No lock: the garbage collector may end an abandoned stream on a thread that holds it.
        server.used_at = time.monotonic()
        server.calls.remove(call)


def _close_when_idle(origin: tuple[str, str], server: _Server) -> None:
    while _servers.get(origin) is server:
        time.sleep(IDLE_SECONDS / 2)
        with _lock:
            if _servers.get(origin) is server and time.monotonic() - server.used_at > IDLE_SECONDS:
                _close_if_unused(origin)


def _close_if_unused(origin: tuple[str, str]) -> None:
    if not _servers[origin].calls:
        _servers.pop(origin).pool.close()
