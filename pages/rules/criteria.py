"""A rule's criteria on the page: as text, or as the changes from other criteria."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from html import escape
from typing import TypeVar

import streamlit as st

from turnscore.core.analysis.formats import exact_percent
from turnscore.core.judging.checks import label
from turnscore.core.store.rules import texts_of
from turnscore.core.values.language import HAN
from turnscore.core.values.scores import Criteria, VerifiedExample
from turnscore.pages.widgets.scores import COLOURS, score_html
from turnscore.pages.widgets.text import language, one_line, t_plain

T = TypeVar("T")

WORD = re.compile(rf"[^\W{HAN}]+\s*|.", re.DOTALL)  # Chinese has no spaces, so it is compared by character
SHORTEST_KEPT = 3  # fewer words than this between two changes are a coincidence, and chop the sentence up
TINTS = {"del": COLOURS[0], "ins": COLOURS[2]}


def show_diff(old: Criteria, new: Criteria) -> None:
    """Removed text is struck through and added text underlined."""
    before = texts_of(old)
    rows = [(score_html(score), changes_html(before[score], text)) for score, text in texts_of(new).items()]
    thresholds = t_plain(
        "A 2 needs {usable} of the key content, and a 1 needs {basic}",
        usable=_threshold(old.thresholds.usable, new.thresholds.usable),
        basic=_threshold(old.thresholds.basic, new.thresholds.basic),
    )
    checks = (_marked(tag, label(each).text(language())) for tag, each in _changes(old.checks, new.checks))
    others = {
        t_plain("Whole session"): changes_html(old.session, new.session),
        t_plain("Background"): changes_html(old.background, new.background),
        t_plain("Examples"): _examples_html(old.examples, new.examples),
        t_plain("Key-content judge"): thresholds,
        t_plain("Checks"): "<br>".join(checks),
    }
    rows += [(f'<span class="faint">{name}</span>', html) for name, html in others.items() if html]
    cells = "".join(f'<div class="note">{cell}</div>' for row in rows for cell in row)
    st.html(f'<div style="display: grid; grid-template-columns: max-content 1fr; gap: .6rem 1rem">{cells}</div>')


def show_criteria(criteria: Criteria) -> None:
    show_diff(criteria, criteria)


def _changes(old: Sequence[T], new: Sequence[T]) -> Iterator[tuple[str, T]]:
    yield from (("del", each) for each in old if each not in new)
    yield from (("" if each in old else "ins", each) for each in new)


def _examples_html(old: Sequence[VerifiedExample], new: Sequence[VerifiedExample]) -> str:
    """A line each, which opens to the whole."""
    html = ""
    for tag, each in _changes(old, new):
        said = [text for turn in each.turns for text in (turn.question, turn.reply, turn.expected) if text]
        title = _marked(tag, one_line(said[0]) if said else "")
        body = "".join(f"<p>{escape(text)}</p>" for text in said) + f'<p class="faint">{escape(each.reason)}</p>'
        html += f"<details><summary>{score_html(each.score)} {title}</summary>{body}</details>"
    return html


def changes_html(old: str, new: str) -> str:
    before, after = WORD.findall(old), WORD.findall(new)
    html, i, j = "", 0, 0
    for start, new_start, size in SequenceMatcher(None, before, after).get_matching_blocks():
        at_an_end = start == new_start == 0 or (start + size, new_start + size) == (len(before), len(after))
        if size >= SHORTEST_KEPT or at_an_end:
            html += _marked("del", "".join(before[i:start])) + _marked("ins", "".join(after[j:new_start]))
            html += escape("".join(before[start : start + size]))
            i, j = start + size, new_start + size
    return html


def _threshold(old: float, new: float) -> str:
    before, after = exact_percent(old), exact_percent(new)
    return after if old == new else f"{_marked('del', before)} {_marked('ins', after)}"


def _marked(tag: str, text: str) -> str:
    if not (tag and text):
        return escape(text)
    return f'<{tag} style="background: {TINTS[tag]}33; text-underline-offset: .25em">{escape(text)}</{tag}>'
