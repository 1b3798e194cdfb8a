"""MaiAgent's chatbot completions."""

from urllib.parse import quote

from turnscore.core.bots.kit.answers import Answer, error_in
from turnscore.core.bots.kit.hosted import Hosted
from turnscore.core.bots.kit.platform import Platform, bot_id
from turnscore.core.calls.http import authorised
from turnscore.core.calls.settings import url_under
from turnscore.core.calls.sse import PLAIN, Event
from turnscore.core.values.i18n import Message

PLATFORM = Platform(
    Message("MaiAgent"),
    "https://api.maiagent.ai/api/v1",
    Message("Use an API key from your MaiAgent account."),
    (bot_id(Message("The AI assistant's chatbot ID.")),),
)


class Conversation(Hosted):
    def url(self) -> str:
        return url_under(self.endpoint.url, f"/api/v1/chatbots/{quote(self.bot_id, safe='')}/completions/")

    def headers(self) -> dict[str, str]:
        return authorised(self.key, "Api-Key")

    def body(self, question: str) -> object:
        message = {"content": question, "attachments": []}
        return {"conversation": self.conversation_id or None, "message": message, "is_streaming": True}

    def read(self, event: Event, answer: Answer) -> None:
        frame = event.json
        if frame.get("error"):
            raise error_in(event)
        # MaiAgent's own examples spell it both ways.
        self.conversation_id = frame.get("conversationId") or frame.get("conversation_id") or self.conversation_id
        answer.add(frame["content"] if event.name == PLAIN else frame.get("content"))
        answer.retrieved(frame.get("citations"))
        answer.ended |= bool(frame.get("done", event.name == PLAIN))
