"""The file through which commands find the server that holds their store."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from core.access.local import local_token

FILE_NAME = "server.json"
# The server says this first, and only to the holder of its local token. Whatever takes a dead server's port cannot.
PROOF = secrets.token_urlsafe(32)


class Address(NamedTuple):
    url: str
    token: str
    proof: str = ""


@contextmanager
def published(home: Path, host: str | None, port: int, tls: bool) -> Iterator[None]:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host or "0.0.0.0", host)
    host = f"[{host}]" if ":" in str(host) else host
    url = f"{'https' if tls else 'http'}://{host}:{port}"
    withdraw(home)
    with os.fdopen(os.open(home / FILE_NAME, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        json.dump(Address(url, local_token(), PROOF)._asdict(), file)
    try:
        yield
    finally:
        withdraw(home)


def withdraw(home: Path) -> None:
    (home / FILE_NAME).unlink(missing_ok=True)


def find(home: Path) -> Address | None:
    try:
        return Address(**json.loads((home / FILE_NAME).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
