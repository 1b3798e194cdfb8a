"""Each platform as its documentation or source describes it, as a handler for a loopback `Server`."""

import json
import threading
import uuid
from urllib.parse import parse_qs, urlsplit

from tests.support import Response, completion
from turnscore.core.bots import tidy_bot
from turnscore.core.values.endpoints import Endpoint

KEY, BOT_ID = "key-0123456789/abcdef", "7421"
TOKEN_CHARS = 2
EVENT_STREAM = "text/event-stream; charset=utf-8"


def event(data, name=""):
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return (f"event: {name}\n" if name else "").encode() + f"data: {text}\n\n".encode()


def stream(pieces):
    def chunks():
        for piece in pieces:
            yield b"%x\r\n%s\r\n" % (len(piece), piece)
        yield b"0\r\n\r\n"

    headers = {"Content-Type": EVENT_STREAM, "Transfer-Encoding": "chunked", "Connection": "keep-alive"}
    return Response(200, chunks(), headers)


def tokens(text):
    return [text[start : start + TOKEN_CHARS] for start in range(0, len(text), TOKEN_CHARS)]


def chunk(text, finish_reason=None):
    return event({"choices": [{"delta": {"content": text}, "index": 0, "finish_reason": finish_reason}]})


def dify(name, **fields):
    return event({"event": name, **fields})


def coze(name, content):
    return event({"type": "answer", "content": content}, f"conversation.message.{name}")


def ragflow(answer, **fields):
    return event({"code": 0, "data": {"answer": answer, **fields}})


def route(request):
    return urlsplit(request.path).path.partition("/v1")[2]


class Fake:
    """Replies with every question of the conversation so far. `fault(question, frames)` may give another response."""

    kind, path, scheme, streams, keeps_history, tokens_counted = "", "", "Bearer", True, True, False
    options, other_paths = (("id", BOT_ID),), ()

    def __init__(self, fault=lambda question, frames: None, say=" | ".join):
        self.fault, self.say, self.conversations, self.connections = fault, say, {}, set()

    def endpoint(self, url, **settings):
        return tidy_bot(Endpoint(self.kind, url, **{"options": dict(self.options)} | settings))

    def __call__(self, request):
        self.connections.add(threading.current_thread())
        if route(request) not in (self.path, *self.other_paths):
            return Response(404, b"Not found")
        if request.headers["Authorization"] != f"{self.scheme} {KEY}":
            return self.refuse("key")
        bot, conversation, question = self.parse(request)
        if bot != BOT_ID:
            return self.refuse("bot")
        conversation = conversation or self.create()
        history = self.history(conversation, request)
        frames = self.frames(conversation, self.say([*history, question]))
        response = self.fault(question, frames) or (stream(frames) if self.streams else Response(200, frames[0]))
        if response.status != 429:  # any other failure comes after the turn was taken
            history.append(question)
        return response

    def create(self):
        conversation = uuid.uuid4().hex
        self.conversations[conversation] = []
        return conversation

    def history(self, conversation, request):
        return self.conversations[conversation]

    def refuse(self, why):
        return Response({"key": 401, "bot": 404, "quota": 402}[why], {"detail": "Refused."})

    def error(self):
        return event({"error": {"message": "It broke."}})


class ClientMakesId(Fake):
    def history(self, conversation, request):
        return self.conversations.setdefault(conversation, [])


class OpenAI(Fake):
    kind, path, streams, keeps_history, tokens_counted = "openai", "/chat/completions", False, False, True

    def parse(self, request):
        assert request.body.get("stream", False) == self.streams
        return BOT_ID, "none", request.last

    def history(self, conversation, request):
        return [message["content"] for message in request.body["messages"][:-1] if message["role"] == "user"]

    def frames(self, conversation, text):
        return [json.dumps(completion(text).body, ensure_ascii=False).encode()]

    def error(self):
        return b'{"error": {"message": "It broke."}}'


class OpenAIStreamed(OpenAI):
    streams, options, error = True, (("stream", "on"),), Fake.error

    def frames(self, conversation, text):
        thought = event({"choices": [{"delta": {"role": "assistant", "content": None, "reasoning_content": "Hm."}}]})
        usage = event({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}})
        return [thought, *map(chunk, tokens(text)), chunk(None, "stop") + usage + event("[DONE]")]


class Dify(Fake):
    kind, path, tokens_counted = "dify", "/chat-messages", True

    def parse(self, request):
        assert request.body["response_mode"] == "streaming"
        assert isinstance(request.body["inputs"], dict)
        return BOT_ID, request.body["conversation_id"], request.body["query"]

    def history(self, conversation, request):
        """Another user does not see it."""
        return self.conversations.setdefault((conversation, request.body["user"]), [])

    def frames(self, conversation, text):
        def frame(name, **fields):
            return event({"event": name, "conversation_id": conversation, **fields})

        return [
            b"event: ping\n\n",
            frame("agent_thought", thought="Hm."),
            *(frame(("message", "agent_message")[n % 2], answer=token) for n, token in enumerate(tokens(text))),
            frame("message_end", metadata={"usage": {"prompt_tokens": 10, "completion_tokens": 5}}),
        ]

    def refuse(self, why):
        status, code = {"key": (401, "unauthorized"), "bot": (400, "app_unavailable")}.get(why, (400, None))
        return Response(status, {"code": code or "provider_quota_exceeded", "message": "Refused.", "status": status})

    def error(self):
        return event({"event": "error", "status": 500, "code": "internal_server_error", "message": "It broke."})


class Coze(Fake):
    kind, path, tokens_counted = "coze", "/v3/chat", True

    def parse(self, request):
        assert request.body["stream"] and request.body["auto_save_history"] and request.body["user_id"]
        [message], query = request.body["additional_messages"], parse_qs(urlsplit(request.path).query)
        return request.body["bot_id"], query.get("conversation_id", [""])[0], message["content"]

    def frames(self, conversation, text):
        def frame(name, **fields):
            if name.startswith("message"):
                fields |= {"role": "assistant", "content_type": "text"}
            return event({"id": "1", "conversation_id": conversation, **fields}, f"conversation.{name}")

        return [
            frame("chat.created", status="created", last_error={"code": 0, "msg": ""}),
            frame("message.completed", type="function_call", content="{}"),
            *(frame("message.delta", type="answer", content=token) for token in tokens(text)),
            frame("message.completed", type="answer", content=text),
            frame("message.completed", type="verbose", content='{"msg_type":"generate_answer_finish"}'),
            frame("message.completed", type="follow_up", content="Anything else?"),
            frame("chat.completed", status="completed", usage={"input_count": 10, "output_count": 5})
            + event('"[DONE]"', "done"),
        ]

    def refuse(self, why):
        body = {"code": {"key": 4100, "bot": 4200, "quota": 4011}[why], "msg": "Refused."}
        return Response(200, body, {"Content-Type": "application/json"})

    def error(self):
        chat = {"id": "1", "conversation_id": "c", "status": "failed", "last_error": {"code": 5000, "msg": "It broke."}}
        return event(chat, "conversation.chat.failed")


class FastGPT(ClientMakesId):
    kind, path = "fastgpt", "/api/v1/chat/completions"

    def parse(self, request):
        [message] = request.body["messages"]
        return request.body["appId"], request.body["chatId"], message["content"]

    def frames(self, conversation, text):
        usage = event({"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 1}})
        return [*map(chunk, tokens(text)), chunk(None, "stop"), usage, event("[DONE]")]

    def refuse(self, why):
        status = {"key": "unAuthApiKey", "bot": "appUnExist", "quota": "aiPointsNotEnough"}[why]
        return stream([event({"code": 514, "statusText": status, "message": "Refused."}, "error")])

    def error(self):
        return event({"message": "It broke."}, "error")


class RAGFlow(Fake):
    kind, path = "ragflow", "/api/v1/chat/completions"

    other_paths = (f"/api/v1/chats/{BOT_ID}/completions",)  # RAGFlow's own client asks here, in a session that it made

    def __call__(self, request):
        if route(request) != f"/api/v1/chats/{BOT_ID}/sessions":
            return super().__call__(request)
        session = Response(200, {"code": 0, "data": {"id": self.create(), "chat_id": BOT_ID}})
        return session if request.headers["Authorization"] == f"Bearer {KEY}" else self.refuse("key")

    def parse(self, request):
        bot = request.body["chat_id"] if route(request) == self.path else BOT_ID
        return bot, request.body.get("session_id"), request.body["question"]

    def frames(self, conversation, text):
        frames = [{"reference": {}, "session_id": conversation, **data} for data in self.answers(text)]
        return [event({"code": 0, "message": "", "data": data}) for data in [*frames, True]]

    def answers(self, text):
        thought = [{"answer": "", "start_to_think": True}, {"answer": "Hm."}, {"answer": "", "end_to_think": True}]
        deltas = [{**data, "final": False} for data in [*thought, *({"answer": token} for token in tokens(text))]]
        return [*deltas, {"answer": "", "final": True, "prompt": "…"}]

    def refuse(self, why):
        message = {"key": "Authentication error: API key is invalid!", "bot": "No authorization."}.get(why)
        return Response(200, {"code": 109 if message else 500, "message": message or "Insufficient Balance"})

    def error(self):
        return event({"code": 500, "message": "It broke.", "data": {"answer": "**ERROR**: It broke."}})


class OlderRAGFlow(RAGFlow):
    def answers(self, text):
        growing = [{"answer": f"<think>Hm.</think>{text[:end]}"} for end in range(0, len(text), TOKEN_CHARS)]
        return [*growing, {"answer": f"<think>Hm.</think>{text[:1]} ##0$${text[1:]} [ID:1]", "prompt": "…"}]


class Rasa(ClientMakesId):
    kind, path, streams = "rasa", "/webhooks/rest/webhook", False

    def parse(self, request):
        return BOT_ID, request.body["sender"], request.body["message"]

    def frames(self, conversation, text):
        return [json.dumps([{"recipient_id": conversation, "text": text}], ensure_ascii=False).encode()]

    def error(self):
        return b"[]"


class MaiAgent(Fake):
    kind, path, scheme = "maiagent", f"/api/v1/chatbots/{BOT_ID}/completions/", "Api-Key"

    def parse(self, request):
        assert request.body["is_streaming"] and request.body["conversation"] != ""
        return BOT_ID, request.body["conversation"], request.body["message"]["content"]

    def frames(self, conversation, text):
        return [event({"conversationId": conversation, "content": t, "done": not t}) for t in [*tokens(text), ""]]


class PlainHttp(ClientMakesId):
    """The generic platform with every default."""

    kind, streams, options, error = "http", False, (), OpenAI.error

    def parse(self, request):
        return BOT_ID, request.body["conversation_id"], request.body["question"]

    def frames(self, conversation, text):
        return [json.dumps({"answer": text}, ensure_ascii=False).encode()]


class StreamedHttp(Fake):
    kind, scheme = "http", "Token"
    options = (
        ("headers", "authorization: Token {{key}}"),
        ("body", '{"input": [{"text": "Q: {{ question }}"}], "thread": "{{conversation_id}}"}'),
        ("reply_path", "$.out[0].text"),
        ("conversation_path", "meta.thread"),
        ("stream_end", "state=finished"),
    )

    def parse(self, request):
        return BOT_ID, request.body["thread"], request.body["input"][0]["text"].removeprefix("Q: ")

    def frames(self, conversation, text):
        pieces = (event({"out": [{"text": token}]}) for token in ["", *tokens(text)])
        return [b": hello\n\n", event({"meta": {"thread": conversation}}), *pieces, event({"state": "finished"})]


FAKES = [OpenAI, OpenAIStreamed, Dify, Coze, FastGPT, RAGFlow, OlderRAGFlow, Rasa, MaiAgent, PlainHttp, StreamedHttp]
