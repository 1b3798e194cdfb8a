"""Dify's apps of every type. Streamed, because agents have no blocking mode."""

import json
import re
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from turnscore.core.bots.kit.answers import Answer, error_in
from turnscore.core.bots.kit.hosted import Hosted
from turnscore.core.bots.kit.platform import HAND_OVER_TOOL, VARIABLES, Platform
from turnscore.core.calls import http
from turnscore.core.calls.refusals import RefusalError
from turnscore.core.calls.settings import url_under
from turnscore.core.calls.sse import CLOSE, Event
from turnscore.core.values.base import digest
from turnscore.core.values.evidence import as_text
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message
from turnscore.core.values.sessions import Reply

PLATFORM = Platform(
    Message("Dify"),
    "https://api.dify.ai/v1",
    Message("The address and the key are on the app's API Access page. The key says which app is called."),
    (VARIABLES, HAND_OVER_TOOL),
)
CHAT, WORKFLOW, COMPLETION = "/chat-messages", "/workflows/run", "/completion-messages"
NEXT_ROUTE = {CHAT: ('"not_chat_app"', WORKFLOW), WORKFLOW: ('"not_workflow_app"', COMPLETION)}
ANSWERED_INSTEAD = re.compile("moderation|annotation", re.IGNORECASE)  # the flow is stopped, and a set reply is sent
UNTOLD = (CallError, ValueError, LookupError, TypeError, AttributeError)  # the app's settings cannot be had


class App(NamedTuple):
    route: str = CHAT
    question_input: str = ""  # apps other than chats take the question as one of their variables


_apps: dict[str, App] = {}  # as found out by earlier sessions


class Conversation(Hosted):
    tells_tools = True
    errors: ClassVar = {
        Cause.KEY: r'"unauthorized"|"provider_not_initialize"',
        Cause.MODEL: r'"(app_unavailable|not_\w+_app|model_currently_not_support|\w+_not_published)"'
        r"|(workflow|app) (is )?not (published|initialized)",
        Cause.QUOTA: r'\A(?!.*"event").*"rate_limit_error"',  # the plan's; as an event, it is the model's rate limit
        Cause.RATE_LIMITED: r'"status": ?429',
        Cause.SERVER: "Conversation Not Exists",  # a 404, but of one session alone
    }
    _app, _cited_nothing = App(), False

    def url(self, route: str = "") -> str:
        address = urlsplit(self.endpoint.url)
        base = re.sub(f"({CHAT}|{WORKFLOW}|{COMPLETION})/?$", "", address.path)
        return url_under(address._replace(path=base).geturl(), route or self._app.route)

    def body(self, question: str) -> object:
        asked = {name: question for name, value in self.variables.items() if value == "{{question}}"}
        if self._app.route != CHAT:
            inputs = self.variables | (asked or {self._app.question_input: question})
            return {"inputs": inputs, "response_mode": "streaming", "user": self.user_id}
        return {
            "inputs": self.variables | asked,
            "query": question,
            "response_mode": "streaming",
            "conversation_id": self.conversation_id,
            "user": self.user_id,
            "auto_generate_name": False,  # a title would cost the team one more model call
        }

    def ask(self, question: str) -> Reply:
        """The key alone says what type the app is, and Dify refuses the routes of the other types."""
        known_as = digest(self.endpoint.url, self.key, self.variables)
        self._app = _apps.get(known_as, App())
        while True:
            try:
                reply = super().ask(question)
            except RefusalError as error:
                code, route = NEXT_ROUTE.get(self._app.route, ("", ""))
                if not route or code not in error.text:
                    _apps.pop(known_as, None)  # the app's variables may have changed
                    raise
                self._app = App(route, self._app.question_input or self._first_text_input())
            else:
                if self._app.route != CHAT:
                    _apps[known_as], self.conversation_id = self._app, None  # it has no conversations
                if reply.evidence.passages is None and self._cited_nothing and self._cites():
                    return replace(reply, evidence=replace(reply.evidence, passages=()))
                return reply

    def _settings(self) -> Any:
        return json.loads(http.get(self.url("/parameters"), self.headers(), self.endpoint.timeout))

    def _cites(self) -> bool:
        """With citations switched off, the list of passages is empty whatever was retrieved."""
        with suppress(*UNTOLD):
            return self._settings()["retriever_resource"]["enabled"] is True
        return False

    def _first_text_input(self) -> str:
        with suppress(*UNTOLD):
            form = self._settings()
            texts = [entry.get("paragraph") or entry.get("text-input") for entry in form["user_input_form"]]
            free = [text for text in texts if text and text["variable"] not in self.variables]
            return str(min(free, key=lambda text: not text.get("required"))["variable"])
        return "query"

    def read(self, event: Event, answer: Answer) -> None:
        frame = event.json
        self.conversation_id = frame.get("conversation_id") or self.conversation_id
        answer.handed_over = bool(answer.handed_over)
        match name := frame.get("event") or event.name:
            case "message" | "agent_message" if frame:
                # An agent streams its answer, and may then send it whole as a message.
                repeats = answer.notes.setdefault("first", name) == "agent_message" and name == "message"
                (answer.replace if repeats and frame["answer"] else answer.add)(frame["answer"])
            case "text_chunk" if self._app.route == WORKFLOW:
                answer.add(frame["data"]["text"])
            case "message_replace":
                answer.replace(frame["answer"])
                answer.notes["replaced"] = True
            case "message_end":
                answer.count((metadata := frame.get("metadata") or {}).get("usage"))
                answer.retrieved(metadata.get("retriever_resources") or None)
                self._cited_nothing = metadata.get("retriever_resources") == []
                answer.ended = True
            case "human_input_required" | "workflow_paused":
                answer.handed_over = True
                answer.ended |= name == "workflow_paused"
            case "error":
                raise error_in(event)
            case "workflow_finished":
                self._finish(event, answer)
            case _:
                answer.ended |= name == CLOSE and answer.handed_over
                with suppress(LookupError, TypeError, AttributeError):  # a side note in another form spoils no reply
                    _read_evidence(name, frame, answer)

    def _finish(self, event: Event, answer: Answer) -> None:
        run = event.json.get("data", {})
        answered = answer.notes.get("replaced") or ANSWERED_INSTEAD.search(run.get("error") or "")
        if run.get("status") == "failed" or (run.get("status") == "stopped" and not answered):
            raise error_in(event)
        if self._app.route == WORKFLOW:
            outputs = run.get("outputs") or {}
            named = [outputs[name] for name in ("answer", "reply", "text", "output", "result") if name in outputs]
            texts = [value for value in named or outputs.values() if isinstance(value, str)]
            if texts or (outputs and not answer.pieces):
                answer.replace("\n".join(texts[:1] if named else texts) if texts else as_text(outputs))
            answer.ended = True


def _read_evidence(name: str, frame: dict[str, Any], answer: Answer) -> None:
    if name == "agent_thought":  # sent again as the step goes on, and a step may call several tools
        for tool in filter(None, frame["tool"].split(";")):
            arguments, result = (_part_for(tool, frame.get(part)) for part in ("tool_input", "observation"))
            answer.call((frame.get("id"), frame.get("position"), tool)).update(
                name=tool, arguments=arguments, result=result
            )
    elif name == "agent_log":
        log = frame["data"]["data"]["output"]
        call = {"name": log["tool_call_name"], "arguments": log.get("tool_call_input"), "result": log["tool_response"]}
        answer.call(frame["data"].get("id") or len(answer.calls)).update(call)
    elif name == "node_finished" and (node := frame["data"])["node_type"] == "tool":
        result = (
            (outputs := node.get("outputs") or {}).get("text") or outputs.get("json") or outputs or node.get("error")
        )
        answer.call(len(answer.calls)).update(name=node["title"], arguments=node.get("inputs"), result=result)
    elif name == "node_finished" and node["node_type"] == "knowledge-retrieval":
        found = node["outputs"]["result"]
        answer.retrieved([{"text": each["content"], "source": each.get("title")} for each in found])


def _part_for(tool: str, text: Any) -> object:
    """Inputs and results come as JSON text with a part for each tool, or else as they are."""
    with suppress(ValueError, LookupError, TypeError):
        return json.loads(text)[tool]
    return text or None
