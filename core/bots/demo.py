"""The demo's shop bot: keyword retrieval over a FAQ file, in three versions of differing quality."""

import re
import time
import tomllib
from functools import cache

from msgspec import Struct, convert

from turnscore.core.paths import DATA
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.sessions import Reply

NOTHING = Evidence((), (), handed_over=False)


class Entry(Struct, frozen=True):
    keywords: list[str]  # each is a set of synonyms, separated by /
    answer: str
    v1: str | None = None  # what that version says instead; empty where it lacks the entry
    v2: str | None = None
    order: str | None = None  # what the order tool returns, where the answer needs it. v1 skips the tool

    def text(self, version: str) -> str:
        older = {"v1": self.v1, "v2": self.v2}.get(version)
        return self.answer if older is None else older

    def evidence(self, version: str) -> Evidence:
        """v1's documents are out of date. v2 retrieves the right ones, and misreads some."""
        passage = Passage(self.text(version) if version == "v1" else self.answer, "faq.md")
        tools = (ToolCall("get_order", {"latest": True}, self.order),) if self.order and version != "v1" else ()
        return Evidence((passage,), tools, handed_over=False)

    def hits(self, text: str) -> list[bool]:
        return [any(re.search(f"(?<![a-z]){word}", text) for word in words.split("/")) for words in self.keywords]


class Faq(Struct, frozen=True):
    fallback: str
    entries: list[Entry]


@cache
def _faq(language: str) -> Faq:
    return convert(tomllib.loads((DATA / "demo" / f"faq.{language}.toml").read_text("utf-8")), Faq)


class Conversation:
    def __init__(self, endpoint: Endpoint, key: str, opening: str | None) -> None:
        self.version = endpoint.model
        self.history = ""

    def send(self, question: str) -> Reply:
        question, asked_at = question.lower(), time.perf_counter()
        faq = _faq("zh-CN" if re.search("[\u4e00-\u9fff]", question) else "en")
        known = [entry for entry in faq.entries if entry.text(self.version)]
        best = max(known, key=lambda entry: self._relevance(entry, question))
        found = self._relevance(best, question) > (0, 0)
        if self.version != "v1":
            self.history += f"\n{question}"
        text, evidence = (best.text(self.version), best.evidence(self.version)) if found else (faq.fallback, NOTHING)
        return Reply(text, round(time.perf_counter() - asked_at, 4), evidence=evidence)

    def _relevance(self, entry: Entry, question: str) -> tuple[int, int]:
        """Every keyword must be met, at least one by this question; earlier questions may supply the rest."""
        now = entry.hits(question)
        if not any(now) or not all(entry.hits(f"{self.history}\n{question}")):
            return 0, 0
        return sum(now), len(now)
