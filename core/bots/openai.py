"""Any OpenAI-compatible endpoint. It keeps no history, so every call carries the whole conversation."""

import re
from typing import Any
from uuid import uuid4

from msgspec.structs import replace

from turnscore.core.bots.kit.answers import Answer, read_chunk, receive
from turnscore.core.bots.kit.platform import HAND_OVER_TOOL, ON, Field, Platform
from turnscore.core.calls.completions import NO_THINKING, wants_no_thinking
from turnscore.core.calls.http import model_headers
from turnscore.core.calls.retrying import DETAIL_CHARS
from turnscore.core.calls.settings import read_object, read_typed_json, url_under
from turnscore.core.calls.sse import Event
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import Evidence, ToolCall, as_text
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.recorded import TakesRecordedTools
from turnscore.core.values.sessions import Reply

STREAM = Field("stream", Message("Stream replies"), Message("Measures the time to the first token."), "toggle")
TOOLS = Field(
    "tools",
    Message("Tools (JSON)"),
    Message("The list that your own code sends as “tools”."),
    "lines",
    example='[{"name": "get_order", "description": "…", "parameters": {…}}]',
    evidence=True,
)
TOOL_RESULTS = Field(
    "tool_results",
    Message("Tool results (JSON)"),
    Message("What each tool returns, by its name. A call to a tool with no result here is itself the reply."),
    "json",
    example='{"get_order": {"status": "shipped"}}',
    evidence=True,
)
MOST_ROUNDS = 5
NO_RESULT = "No result is available."
ABOUT_THE_ORDER = re.compile(r"\balternat(e|ing)\b|\b(first|start|begin)\b.*\buser\b", re.IGNORECASE)
SILENCE = "..."  # in no language; an empty message is refused too

Messages = list[dict[str, Any]]


def _tools(endpoint: Endpoint) -> list[dict[str, Any]]:
    """A function's bare definition is wrapped as the API wants it."""
    typed = read_typed_json(endpoint.options.get(TOOLS.name) or "[]", TOOLS.label)
    tools = typed if isinstance(typed, list) else [typed]
    if not all(isinstance(tool, dict) and tool.keys() & {"type", "name"} for tool in tools):
        raise UserError("“{field}” must list tools, each with a name.", field=TOOLS.label)
    return [{"type": "function", "function": tool} if "type" not in tool else tool for tool in tools]


def _check(endpoint: Endpoint) -> None:
    _tools(endpoint)


PLATFORM = Platform(
    Message("OpenAI-compatible"),
    "https://api.example.com/v1",
    Message("For any server with OpenAI's chat completions API. Each call carries the whole conversation."),
    (STREAM, TOOLS, TOOL_RESULTS, HAND_OVER_TOOL),
    is_model=True,
    check=_check,
)


class Conversation(TakesRecordedTools):
    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None:
        self._endpoint, self._key = endpoint, key
        self._url = url_under(endpoint.url, "/chat/completions")
        self._history: Messages = [{"role": "assistant", "content": opening}] if opening else []
        self._parameters = endpoint.parameters | ({"tools": tools} if (tools := _tools(endpoint)) else {})
        results = read_object(endpoint.options.get(TOOL_RESULTS.name, ""), TOOL_RESULTS.label)
        self._results = {name: as_text(result) for name, result in results.items()}

    def send(self, question: str) -> Reply:
        """Runs the bot's tool loop for as long as there is a result for every call."""
        messages, rounds = [*self._history, {"role": "user", "content": question}], list[Reply]()
        while True:
            answer = self._ask_as_wanted(messages)
            reply, calls = answer.reply(), [call for call in answer.calls.values() if call["function"]["name"]]
            names = {call["function"]["name"] for call in calls}
            hands_over = self._endpoint.options.get(HAND_OVER_TOOL.name) in names
            made = reply.evidence.tools or ()  # blank arguments are none here, and elsewhere are not told
            found = [self._result_of(call) for call in made]
            has_room = len(rounds) + 1 < MOST_ROUNDS + len(self.recorded or ())
            goes_on = bool(names) and None not in found and has_room and not hands_over
            results = [result if goes_on else None for result in found]
            tools = (
                replace(it, arguments=it.arguments or {}, result=result)
                for it, result in zip(made, results, strict=True)
            )
            rounds.append(replace(reply, evidence=Evidence(tools=tuple(tools))))
            if calls:
                messages += _tool_messages(reply.text, calls, results, answer.notes.get("reasoning"))
            if not goes_on:
                # Strict servers want the assistant to speak between a tool's message and the user's.
                self._history = [*messages, {"role": "assistant", "content": SILENCE if calls else reply.text}]
                return _joined(rounds)

    def _result_of(self, call: ToolCall) -> str | None:
        recorded = self.recorded.result(call.name, call.arguments) if self.recorded else None
        return self._results.get(call.name) if recorded is None else recorded

    def _ask_as_wanted(self, messages: Messages) -> Answer:
        """Where the server's refusal says what to change, changes that, in `messages` too."""
        while True:
            try:
                return self._ask(messages)
            except CallError as error:
                if messages[0]["role"] != "user" and _wants_the_user_first(error):
                    messages.insert(0, {"role": "user", "content": SILENCE})
                elif wants_no_thinking(error) and not NO_THINKING.keys() & self._parameters.keys():
                    self._parameters |= NO_THINKING
                else:
                    raise

    def _ask(self, messages: Messages) -> Answer:
        endpoint = self._endpoint
        system = [{"role": "system", "content": endpoint.prompt}] if endpoint.prompt else []
        body = {**self._parameters, "model": endpoint.model, "messages": system + messages}
        if endpoint.options.get(STREAM.name) == ON:
            body = {"stream_options": {"include_usage": True}, **body, "stream": True}
        return receive(self._url, model_headers(self._url, self._key), body, endpoint.timeout, _read, {})


def _tool_messages(text: str, calls: Messages, results: list[str | None], reasoning: str | None) -> Messages:
    """Every call needs its tool's message. Thinking models want their reasoning, and any signature in a call, back."""
    calls = [{"id": uuid4().hex[:9], "type": "function"} | call for call in calls]
    for call in calls:
        call.pop("index", None)
        call["function"]["arguments"] = call["function"]["arguments"] or "{}"
    said = {"role": "assistant", "content": text or None, "tool_calls": calls}
    return [said | ({"reasoning_content": reasoning} if reasoning else {})] + [
        {"role": "tool", "tool_call_id": call["id"], "content": NO_RESULT if result is None else result}
        for call, result in zip(calls, results, strict=True)
    ]


def _joined(rounds: list[Reply]) -> Reply:
    """The user reads what every round said, and waits for them all."""
    first_token, seconds = None, 0.0
    for reply in rounds:
        if first_token is None and reply.first_token_seconds is not None:
            first_token = round(seconds + reply.first_token_seconds, 4)
        seconds = round(seconds + reply.seconds, 4)
    text = "\n".join(reply.text for reply in rounds if reply.text)
    tools = tuple(call for reply in rounds for call in reply.evidence.tools or ())
    return Reply(text, seconds, first_token, evidence=Evidence(tools=tools))


def _wants_the_user_first(error: CallError) -> bool:
    """Strict chat templates refuse an opening, some servers with a 400 and some with a 500."""
    return error.cause in (Cause.REJECTED, Cause.SERVER) and bool(ABOUT_THE_ORDER.search(error.detail[:DETAIL_CHARS]))


def _read(event: Event, answer: Answer) -> None:
    answer.count(event.json.get("usage"))  # first, since a reply that is refused below was billed too
    if read_chunk(event, answer):  # some servers end on the finish reason, with no [DONE]
        answer.ended = True
    for choice in (event.json.get("choices") or ())[:1]:
        if reasoning := (choice.get("delta") or choice.get("message") or {}).get("reasoning_content"):
            answer.notes["reasoning"] = answer.notes.get("reasoning", "") + reasoning
