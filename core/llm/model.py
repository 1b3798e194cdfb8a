"""Asking a model for a structured answer, whatever its server refuses and however untidily it replies."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from core.failures import CallError, Cause
from core.llm.chat import Completion, Messages, complete
from core.llm.json_replies import UnreadableError, read_json
from core.llm.retrying import retrying
from core.llm.stopping import Signal
from core.values import Target, Usage

T = TypeVar("T")

ASKS = 3
ROOM_AFTER_CUT_OFF = 4096
OPTIONAL = ("response_format", "temperature", "max_tokens", "max_completion_tokens")
_refused: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by address and model


def as_data(value: object) -> str:
    """Outside text for a prompt: JSON between tags that the text itself cannot close."""
    return "<data>\n" + json.dumps(value, ensure_ascii=False).replace("</", "<\\/") + "\n</data>"


class Model:
    """One job's use of a model. `usage` counts every answered call, those that led to nothing too."""

    def __init__(self, target: Target, stop: Signal, temperature: float = 0) -> None:
        self.target, self.usage, self._stop = target, Usage(), stop
        self._parameters = {"response_format": {"type": "json_object"}, "temperature": temperature}
        self._parameters |= target.endpoint.parameters

    def ask(self, instructions: str, data: object, read: Callable[[dict[str, Any]], T]) -> T:
        parameters: dict[str, Any] = dict(self._parameters)
        note = ""
        for _ in range(ASKS):
            messages = [{"role": "system", "content": instructions}, {"role": "user", "content": as_data(data) + note}]
            completion = self._complete(messages, parameters)
            self.usage += completion.usage
            if completion.cut_off:
                parameters["max_tokens"] = max(ROOM_AFTER_CUT_OFF, 2 * completion.usage.tokens_out)
                error, problem = CallError(Cause.CUT_OFF), "it was cut off, so be brief"
            else:
                try:
                    return read_json(completion.text, read)
                except UnreadableError as unreadable:
                    error, problem = CallError(Cause.UNREADABLE, str(unreadable)), str(unreadable)
            note = f"\nYour last answer could not be used: {problem}. Reply with the one JSON object alone."
        raise error

    def _complete(self, messages: Messages, parameters: dict[str, Any]) -> Completion:
        """Leaves out what the server refuses, and remembers that once a call without it has worked."""
        known = _refused[self.target.endpoint.url, self.target.endpoint.model]
        refused = set(known)
        while True:
            sent = _without(parameters, refused)
            try:
                completion = self._send(messages, sent)
            except CallError as error:
                if not (suspects := _suspects(error, sent)):
                    raise
                refused |= suspects
            else:
                known |= refused
                return completion

    def _send(self, messages: Messages, parameters: dict[str, Any]) -> Completion:
        return retrying(self.target, self._stop, lambda: complete(self.target, messages, parameters))


def _without(parameters: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    if "max_tokens" in refused and "max_tokens" in parameters:
        parameters = {**parameters, "max_completion_tokens": parameters["max_tokens"]}
    return {name: value for name, value in parameters.items() if name not in refused}


def _suspects(error: CallError, sent: dict[str, Any]) -> set[str]:
    optional = {name for name in OPTIONAL if name in sent}
    named = {name for name in optional if name in error.detail}
    if error.cause is Cause.REJECTED:
        return named or optional
    return named if error.cause in (Cause.SERVER, Cause.TOO_LONG) else set()
