"""Which key goes to which address."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import urlsplit

from turnscore.core.calls.settings import tidy_key
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import Role, get_key, get_profile, key_is_lost
from turnscore.core.values.base import Value
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.failures import Cause
from turnscore.core.values.records import Version

OPENAI = "https://api.openai.com/v1"

_brought: ContextVar[Mapping[str, str]] = ContextVar("brought", default=os.environ)


class Keys(Value, frozen=True):
    """Keys that a command brings along. They come before the stored ones, and are never stored."""

    bot: str = ""
    judge: str = ""

    def __repr__(self) -> str:
        return "Keys()"


@contextmanager
def bringing(environment: Mapping[str, str]) -> Iterator[None]:
    """On this thread, a command's own OPENAI_API_KEY and OPENAI_BASE_URL come before those of the process."""
    before = _brought.set(environment)
    try:
        yield
    finally:
        _brought.reset(before)


def brought_key(role: Role) -> str:
    return tidy_key(_brought.get().get(f"TURNSCORE_{role.upper()}_KEY", ""))


def target_of(store: Store, version: Version, given: str = "") -> Target:
    return target_for(store, version.endpoint_id, version.endpoint, given)


def target_for(store: Store, endpoint_id: int | None, endpoint: Endpoint, given: str = "") -> Target:
    stored = "" if given or endpoint_id is None else get_key(store, endpoint_id, endpoint.url)
    key = given or stored or _openai_key(endpoint, _brought.get()) or _openai_key(endpoint, os.environ)
    if key or not endpoint_id:
        return Target(endpoint, key)
    if get_profile(store, endpoint_id) is None:
        return Target(endpoint, why_no_key=Cause.DELETED)
    return Target(endpoint, why_no_key=Cause.KEY_LOST if key_is_lost(store, endpoint_id, endpoint.url) else None)


def _openai_key(endpoint: Endpoint, environment: Mapping[str, str]) -> str:
    try:
        home, address = urlsplit(environment.get("OPENAI_BASE_URL", "").strip() or OPENAI), urlsplit(endpoint.url)
    except ValueError:  # no address, so the key belongs to no endpoint
        return ""
    same_server = (home.scheme, home.netloc.lower()) == (address.scheme, address.netloc.lower())
    inside = f"{address.path}/".startswith(f"{home.path.rstrip('/')}/")
    key = environment.get("OPENAI_API_KEY", "")
    return tidy_key(key) if endpoint.kind == "openai" and same_server and inside else ""
