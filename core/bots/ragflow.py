"""RAGFlow's chat assistants."""

import html
import re
from typing import ClassVar
from urllib.parse import quote

from msgspec.structs import replace

from turnscore.core.bots.kit.answers import Answer, error_in
from turnscore.core.bots.kit.hosted import Hosted
from turnscore.core.bots.kit.platform import Platform, bot_id
from turnscore.core.calls.refusals import MONEY, RefusalError, explained, refusal
from turnscore.core.calls.settings import url_under
from turnscore.core.calls.sse import PLAIN, Event
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import Message
from turnscore.core.values.sessions import Reply

PLATFORM = Platform(
    Message("RAGFlow"),
    "http://localhost:9380",
    Message("The address and the key are on the API page of your RAGFlow profile."),
    (bot_id(Message("The chat assistant's ID, from the address of its page.")),),
)
# RAGFlow's own pages draw these as icons. A long number in round brackets is rather an order's ID.
CITATION = re.compile(
    r" ?([\[【] ?ID[:： ] ?\d+([,，] ?(ID[:：] ?)?\d+)* ?[\]】]|[(（] ?ID[:： ] ?\d\d? ?[)）]|##\d+\$\$)"
)
ESCAPED = re.compile(r"&(amp|lt|gt|quot|#x27|#39);")  # html.unescape alone would also spoil a link's &copy=1
MODEL_ERROR = "**ERROR**"  # how its model's failure arrives, as an answer with code 0

_older_servers: set[str] = set()  # those that have only the route with the assistant's ID in it


class Conversation(Hosted):
    path = "/api/v1/chat/completions"
    errors: ClassVar = {
        Cause.MODEL: r"Chat not found|No authorization\.|own the chat",
        Cause.KEY: r'"code": ?(109|401)\b',
        Cause.ADDRESS: r'"code": ?40[45]\b|NotFound .404|MethodNotAllowed',
        Cause.REJECTED: r'"code": ?101\b',
    }
    _older = False

    def url(self) -> str:
        older = f"/api/v1/chats/{quote(self.bot_id, safe='')}/completions"
        return url_under(self.endpoint.url, older if self._older else self.path)

    def body(self, question: str) -> object:
        session = {"session_id": self.conversation_id} if self.conversation_id else {}
        if self._older:
            return {"question": question, "stream": True, **session}
        # Before 0.25.6 this route needs `messages`, and takes them for the whole history. Later it reads the last.
        messages = [*self.history, {"role": "user", "content": question}]
        return {"chat_id": self.bot_id, "question": question, "messages": messages, "stream": True, **session}

    def ask(self, question: str) -> Reply:
        self._older = self.endpoint.url in _older_servers
        try:
            reply = self._ask(question)
        except RefusalError as error:
            if error.cause is not Cause.ADDRESS or self._older or self.history:
                raise
            self._older = True
            reply = self._ask(question)
            _older_servers.add(self.endpoint.url)
        text = ESCAPED.sub(lambda found: html.unescape(found[0]), reply.text)
        return replace(reply, text=CITATION.sub("", text))

    def _ask(self, question: str) -> Reply:
        if self._older and not self.conversation_id:
            super().ask("")  # the older route answers a session's first call with its greeting, whatever was asked
        try:
            return super().ask(question)
        except RefusalError as error:  # an assistant handles no customer's money, so any talk of it is its model's
            raise explained(error, self.body(question), self.errors, MONEY) from None

    def read(self, event: Event, answer: Answer) -> None:
        if event.json.get("code"):
            raise error_in(event)
        data = event.json.get("data")
        if isinstance(data, dict):
            self.conversation_id = data.get("session_id") or self.conversation_id
            answer.retrieved(_chunks(data.get("reference")))
            thinking = (data.get("start_to_think") or answer.notes.get("thinking")) and not data.get("end_to_think")
            answer.notes["thinking"] = thinking
            if data["answer"] and not thinking:
                # Older versions mark nothing as `final`: each frame repeats the answer, and the last adds the prompt.
                whole = data.get("final")
                if whole is None:
                    whole = "prompt" in data or data["answer"].startswith("".join(answer.pieces))
                (answer.replace if whole else answer.add)(data["answer"])
        if data is True or (data and event.name == PLAIN):
            if problem := "".join(answer.pieces).partition(MODEL_ERROR)[2]:
                raise refusal(200, {}, problem.lstrip(": ").encode(errors="replace"))
            answer.ended = True


def _chunks(reference: object) -> object:
    """With citations switched off the reference is empty too. Only a search that found nothing gives its total."""
    if isinstance(reference, dict):
        return reference.get("chunks") or ([] if "total" in reference else None)
    return reference or None
