"""FastGPT's export of its chat logs, and the records that its API gives for one chat."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from turnscore.core.files.formats.reader import Numbered, Reader, has, inside, one_by_one, without
from turnscore.core.files.records import DECODER, Record

# Its headers are in the user's language, and the user chooses the columns, so these two are known by their cells.
DETAILS = re.compile(r'\[\s*\{\s*"id":\s*"\w+",\s*"value":\s*\[')
FEEDBACK = re.compile(r'\{\s*"good":\s*\[')
CITATION = re.compile(r"\[[0-9a-f]{24}\]\((?:CITE|QUOTE)\)")


def _column(record: Record, start: re.Pattern[str]) -> str | None:
    return next((key for key, cell in record.items() if isinstance(cell, str) and start.match(cell)), None)


def _chat(row: Record) -> Record:
    """The export does not say who speaks: the user and the bot take turns."""
    details, feedback = _column(row, DETAILS), _column(row, FEEDBACK)
    items = DECODER.decode(row[details or ""])
    votes = DECODER.decode(row[feedback]) if feedback else {}
    rating = "down" if votes.get("bad") else "up" if votes.get("good") else None
    messages = [_message(item, by_bot=index % 2 == 1) for index, item in enumerate(items)]
    return without(row, details, feedback) | {"messages": messages, "fields": {"rating": rating}}


def _chats(records: Numbered) -> Iterator[tuple[int, Record]]:
    chats: dict[Any, Numbered] = defaultdict(list)
    for place, item in records:
        chats[item.get("chatId")].append((place, item))
    for chat_id, items in chats.items():
        messages = []
        for _, item in items:
            rating = "down" if item.get("userBadFeedback") else "up" if item.get("userGoodFeedback") else None
            if item["obj"] != "System":
                messages.append(_message(item, item["obj"] == "AI") | {"time": item.get("time"), "rating": rating})
        yield items[0][0], {"session_id": chat_id, "messages": messages}


def _message(item: Record, by_bot: bool) -> Record:
    """Its reasoning is a part of its own, which is left out."""
    parts = item["value"]
    text = "\n".join(filter(None, (inside(part, "text", "content") for part in parts)))
    if not by_bot:
        return {"role": "user", "content": text}
    tools = [tool for part in parts for tool in part.get("tools") or filter(None, [part.get("tool")])]
    lists = [item.get("totalQuoteList"), *(node.get("quoteList") for node in item.get("responseData") or ())]
    quotes = [quote for each in lists for quote in each or () if quote.get("q")]
    passages = [
        {"text": f"{quote['q']}\n{quote.get('a') or ''}", "source": quote.get("sourceName")} for quote in quotes
    ]
    return {
        "role": "assistant",
        "content": CITATION.sub("", text),
        "tool_calls": tools or None,
        "passages": list({each["text"]: each for each in passages}.values()) or None,
    }


TABLE = Reader("FastGPT", lambda r: _column(r, DETAILS), one_by_one(_chat))
RECORDS = Reader("FastGPT", lambda r: has(r, "obj", "value") and isinstance(r["value"], list), _chats)
