"""The bots under test: a module per platform, named after `Endpoint.kind`, with `PLATFORM` and `Conversation`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError
from turnscore.core.values.sessions import Reply

if TYPE_CHECKING:
    from turnscore.core.bots.kit.platform import Platform

_MODULES = {path.stem for path in Path(__file__).parent.glob("[!_]*.py")} - {"demo"}
KINDS = sorted(_MODULES, key=lambda kind: (kind != "openai", kind == "http", kind))  # the default first, "other" last


class Conversation(Protocol):
    """One session with a bot. `send` raises `CallError`, and the caller paces and retries."""

    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None: ...
    def send(self, question: str) -> Reply: ...


def conversation_type(kind: str) -> type[Conversation]:
    found: type[Conversation] = import_module(f"turnscore.core.bots.{kind}").Conversation
    return found


def platform_of(kind: str) -> "Platform":
    if kind not in KINDS:
        raise UserError("The platform must be one of: {kinds}", kinds=", ".join(KINDS))
    found: Platform = import_module(f"turnscore.core.bots.{kind}").PLATFORM
    return found


def tidy_bot(endpoint: Endpoint) -> Endpoint:
    return platform_of(endpoint.kind).tidy(endpoint)
