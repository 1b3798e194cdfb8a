"""Asking a model for a structured answer, whatever its server refuses and however untidily it replies."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from turnscore.core.calls.completions import NO_THINKING, wants_no_thinking
from turnscore.core.calls.json_replies import UnreadableError, read_json
from turnscore.core.calls.metering import Meter
from turnscore.core.calls.retrying import reply_without_key, retrying
from turnscore.core.calls.stopping import Signal
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.sessions import Usage

if TYPE_CHECKING:
    from turnscore.core.calls.chat import Completion

T = TypeVar("T")

MOST_ASKS, NOTE_CHARS = 3, 160
TOKENS_AFTER_CUT_OFF = 4096
OPTIONAL = ("response_format", "temperature", "max_tokens", "max_completion_tokens")
SYSTEM_ROLE, THINKING = "system role", "thinking by default"  # refused and remembered like a parameter
ABOUT_ROLES = re.compile(r"\broles?\b|system (message|prompt|instruction)|developer instruction", re.IGNORECASE)
# The end of the data, and the tokens with which a local server's model would see a new message begin.
BREAKOUTS = {"</": "<\\/", "<|": "<\\u007c", "<\uff5c": "<\\uff5c", "_of_turn>": "_of_turn\\u003e"}
# Whether a server accepts a parameter: by address and model, then by the parameter's name.
_accepted: defaultdict[tuple[str, str], dict[str, bool]] = defaultdict(dict)


def as_data(value: object) -> str:
    """Outside text for a prompt: JSON between tags that the text itself cannot close."""
    text = json.dumps(value, ensure_ascii=False)
    for breakout, escaped in BREAKOUTS.items():
        text = text.replace(breakout, escaped)
    return f"<data>\n{text}\n</data>"


def prompt_chars(instructions: str, data: object) -> int:
    """The most that `Model.ask` sends for these, with its note on an answer that could not be used."""
    return len(instructions) + len(as_data(data)) + NOTE_CHARS


class Model:
    """One job's use of a model."""

    def __init__(self, target: Target, stop: Signal, temperature: float = 0) -> None:
        self.target, self.meter, self._stop = target, Meter(), stop
        self._parameters = {"response_format": {"type": "json_object"}, "temperature": temperature}
        self._parameters |= target.endpoint.parameters

    @property
    def usage(self) -> Usage:
        """Of every call that may be billed, those that led to nothing too."""
        return self.meter.usage

    def ask(self, instructions: str, data: object, read: Callable[[dict[str, Any]], T]) -> T:
        parameters: dict[str, Any] = dict(self._parameters)
        note = ""
        for _ in range(MOST_ASKS):
            completion = self._complete(instructions, as_data(data) + note, parameters)
            if completion.cut_off:
                limit = "max_completion_tokens" if "max_completion_tokens" in parameters else "max_tokens"
                parameters[limit] = max(TOKENS_AFTER_CUT_OFF, 2 * completion.usage.tokens_out)
                error, problem = CallError(Cause.CUT_OFF), "it was cut off, so be brief"
            else:
                try:
                    return read_json(reply_without_key(completion.text, self.target.key), read)
                except UnreadableError as unreadable:
                    error, problem = CallError(Cause.UNREADABLE, unreadable.args[0]), str(unreadable)
            note = f"\nYour last answer could not be used: {problem}. Reply with the one JSON object alone."
        raise error

    def _complete(self, instructions: str, data: str, parameters: dict[str, Any]) -> "Completion":
        """Leaves out the least that the server refuses, and remembers that once a call without it has worked.

        A parameter that was ever accepted is sent again next time, since a content filter's refusal looks the same.
        """
        accepted = _accepted[self.target.endpoint.url, self.target.endpoint.model]
        attempts = [{name for name, works in accepted.copy().items() if not works}]
        for refused in attempts:  # it grows: each suspect is left out alone, before any two are
            sent = _without(parameters, refused)
            messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
            if SYSTEM_ROLE in refused:
                messages = [{"role": "user", "content": f"{instructions}\n\n{data}"}]
            try:
                completion = self._send(messages, sent)
            except CallError as error:
                suspects, last = _suspects(error, sent, len(messages) > 1, accepted), error
                if not suspects and error.cause is not Cause.REJECTED:
                    raise
                attempts += [fewer for name in suspects if (fewer := refused | {name}) not in attempts]
            else:
                accepted |= dict.fromkeys([*sent, SYSTEM_ROLE] if len(messages) > 1 else sent, True)
                for name in refused:
                    accepted.setdefault(name, False)
                return completion
        raise last

    def _send(self, messages: list[dict[str, str]], parameters: dict[str, Any]) -> "Completion":
        from turnscore.core.calls.chat import complete  # imported late, since the SDK is slow to load

        with self.meter.running():
            return retrying(self.target, self._stop, lambda: complete(self.target, messages, parameters))


def _without(parameters: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    if "max_tokens" in refused and "max_tokens" in parameters:
        parameters = {**parameters, "max_completion_tokens": parameters["max_tokens"]}
    kept = {name: value for name, value in parameters.items() if name not in refused}
    return kept | NO_THINKING if THINKING in refused else kept


def _suspects(error: CallError, sent: dict[str, Any], has_system_role: bool, accepted: dict[str, bool]) -> list[str]:
    """The optional parameters that may have caused the error, the likeliest first."""
    if wants_no_thinking(error) and not NO_THINKING.items() <= sent.items():
        return [THINKING]
    optional = [name for name in OPTIONAL if name in sent]
    named = [name for name in optional if name in error.detail]
    if has_system_role and ABOUT_ROLES.search(error.detail):
        named.append(SYSTEM_ROLE)
    if error.cause is Cause.REJECTED:  # JSON mode can also fail on one answer alone
        return named or [name for name in optional if name == "response_format" or not accepted.get(name)]
    return named if error.cause in (Cause.SERVER, Cause.TOO_LONG) else []
