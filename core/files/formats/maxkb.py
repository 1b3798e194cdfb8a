"""MaxKB's export of its chat log, in English or Chinese."""

import re

from turnscore.core.files.formats.reader import Reader, one_by_one, titled, without
from turnscore.core.files.records import Record

COLUMNS = {
    "question": ("userquestions", "用户问题", "用戶問題", "使用者問題"),
    "reply": ("answer", "回答"),
    "time": ("questiontime", "提问时间", "提問時間"),
}
PASSAGES = ("sectiontitlecontent", "分段标题内容", "分段標題內容")
FEEDBACK = ("userfeedback", "用户反馈", "用戶反饋", "用戶回饋", "使用者回饋")
VOTES = {"赞同": "up", "贊同": "up", "反对": "down", "反對": "down"}  # in Chinese, whatever the headers' language
BETWEEN_PASSAGES = re.compile(r"\r?\n(?:\*{10}|-{10})\r?\n")


def _turn(row: Record) -> Record:
    keys = {name: key for name, titles in COLUMNS.items() if (key := titled(row, *titles))}
    passages, feedback = titled(row, *PASSAGES), titled(row, *FEEDBACK)
    found = [_passage(text) for text in BETWEEN_PASSAGES.split(row[passages or ""] or "") if text.strip()]
    own = {"passages": found or None, "rating": VOTES.get((row.get(feedback or "") or "").strip())}
    return without(row, passages, feedback, *keys.values()) | {name: row[key] for name, key in keys.items()} | own


def _passage(text: str) -> Record:
    """Its title is on the line before it."""
    title, *rest = re.split(r":\r?\n", text, maxsplit=1)
    return {"text": rest[0], "source": title} if rest else {"text": title}


READER = Reader("MaxKB", lambda r: titled(r, *PASSAGES) and titled(r, *COLUMNS["question"]), one_by_one(_turn))
