"""Any other bot that takes a JSON POST and answers in JSON, lines of JSON or server-sent events."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from turnscore.core.bots.kit.answers import ENDED_EARLY, Answer, error_in
from turnscore.core.bots.kit.hosted import Hosted
from turnscore.core.bots.kit.paths import at, holds, is_event, text_at
from turnscore.core.bots.kit.platform import HAND_OVER_TOOL, Field, Platform
from turnscore.core.calls.settings import read_object
from turnscore.core.calls.sse import PLAIN, Event
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import read_tools
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.sessions import Reply

PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def fill(template: Any, values: Mapping[str, object]) -> Any:
    """In one pass over parsed JSON, so a value is neither parsed nor filled in again. Alone, it keeps its type."""
    if isinstance(template, dict):
        return {name: fill(inner, values) for name, inner in template.items()}
    if isinstance(template, list):
        return [fill(inner, values) for inner in template]
    if not isinstance(template, str):
        return template
    if alone := PLACEHOLDER.fullmatch(template):
        return values[alone[1]]
    return PLACEHOLDER.sub(lambda found: str(values[found[1]]), template)


def texts(template: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Every text in parsed JSON, with the name that it stands under."""
    if isinstance(template, dict):
        for inner_name, inner in template.items():
            yield from texts(inner, inner_name)
    elif isinstance(template, list):
        for inner in template:
            yield from texts(inner, name)
    elif isinstance(template, str):
        yield name, template


HEADERS = Field(
    "headers",
    Message("Headers"),
    Message("One a line. Write {{{{key}}}} where the API key goes; without a key, that header is left out."),
    "lines",
    "Authorization: Bearer {{key}}",
)
BODY = Field(
    "body",
    Message("Request body (JSON)"),
    Message(
        "Placeholders, inside quotes: {names}",
        names="{{question}} {{conversation_id}} {{message_id}} {{messages}} {{messages_with_ids}} {{user_id}}",
    ),
    "json",
    '{"question": "{{question}}", "conversation_id": "{{conversation_id}}"}',
)
REPLY_PATH = Field(
    "reply_path",
    Message("Path to the reply"),
    Message("Such as data.answer or choices.0.delta.content. In a stream, each event's piece is added."),
    default="answer",
)
REPLY_EVENT = Field(
    "reply_event",
    Message("Events that hold the reply"),
    Message("Their name, or a test such as type=TEXT_MESSAGE_CONTENT. Left empty, every event counts."),
)
ERROR_EVENT = Field(
    "error_event",
    Message("Sign of a failure"),
    Message("An event's name, or a test such as type=RUN_ERROR. An error field or event always is one."),
)
CONVERSATION_PATH = Field(
    "conversation_path",
    Message("Path to the conversation ID"),
    Message("Only where the bot makes the ID. Left empty, turnscore makes one for each session."),
)
STREAM_END = Field(
    "stream_end",
    Message("End of a stream"),
    Message("The last event's data or name, a test such as done=true, or close if the bot just hangs up."),
    default="[DONE]",
)
PASSAGES_PATH = Field(
    "passages_path",
    Message("Path to the passages"),
    Message("What the bot retrieved: a list of texts, or of objects with keys such as text and source."),
    evidence=True,
)
TOOLS_PATH = Field(
    "tools_path",
    Message("Path to the tool calls"),
    Message("A list of names, or of objects with keys such as name, arguments and result."),
    evidence=True,
)
HAND_OVER_PATH = Field(
    "hand_over_path",
    Message("Path to the hand-over"),
    Message("A value that is true when the bot passes the user to a person, or a test such as action=transfer."),
    evidence=True,
)
USAGE_PATH = Field(
    "usage_path",
    Message("Path to the token counts"),
    Message("An object with keys such as prompt_tokens and completion_tokens."),
    evidence=True,
)
EVIDENCE_PATHS = (PASSAGES_PATH, TOOLS_PATH, HAND_OVER_PATH, USAGE_PATH)
HEADER = re.compile(r"(?!content-length|transfer-encoding)([\w-]+) *: *([ -~]*)", re.ASCII | re.IGNORECASE)
SECRET = re.compile(r"((api|app|access|subscription).?key|token|secret|password|auth|authorization|cookie)$", re.I)
ANYWHERE = {"key", "conversation_id", "user_id"}
ASKING = {"question", "messages", "messages_with_ids"}
IN_THE_BODY = ANYWHERE | ASKING | {"message_id"}


def _headers(endpoint: Endpoint) -> dict[str, str]:
    headers = {}
    for number, line in enumerate(endpoint.options[HEADERS.name].splitlines(), 1):
        if header := HEADER.fullmatch(line.strip()):
            headers[header[1].title()] = header[2]
        elif line.strip():
            raise UserError("Line {n} of the headers cannot be sent. Write Name: value, in ASCII.", n=number)
    return headers


def _check(endpoint: Endpoint) -> None:
    body = list(texts(read_object(endpoint.options[BODY.name], BODY.label)))
    headers = list(_headers(endpoint).items())
    for name, text in headers + body:
        if SECRET.search(name) and text and not PLACEHOLDER.search(text):
            raise UserError("“{name}” holds a key. Write {{{{key}}}} there, and give it as the API key.", name=name)
    host, asked = [("", urlsplit(endpoint.url).netloc)], False
    for part, allowed in ((host, set()), ([("", endpoint.url), *headers], ANYWHERE), (body, IN_THE_BODY)):
        used = {name for _, text in part for name in PLACEHOLDER.findall(text)}
        if used - allowed:
            raise UserError("The placeholder “{name}” is unknown, or cannot stand there.", name=min(used - allowed))
        asked |= bool(used & ASKING)
    if not asked:
        raise UserError("The request body needs {{{{question}}}} or {{{{messages}}}}.")


PLATFORM = Platform(
    Message("Other (HTTP)"),
    "https://bot.example.com/chat",
    Message("For any bot that takes a JSON POST and answers in JSON or server-sent events. Give the whole address."),
    (
        HEADERS,
        BODY,
        REPLY_PATH,
        REPLY_EVENT,
        CONVERSATION_PATH,
        STREAM_END,
        ERROR_EVENT,
        PASSAGES_PATH,
        TOOLS_PATH,
        HAND_OVER_PATH,
        HAND_OVER_TOOL,
        USAGE_PATH,
    ),
    check=_check,
)


def _read_calls(found: Any, answer: Answer) -> None:
    """A stream may send a call in pieces as OpenAI does, or send it again, above all once it has a result."""
    repeats = Counter[object]()
    for item in found if isinstance(found, list) else [found]:
        if isinstance(item, dict) and "index" in item and isinstance(item.get("function"), dict):
            answer.add_call_piece(item)
            continue
        for call in read_tools([item] if isinstance(found, list) else item) or ():
            key = str(at(item, "id") or (call.name, call.arguments))
            repeats[key] += 1
            parts = {name: part for name, part in msgspec.structs.asdict(call).items() if part is not None}
            answer.call((key, repeats[key])).update(parts)


def _read_usage(event: Event, path: str, answer: Answer) -> None:
    if event.data.lstrip().startswith(("{", "[{")) and isinstance(usage := at(event.json, path), dict):
        answer.count(usage)


def _read_ag_ui_call(frame: Any, answer: Answer) -> None:
    """AG-UI gives a call's name, each piece of its arguments and its result in events of their own."""
    kind = at(frame, "type")
    answer.tells_tools |= kind == "RUN_STARTED"
    if kind in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK", "TOOL_CALL_RESULT"):
        call = answer.call(frame.get("toolCallId") or list(answer.calls)[-1])
        call["name"] = frame.get("toolCallName") or call.get("name")
        call["arguments"] = call.get("arguments", "") + (frame.get("delta") or "")
        call["result"] = frame.get("content", call.get("result"))


class Conversation(Hosted):
    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None:
        self.server_makes_id = CONVERSATION_PATH.name in endpoint.options
        super().__init__(endpoint, key, opening)
        self._headers, self._body = _headers(endpoint), read_object(endpoint.options[BODY.name], BODY.label)
        self._opening = [{"role": "assistant", "content": opening}] if opening else []
        self.tells_tools = TOOLS_PATH.name in endpoint.options
        self._found = False
        self.empty_paths = [field for field in EVIDENCE_PATHS if field.name in endpoint.options]  # so far

    def url(self) -> str:
        return str(fill(self.endpoint.url, self._quoted()))

    def headers(self) -> dict[str, str]:
        sent = {
            name: text for name, text in self._headers.items() if self.key or "key" not in PLACEHOLDER.findall(text)
        }
        return dict(fill(sent, self._quoted() | {"key": self.key}))

    def body(self, question: str) -> object:
        messages = [*self._opening, *self.history, {"role": "user", "content": question}]
        with_ids = [{"id": f"{self.user_id}-{n}", **message} for n, message in enumerate(messages)]
        asked = {"question": question, "messages": messages, "messages_with_ids": with_ids}
        return fill(self._body, self._values() | asked | {"message_id": with_ids[-1]["id"]})

    def ask(self, question: str) -> Reply:
        self._found = False
        reply = super().ask(question)
        if not self._found:
            raise CallError(
                Cause.MALFORMED, Message("no event has text at {path}", path=self.endpoint.options[REPLY_PATH.name])
            )
        return reply

    def read(self, event: Event, answer: Answer) -> None:
        options = self.endpoint.options
        if USAGE_PATH.name in options:  # first, since a failure may have been billed too
            _read_usage(event, options[USAGE_PATH.name], answer)
        if ERROR_EVENT.name in options and is_event(event, options[ERROR_EVENT.name]):
            raise error_in(event)
        if event.name != PLAIN and is_event(event, options[STREAM_END.name]):
            answer.ended = True
            if not event.data.startswith("{"):
                return
        if at(event.json, "error"):
            raise error_in(event)
        if self.server_makes_id and isinstance(found := at(event.json, options[CONVERSATION_PATH.name]), str | int):
            self.conversation_id = self.conversation_id if found == "" else found
        self._read_evidence(event.json, answer)
        is_reply = REPLY_EVENT.name not in options or event.name == PLAIN or is_event(event, options[REPLY_EVENT.name])
        text = text_at(event.json, options[REPLY_PATH.name]) if is_reply else None
        if text is not None or answer.calls or answer.handed_over:
            answer.add(text)
            self._found = True
        if event.name == PLAIN and self._found:
            path, _, wanted = options[STREAM_END.name].partition("=")
            if wanted.strip() == "true" and at(event.json, path.strip()) is False:  # only the first of its lines came
                raise CallError(Cause.DROPPED, ENDED_EARLY)
            answer.ended = True

    def _read_evidence(self, frame: Any, answer: Answer) -> None:
        """Bots leave out what is empty, so nothing at a path that was given means that there was none."""
        options = self.endpoint.options
        self.empty_paths = [
            field for field in self.empty_paths if at(frame, options[field.name].partition("=")[0].strip()) is None
        ]
        if path := options.get(PASSAGES_PATH.name):
            answer.retrieved(at(frame, path) or [])
        if path := options.get(TOOLS_PATH.name):
            _read_calls(at(frame, path), answer)
        else:
            _read_ag_ui_call(frame, answer)
        if test := options.get(HAND_OVER_PATH.name):
            answer.handed_over = answer.handed_over or holds(frame, test)

    def _values(self) -> dict[str, object]:
        return {"key": self.key, "conversation_id": self.conversation_id, "user_id": self.user_id}

    def _quoted(self) -> dict[str, str]:
        return {name: quote(str(value), safe="", errors="replace") for name, value in self._values().items()}
