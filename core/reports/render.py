"""Blocks as HTML. Every value is escaped, and a `Message` is put into the reader's language."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from turnscore.core.reports.blocks import Block, Section, Text
from turnscore.core.reports.evidence import checks_html, evidence_html
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.scores import SCORES

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(__file__).parent
BLOCK_STYLE = FOLDER / "blocks.css"
MOST_TURNS, MOST_CHARACTERS = 30, 2_000  # of a conversation, and of one message
WORDS = {
    "user": Message("User"),
    "bot": Message("Bot"),
    "empty": Message("(empty)"),
    "expected": Message("Expected answer"),
    "scenario": Message("Scenario"),
    "outcome": Message("Expected outcome"),
    "opening": Message("The script's opening, not scored"),
    "unanswered": Message("User, no reply"),
    "judge": Message("Judge"),
    "verified": Message("Verified"),
    "cut": Message("(shortened; the rest is in the dashboard)"),
}


def render_report(title: Text, sections: Sequence[Section], language: Language) -> bytes:
    made = Message("Made by turnscore on {time}", time=moment(datetime.now(UTC)))
    template = _environment(language).get_template("report.html")
    return template.render(title=title, made=made, sections=sections, language=language).encode()


def render_blocks(blocks: Sequence[Block], language: Language) -> str:
    """For a page, which also needs `BLOCK_STYLE`."""
    return _environment(language).get_template("blocks.html").render(blocks=blocks)


def moment(time: datetime) -> str:
    """A report travels, so it names its time zone."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


@cache
def _environment(language: Language) -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value.text(language) if isinstance(value, Message) else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=WORDS, scores=SCORES, most_turns=MOST_TURNS, most_characters=MOST_CHARACTERS)
    environment.globals.update(
        {draw.__name__: partial(draw, language=language) for draw in (evidence_html, checks_html)}
    )
    environment.filters["kind"] = lambda value: type(value).__name__
    environment.filters["share"] = "{:.2%}".format
    return environment
