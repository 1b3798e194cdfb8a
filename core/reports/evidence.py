"""What a bot did for a reply, and how its checks went, as HTML for the dashboard and the reports. Text is escaped."""

import json
from html import escape
from pathlib import Path

from turnscore.core.analysis.summary import CAUSES
from turnscore.core.judging.checks import label
from turnscore.core.judging.key_content.passages import key_spans
from turnscore.core.values.evidence import Passage, ToolCall
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.scores import Grade
from turnscore.core.values.sessions import Turn

STYLE = Path(__file__).with_suffix(".css")
MOST_ITEMS, MOST_CHARACTERS = 20, 4_000  # of a reply's passages or calls, and of each
CUT = Message("(shortened; an export has all of it)")


def evidence_html(turn: Turn, language: Language) -> str:
    """Folded. "There were none" is said of passages, since it explains a failure; "not told" shows nothing."""
    evidence, parts = turn.evidence, []
    if evidence.passages:
        items = [_passage(passage, turn, language) for passage in evidence.passages[:MOST_ITEMS]]
        count = len(evidence.passages)
        parts.append(_fold(Message("{n:,} {n:passage|passages} retrieved", n=count), items, count, language))
    elif evidence.passages is not None:
        parts.append(_line(Message("No passage was retrieved"), language))
    if evidence.tools:
        names = ", ".join(dict.fromkeys(call.name for call in evidence.tools[:MOST_ITEMS]))
        items = [_call(call, language) for call in evidence.tools[:MOST_ITEMS]]
        parts.append(_fold(Message("Tools called: {names}", names=names), items, len(evidence.tools), language))
    if evidence.handed_over:
        parts.append(_line(Message("Handed over to a person"), language))
    return f'<div class="evidence">{"".join(parts)}</div>' if parts else ""


def checks_html(grade: Grade, language: Language) -> str:
    """The failed checks and the cause stand open; the checks that held are folded."""
    failed, held = ([label(each.check) for each in grade.checks if each.passed is wanted] for wanted in (False, True))
    parts = [f'<div class="failed">✗ {escape(check.text(language))}</div>' for check in failed]
    if grade.cause:
        parts.append(f'<div class="cause">{escape(CAUSES[grade.cause].text(language))}</div>')
    if held:
        items = [f"<div>✓ {escape(check.text(language))}</div>" for check in held]
        parts.append(_fold(Message("{n:,} {n:check|checks} held", n=len(held)), items, len(held), language))
    return f'<div class="evidence">{"".join(parts)}</div>' if parts else ""


def _passage(passage: Passage, turn: Turn, language: Language) -> str:
    text, pieces, at = passage.text[:MOST_CHARACTERS], [], 0
    for start, end in key_spans(turn.question, turn.expected, text) if turn.expected else ():
        pieces += [escape(text[at:start]), f"<mark>{escape(text[start:end])}</mark>"]
        at = end
    return _item(passage.source, "".join(pieces) + _short(passage.text, language, at))


def _call(call: ToolCall, language: Language) -> str:
    given = call.arguments if isinstance(call.arguments, str | None) else json.dumps(call.arguments, ensure_ascii=False)
    result = "" if call.result is None else f"\n→ {_short(call.result, language)}"
    return _item(call.name, f"<code>{_short(given or '', language)}{result}</code>")


def _short(text: str, language: Language, start: int = 0) -> str:
    return escape(text[start:MOST_CHARACTERS] + (f"… {CUT.text(language)}" if len(text) > MOST_CHARACTERS else ""))


def _item(title: str, html: str) -> str:
    return f'<div class="item"><b>{escape(title)}</b>{html}</div>'


def _line(words: Message, language: Language) -> str:
    return f'<div class="faint">{escape(words.text(language))}</div>'


def _fold(title: Message, items: list[str], count: int, language: Language) -> str:
    rest = _line(CUT, language) if count > len(items) else ""
    return f"<details><summary>{escape(title.text(language))}</summary>{''.join(items)}{rest}</details>"
