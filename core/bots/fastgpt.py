"""FastGPT. It has OpenAI's shape but keeps the history under `chatId`, and its token counts are not real."""

from collections.abc import Iterator
from typing import Any, ClassVar

from turnscore.core.bots.kit.answers import Answer, read_chunk
from turnscore.core.bots.kit.hosted import Hosted
from turnscore.core.bots.kit.platform import HAND_OVER_TOOL, VARIABLES, Platform, bot_id
from turnscore.core.calls.refusals import refusal
from turnscore.core.calls.sse import PLAIN, Event
from turnscore.core.values.evidence import as_text
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message

PLATFORM = Platform(
    Message("FastGPT"),
    "http://localhost:3000/api",
    Message("The address and the key are under the app's Publish Channels, in API Access."),
    (bot_id(Message("The app's appId. An app's own key does not need it."), required=False), VARIABLES, HAND_OVER_TOOL),
)


class Conversation(Hosted):
    path = "/api/v1/chat/completions"
    server_makes_id, tells_tools = False, True
    errors: ClassVar = {
        Cause.KEY: r"unAuthApiKey|unAuthorization|use the app key",
        Cause.MODEL: r"app is empty|appUnExist|unAuthApp\b",
        Cause.QUOTA: r"aiPointsNotEnough|insufficientQuota",
        Cause.RATE_LIMITED: r'"code": ?429\b',
    }

    def body(self, question: str) -> object:
        return {
            **({"appId": self.bot_id} if self.bot_id else {}),
            "chatId": self.conversation_id,
            "stream": True,
            "detail": True,  # without it, a failed node looks like an empty reply
            "variables": self.variables,
            "messages": [{"role": "user", "content": question}],
        }

    def read(self, event: Event, answer: Answer) -> None:
        match event.name:
            case "toolCall" | "toolParams" | "toolResponse":
                tool = event.json.get("tool", event.json)
                call = answer.call(tool.get("id"))
                call["name"] = call.get("name") or tool.get("toolName") or tool.get("functionName")
                if event.name == "toolResponse":
                    call["result"] = call.get("result", "") + as_text(tool.get("response"))
                else:
                    call["arguments"] = call.get("arguments", "") + as_text(tool.get("params"))
            case "interactive":
                _read_prompt(event.json["interactive"], answer)
            case "flowResponses":
                _read_nodes(event.json, answer)
            case _ if isinstance(event.json, dict) or event.name == PLAIN:
                read_chunk(event, answer)
                _read_nodes(event.json.get("responseData") or [], answer)


def _read_prompt(prompt: dict[str, Any], answer: Answer) -> None:
    """The flow waits for the user to choose or fill in something, or for the team to pay."""
    while inner := (shown := prompt.get("params") or {}).get("childrenResponse"):
        prompt = inner
    if prompt["type"] == "paymentPause":
        raise CallError(Cause.QUOTA, as_text(shown.get("description")))
    choices = [option["value"] for option in shown.get("userSelectOptions") or ()]
    choices += [field["label"] for field in shown.get("inputForm") or ()]
    lines = [shown.get("description"), " ".join(f"[{choice}]" for choice in choices)]
    answer.add(("\n" if answer.pieces else "") + "\n".join(filter(None, lines)))


def _read_nodes(nodes: list[dict[str, Any]], answer: Answer) -> None:
    # A flow may catch a node's error, and go on to a reply of its own.
    for node in nodes[-1:] if answer.pieces else nodes:
        if problem := node.get("error") or node.get("errorText"):
            raise refusal(200, {}, as_text(problem).encode())
    for quotes in _quote_lists(nodes):
        texts = ("\n".join(filter(None, (quote.get("q"), quote.get("a")))) for quote in quotes)
        answer.retrieved(
            [{"text": text, "source": quote.get("sourceName")} for text, quote in zip(texts, quotes, strict=True)]
        )


def _quote_lists(nodes: list[Any]) -> Iterator[list[dict[str, Any]]]:
    """Tools, plugins and loops list their own nodes."""
    for node in nodes:
        for name, inner in node.items() if isinstance(node, dict) else ():
            if isinstance(inner, list):
                yield from [inner] if name == "quoteList" else _quote_lists(inner)
