"""Rasa's REST channel."""

import json
import re
from contextlib import suppress

from turnscore.core.bots.kit.answers import Answer
from turnscore.core.bots.kit.hosted import Hosted
from turnscore.core.bots.kit.platform import Platform
from turnscore.core.calls import http
from turnscore.core.calls.sse import Event
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message

PLATFORM = Platform(
    Message("Rasa"),
    "http://localhost:5005",
    Message("Turn on the rest channel in credentials.yml. A key is needed only behind a gateway that asks for one."),
)
# Rasa has no fields for evidence, so these are the names that teams give them in a `custom` payload.
PASSAGES = ("passages", "contexts", "sources", "documents", "citations")
HAND_OVER = re.compile(r"hand(ed)?_?(off|over)", re.IGNORECASE)
TRACKER_SECONDS = 10


class Conversation(Hosted):
    path = "/webhooks/rest/webhook"
    server_makes_id = False

    def body(self, question: str) -> object:
        return {"sender": self.conversation_id, "message": question}

    def read(self, event: Event, answer: Answer) -> None:
        if event.json == []:
            # A conversation that was paused for a person is silent, and so is one whose action has failed.
            if not self._is_paused():
                raise CallError(Cause.SERVER, Message("no messages; see Rasa's log"))
            answer.handed_over = True
        lines: list[str] = []
        for message in event.json:
            if isinstance(custom := message.get("custom"), dict):
                for name in PASSAGES:
                    answer.retrieved(custom.pop(name, None))
                if signals := [custom.pop(name) for name in list(custom) if HAND_OVER.match(name)]:
                    answer.handed_over = answer.handed_over or any(signals)
            buttons = " ".join(f"[{button['title']}]" for button in message.get("buttons") or ())
            others = (str(message[part]) for part in ("image", "attachment", "custom") if message.get(part))
            lines += filter(None, [message.get("text"), buttons, *others])
        answer.add("\n".join(lines))
        answer.ended = isinstance(event.json, list)

    def _is_paused(self) -> bool:
        """Only a server with --enable-api tells. On any other, silence after an answer is taken for a pause."""
        tracker = self.url().replace(self.path, f"/conversations/{self.conversation_id}/tracker")
        with suppress(CallError, ValueError, LookupError, TypeError):
            return json.loads(http.get(tracker, self.headers(), TRACKER_SECONDS))["paused"] is True
        return bool(self.history)
