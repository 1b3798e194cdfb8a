"""The exports of Open WebUI, LibreChat and ChatGPT. Each keeps a tree of messages, of which the user saw one branch."""

import re
from collections.abc import Iterator
from typing import Any

from turnscore.core.files.formats.messages import with_results
from turnscore.core.files.formats.reader import Reader, has, inside, one_by_one
from turnscore.core.files.records import Record, is_objects

FOLDED = re.compile(r'<details\s+type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)\s*', re.DOTALL)


def _branch(nodes: dict[Any, Record], leaf: Any, parent_key: str) -> list[Record]:
    """From the first message to `leaf`, which leaves out regenerated replies and edited questions."""
    nodes, branch = dict(nodes), []
    while node := nodes.pop(leaf, None):
        branch.append(node)
        leaf = node.get(parent_key)
    return branch[::-1]


def _asked(content: Any, time: Any) -> Record:
    return {"role": "user", "content": content, "time": time}


def _open_webui(export: Record) -> Record:
    chat = export["chat"]
    branch = _branch(inside(chat, "history", "messages") or {}, inside(chat, "history", "currentId"), "parentId")
    rows = [
        _asked(each.get("content"), each.get("timestamp") or export.get("created_at"))
        if each["role"] == "user"
        else _open_webui_reply(each)
        for each in branch or chat.get("messages") or ()
        if each["role"] == "user" or (each["role"] == "assistant" and (each.get("content") or not each.get("error")))
    ]
    about = {"session_id": export.get("id"), "tags": inside(export, "meta", "tags")}
    return about | {"fields": {"user": export.get("user_id")}, "messages": rows}


def _open_webui_reply(message: Record) -> Record:
    steps = with_results(message["output"]) if is_objects(message.get("output")) else []
    passages = [
        {"text": text, "source": inside(each, "source", "name")}
        for each in message.get("sources") or message.get("citations") or ()
        for text in each.get("document") or ()
    ]
    written = [part for step in steps if step.get("type") == "message" for part in step["content"]]
    return {
        "role": "assistant",
        "content": FOLDED.sub("", message.get("content") or "").strip() or written,
        "passages": passages or None,
        "tool_calls": [call for step in steps for call in step.get("tool_calls", ())] or None,
        "model": message.get("model"),
        "rating": {"1": "up", "-1": "down"}.get(inside(message, "annotation", "rating")),
    }


def _is_librechat(export: Record) -> bool:
    listed = export.get("messages") or export.get("messagesTree") or []
    return "conversationId" in export and is_objects(listed) and "isCreatedByUser" in listed[0]


def _librechat(export: Record) -> Record:
    messages = list(_with_children(export.get("messages") or export["messagesTree"]))
    newest = max(reversed(messages), key=lambda each: each.get("createdAt") or "")
    branch = _branch({each["messageId"]: each for each in messages}, newest["messageId"], "parentMessageId")
    rows = [
        _asked(each.get("text"), each.get("createdAt")) if each["isCreatedByUser"] else _librechat_reply(each)
        for each in branch
        if not each.get("error")
    ]
    return {"session_id": export["conversationId"], "endpoint": export.get("endpoint"), "messages": rows}


def _with_children(messages: list[Record]) -> Iterator[Record]:
    waiting = messages[::-1]
    while waiting:
        yield (message := waiting.pop())
        waiting += (message.get("children") or [])[::-1]


def _librechat_reply(message: Record) -> Record:
    parts = [part for part in message.get("content") or () if part]
    texts = [inside(part, "text", "value") or part.get("text") for part in parts if part.get("type") == "text"]
    return {
        "role": "assistant",
        "content": "\n".join(filter(None, texts)) or message.get("text") or "",
        "tool_calls": [part["tool_call"] for part in parts if part.get("tool_call")] or None,
        "rating": inside(message, "feedback", "rating"),
    }


def _chatgpt(export: Record) -> Record:
    nodes = export["mapping"]
    rows = []
    for node in _branch(nodes, export.get("current_node") or list(nodes)[-1], "parent"):
        role, parts = inside(node, "message", "author", "role"), inside(node, "message", "content", "parts")
        text = "\n".join(part for part in parts or () if isinstance(part, str))
        if text and role == "user":
            rows.append(_asked(text, node["message"].get("create_time") or export["create_time"]))
        elif text and role == "assistant" and node["message"].get("recipient", "all") == "all":  # and not a tool
            rows.append({"role": role, "content": text})
    return {"session_id": export.get("conversation_id") or export.get("id"), "messages": rows}


OPEN_WEBUI = Reader(
    "Open WebUI", lambda r: inside(r, "chat", "history") or inside(r, "chat", "models"), one_by_one(_open_webui)
)
LIBRECHAT = Reader("LibreChat", _is_librechat, one_by_one(_librechat))
CHATGPT = Reader("ChatGPT", lambda r: has(r, "mapping", "create_time"), one_by_one(_chatgpt))
