"""The file through which commands find the server that holds their store."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from turnscore.core.access.local import local_token
from turnscore.core.files.replacing import replacing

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
    with suppress(OSError), replacing(home / FILE_NAME) as file:  # on a full disk, people can still use the dashboard
        file.write(json.dumps(Address(url, local_token(), PROOF)._asdict()).encode())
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
