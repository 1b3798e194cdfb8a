"""Text on the page: in the reader's language, and never read as Markdown where it comes from outside."""

import re
from datetime import datetime

import streamlit as st

from turnscore.core.values.i18n import Language, Message, language_of_locale
from turnscore.core.values.plans import shortened
from turnscore.core.workspace import shared_store, team_zone

PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def language() -> Language:
    chosen: Language | None = st.session_state.get("language")
    return chosen or language_of_locale(st.context.locale)


def t(english: str, /, **values: object) -> str:
    """For labels, captions and other places that read Markdown. Text values are escaped."""
    shown = {k: say(v) if isinstance(v, Message) else escape(v) if isinstance(v, str) else v for k, v in values.items()}
    return t_plain(english, **shown)


def t_plain(english: str, /, **values: object) -> str:
    """For options, placeholders, grids, charts and other places that show text as it is."""
    return Message(english, **values).text(language())


def say(message: Message) -> str:
    """A message from core, for a place that reads Markdown."""
    return escape(message.text(language()))


def escape(text: str) -> str:
    """Streamlit turns :name: into icons and emoji even when it is escaped, so a word joiner follows a colon."""
    return re.sub(r":(?=[\w+\\])(?!\d)", ":\u2060", PUNCTUATION.sub(r"\\\g<0>", text))


def one_line(text: str, most: int = 110) -> str:
    return shortened(" ".join(text.split()), most)


def local(moment: datetime) -> datetime:
    """The same moment in the team's time zone, which the frame looks up once a run."""
    return moment.astimezone(st.session_state.get("zone") or team_zone(shared_store()))


def when(moment: datetime | None) -> str:
    return f"{local(moment):%Y-%m-%d %H:%M}" if moment else ""
