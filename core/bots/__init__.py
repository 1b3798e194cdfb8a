"""The bots under test: one module per platform, named after `Endpoint.kind`, each with a `Conversation`."""

from importlib import import_module
from typing import Protocol

from core.values import Endpoint, Reply


class Conversation(Protocol):
    """One session with a bot. `send` makes a single attempt and raises `CallError`; the caller paces and retries."""

    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None: ...
    def send(self, question: str) -> Reply: ...


def conversation_type(kind: str) -> type[Conversation]:
    found: type[Conversation] = import_module(f"core.bots.{kind}").Conversation
    return found
