"""Trying a bot or a model with real calls, before anything is saved."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import replace

from turnscore.core.bots.kit.platform import Field
from turnscore.core.bots.kit.talking import Dialogue
from turnscore.core.calls import http
from turnscore.core.calls.retrying import reply_without_key, without_key
from turnscore.core.calls.settings import url_under
from turnscore.core.values.authors import require_admin
from turnscore.core.values.base import storable
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import CallError, Cause, Failure
from turnscore.core.values.i18n import UserError
from turnscore.core.values.sessions import Turn

T = TypeVar("T")

PATIENCE_SECONDS = 60
RAW_CHARS = 6_000
MOST_TRIAL_TURNS = 20


class TrialChat:
    """A person's chat with a bot. A hand-over ends it, and so does a failure, since the bot may have taken the turn."""

    def __init__(self, bot: Target) -> None:
        require_admin()
        self.bot, self._dialogue = bot, Dialogue(impatient(bot), threading.Event())
        self.failure: Failure | None = None
        self.responses: list[str] = []  # as they came, one for each question

    @property
    def turns(self) -> list[Turn]:
        return self._dialogue.turns

    @property
    def empty_paths(self) -> Sequence[Field]:
        return self._dialogue.empty_paths

    @property
    def over(self) -> bool:
        return self.failure is not None or self._dialogue.handed_over or len(self.turns) >= MOST_TRIAL_TURNS

    def say(self, question: str) -> None:
        self.responses.append(with_raw_response(lambda: self._ask(question), self.bot.key)[1])

    def _ask(self, question: str) -> None:
        try:
            self._dialogue.ask(ScriptTurn(storable(question)))
        except CallError as error:
            self.failure = error.blame("bot")


def impatient(target: Target) -> Target:
    endpoint = replace(target.endpoint, retries=0, timeout=min(target.endpoint.timeout, PATIENCE_SECONDS))
    return replace(target, endpoint=endpoint)


def with_raw_response(call: Callable[[], T], key: str) -> tuple[T, str]:
    """A long response loses its middle, since a stream's evidence comes last."""
    with http.recording() as bodies:
        result = call()
    raw = storable(reply_without_key("\n\n".join(map(_readable, bodies)), key))
    return result, raw if len(raw) <= RAW_CHARS else f"{raw[: RAW_CHARS // 2]}\n…\n{raw[-RAW_CHARS // 2 :]}"


def _readable(body: bytearray) -> str:
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(body), ensure_ascii=False, indent=2)
    return body.decode(errors="replace").strip()


def list_models(target: Target) -> list[str]:
    """The names that an OpenAI-compatible endpoint offers."""
    require_admin()
    url = url_under(target.endpoint.url, "/chat/completions").replace("/chat/completions", "/models")
    try:
        body = http.get(url, http.model_headers(url, target.key), impatient(target).endpoint.timeout)
        listed = json.loads(body)
        return sorted({storable(each["id"]) for each in (listed if isinstance(listed, list) else listed["data"] or ())})
    except CallError as error:
        failure = without_key(error, target.key).blame("model")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        failure = Failure("model", Cause.MALFORMED)
    raise UserError("The models could not be listed, so type the name. {cause}", cause=failure.message)
