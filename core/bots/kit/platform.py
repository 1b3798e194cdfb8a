"""What a platform tells the form and the command line about itself, and the check of a bot's settings against it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from turnscore.core.calls.settings import read_object, tidy_endpoint
from turnscore.core.values.base import storable
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import Message, UserError

ON = "on"


@dataclass(frozen=True)
class Field:
    """One entry of `Endpoint.options`. A toggle is `ON` or absent."""

    name: str
    label: Message
    help: Message
    form: Literal["line", "lines", "json", "toggle"] = "line"
    default: str = ""
    required: bool = False
    example: str = ""
    evidence: bool = False  # it is about passages, tools or hand-over, and stands apart in the form


@dataclass(frozen=True)
class Platform:
    label: Message
    example_url: str
    help: Message  # where to find the address and the key
    fields: tuple[Field, ...] = ()
    is_model: bool = False  # it takes a model name, a system prompt and parameters
    check: Callable[[Endpoint], None] = lambda _: None

    def tidy(self, endpoint: Endpoint) -> Endpoint:
        """With this platform's options alone. Defaults are written out, so that a version keeps its meaning."""
        options = {}
        for field in self.fields:
            if value := storable(endpoint.options.get(field.name, "")).strip() or field.default:
                options[field.name] = value
            elif field.required:
                raise UserError("{platform} needs “{field}”.", platform=self.label, field=field.label)
            if field.form == "json":
                read_object(value, field.label)
        endpoint = tidy_endpoint(replace(endpoint, options=options))
        self.check(endpoint)
        return endpoint


def bot_id(where: Message, required: bool = True) -> Field:
    return Field("id", Message("Bot ID"), where, required=required)


VARIABLES = Field(
    "variables",
    Message("Variables (JSON)"),
    Message("Values for the bot's own input variables, as a JSON object. They are sent with every question."),
    "json",
)
HAND_OVER_TOOL = Field(
    "hand_over_tool",
    Message("Hand-over tool"),
    Message("The name of the tool with which the bot passes the user to a person. The session ends there."),
    example="transfer_to_human",
    evidence=True,
)
