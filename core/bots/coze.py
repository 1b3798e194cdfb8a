"""Coze's v3 chat API. Streamed, because the other mode has to be polled."""

import json
from contextlib import suppress
from typing import Any, ClassVar
from urllib.parse import urlencode

from turnscore.core.bots.kit.answers import Answer, error_in
from turnscore.core.bots.kit.hosted import Hosted
from turnscore.core.bots.kit.platform import HAND_OVER_TOOL, VARIABLES, Platform, bot_id
from turnscore.core.calls.sse import Event
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import Message

PLATFORM = Platform(
    Message("Coze"),
    "https://api.coze.cn",
    Message(
        "Publish the bot to the API channel, and give an access token as the key. Outside China, use api.coze.com."
    ),
    (bot_id(Message("The number after /bot/ in the address of the bot's page.")), VARIABLES, HAND_OVER_TOOL),
)


class Conversation(Hosted):
    path = "/v3/chat"
    tells_tools = True
    errors: ClassVar = {
        Cause.KEY: r'"code": ?(4100|4101|700012006)\b',
        Cause.MODEL: r'"code": ?(4006|4012|4015|4200)\b',
        Cause.QUOTA: r'"code": ?(4008|4011|4019|4022|4027|4028)\b',
        Cause.RATE_LIMITED: r'"code": ?(4009|4013|4020)\b',
        Cause.TOO_LONG: r'"code": ?4010\b',
        Cause.REJECTED: r'"code": ?(4000|4016)\b',
    }
    _whole_pieces = 0  # how many of the answer's pieces belong to completed messages

    def url(self) -> str:
        url = super().url()
        query = urlencode({"conversation_id": self.conversation_id})
        return f"{url}{'&' if '?' in url else '?'}{query}" if self.conversation_id else url

    def body(self, question: str) -> object:
        self._whole_pieces = 0
        return {
            "bot_id": self.bot_id,
            "user_id": self.user_id,
            "stream": True,
            "auto_save_history": True,
            "custom_variables": self.variables,
            "additional_messages": [{"role": "user", "type": "question", "content": question, "content_type": "text"}],
        }

    def read(self, event: Event, answer: Answer) -> None:
        if event.name == "done":
            return
        frame = event.json
        # The bot waits for a tool that the client is to run, so that call is its reply.
        awaited = (frame.get("required_action") or {}).get("submit_tool_outputs", {}).get("tool_calls")
        if frame.get("code") or (event.name.endswith((".failed", ".requires_action")) and not awaited):
            raise error_in(event)
        self.conversation_id = frame.get("conversation_id") or self.conversation_id
        if event.name == "conversation.chat.completed" or awaited:
            if awaited:  # each was announced as a message too
                answer.calls = {key: call for key, call in answer.calls.items() if "result" in call}
                answer.calls |= {("awaited", n): call for n, call in enumerate(awaited)}
            answer.count(frame.get("usage"))
            answer.ended = True
        elif frame.get("type") == "answer" and event.name == "conversation.message.delta":
            answer.add(frame.get("content"))
        elif frame.get("type") == "answer" and event.name == "conversation.message.completed":
            # It repeats its deltas, and a workflow may send several messages.
            del answer.pieces[self._whole_pieces :]
            answer.add(("\n" if answer.pieces else "") + frame["content"])
            self._whole_pieces = len(answer.pieces)
        elif event.name == "conversation.message.completed":
            with suppress(ValueError, LookupError, TypeError):  # a side note in another form spoils no reply
                _read_evidence(frame["type"], frame["content"], answer)


def _read_evidence(kind: str, content: Any, answer: Answer) -> None:
    if kind == "function_call":
        call = json.loads(content)
        answer.call(len(answer.calls)).update(name=call["name"], arguments=call.get("arguments"))
    elif kind in ("tool_response", "tool_output"):
        next((call for call in answer.calls.values() if "result" not in call), {})["result"] = content
    elif kind == "verbose" and (note := json.loads(content))["msg_type"] == "knowledge_recall":
        recall = json.loads(note["data"]) if isinstance(note["data"], str) else note["data"]
        answer.retrieved([_passage(chunk) for chunk in recall.get("chunks") or ()])


def _passage(chunk: dict[str, Any]) -> dict[str, Any]:
    return {"text": chunk["slice"], "source": (chunk.get("meta") or {}).get("document")}
