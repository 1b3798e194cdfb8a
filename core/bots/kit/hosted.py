"""A conversation with a bot that keeps the history itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar
from uuid import uuid4

from turnscore.core.bots.kit.answers import Answer, receive
from turnscore.core.bots.kit.platform import VARIABLES
from turnscore.core.calls.http import authorised
from turnscore.core.calls.refusals import RefusalError
from turnscore.core.calls.retrying import ConversationLostError
from turnscore.core.calls.settings import read_object, url_under
from turnscore.core.calls.sse import Event
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message
from turnscore.core.values.sessions import Reply


class Hosted(ABC):
    """A platform gives `path`, `body` and `read`. Whoever makes the conversation's ID, it is new for each instance."""

    path: str
    server_makes_id = True  # if so, `read` sets `conversation_id`
    errors: ClassVar[Mapping[Cause, str]] = {}  # patterns of the platform's own error codes
    tells_tools = False

    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None:
        self.endpoint, self.key, self.user_id = endpoint, key, f"turnscore-{uuid4().hex}"
        self.bot_id = endpoint.options.get("id", "")
        self.variables = read_object(endpoint.options.get(VARIABLES.name, ""), VARIABLES.label)
        self.conversation_id: Any = "" if self.server_makes_id else str(uuid4())
        self.history: list[dict[str, str]] = []

    @abstractmethod
    def body(self, question: str) -> object: ...

    @abstractmethod
    def read(self, event: Event, answer: Answer) -> None: ...

    def url(self) -> str:
        return url_under(self.endpoint.url, self.path)

    def headers(self) -> dict[str, str]:
        return authorised(self.key)

    def send(self, question: str) -> Reply:
        if self.history and self.conversation_id == "":
            raise CallError(Cause.MALFORMED, Message("no conversation ID came back, so the history would be lost"))
        try:
            reply = self.ask(question)
        except CallError as error:
            if error.cause is Cause.UNREACHABLE or (isinstance(error, RefusalError) and error.status == 429):
                # The turn was not taken.
                raise
            raise ConversationLostError(error.cause, error.wording, error.retry_after).like(error) from None
        self.history += [{"role": "user", "content": question}, {"role": "assistant", "content": reply.text}]
        return reply

    def ask(self, question: str) -> Reply:
        answer = receive(self.url(), self.headers(), self.body(question), self.endpoint.timeout, self.read, self.errors)
        answer.tells_tools |= self.tells_tools
        return answer.reply()
