"""Text in three languages. The English is the key; `data/locales/*.toml` gives the two Chinese forms."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from string import Formatter
from typing import Literal

from turnscore.core.paths import DATA

Language = Literal["en", "zh-CN", "zh-TW"]
LANGUAGES: dict[Language, str] = {"en": "English", "zh-CN": "简体中文", "zh-TW": "繁體中文"}


@cache
def catalogue() -> dict[str, list[str]]:
    files = sorted((DATA / "locales").glob("*.toml"))
    return {english: chinese for file in files for english, chinese in tomllib.loads(file.read_text("utf-8")).items()}


class PluralFormatter(Formatter):
    """In "{n:,} {n:case|cases}", the format spec with a bar gives its first form for 1 and its second otherwise."""

    def format_field(self, value: object, format_spec: str) -> str:
        singular, bar, plural = format_spec.partition("|")
        if not bar:
            return format(value, format_spec)
        return singular if value == 1 else plural


class Message:
    """A sentence whose language is chosen by whoever shows it. Its values may be messages too."""

    def __init__(self, english: str, /, **values: object) -> None:
        self.english, self.values = english, values

    def text(self, language: Language = "en") -> str:
        template = self.english
        if language != "en" and template in catalogue():
            template = catalogue()[template][language == "zh-TW"]
        values = {k: v.text(language) if isinstance(v, Message) else v for k, v in self.values.items()}
        return PluralFormatter().vformat(template, (), values)

    def __str__(self) -> str:
        return self.text()


Text = Message | str  # a string is someone's own words, or reads the same in every language


def in_language(text: Text, language: Language) -> str:
    return text if isinstance(text, str) else text.text(language)


class Joined(Message):
    def __init__(self, separator: str, parts: Iterable[Text]) -> None:
        self._separator, self._parts = separator, list(parts)
        super().__init__("")

    def text(self, language: Language = "en") -> str:
        return self._separator.join(in_language(part, language) for part in self._parts)


class UserError(Exception):
    """A refusal meant for the user's eyes. Any other exception that reaches a page or command is a bug."""

    def __init__(self, english: str, /, **values: object) -> None:
        self.message = Message(english, **values)
        super().__init__(str(self.message))


def language_of_locale(locale: str | None) -> Language:
    """Of one locale, such as zh_TW.UTF-8, or of the first in an Accept-Language header."""
    parts = re.split("[-_]", re.split("[,;.:]", (locale or "").lower())[0])
    if parts[0] != "zh":
        return "en"
    return "zh-TW" if "hans" not in parts and {"hant", "tw", "hk", "mo"} & set(parts) else "zh-CN"
