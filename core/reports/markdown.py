"""A change as Markdown, for a pull request."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.comparing.changed_cases import ChangedCase, more_changed
from turnscore.core.analysis.formats import one_line
from turnscore.core.values.i18n import Language, Message

MOST_CASES = 20  # which keeps it within the size of a comment
MARKS = {"better": "✅", "worse": "❌", "unclear": "➖"}
MARKUP = re.compile(r"[\\`*_\[\]|~$]")
LINKS = re.compile(r"@|#(?=\d)|:(?=//)|www(?=\.)")  # which would notify a person, or link to an issue or a site


def change_markdown(
    change: Change, about: Iterable[Message | str], cases: Sequence[ChangedCase], language: Language = "en"
) -> str:
    """`about` follows the verdict: what was compared, the evidence and the warnings."""

    def text(words: Message | str) -> str:
        return _as_text(words if isinstance(words, str) else words.text(language))

    def row(*cells: Message | str) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    lines = [f"### {MARKS[change.tone]} {text(change.headline)}", ""]
    lines += [f"- **{text(finding)}**" for finding, _ in change.under_headline]
    lines += [f"- {text(each)}" for each in about]
    if cases:
        titles = Message("Case"), Message("Score"), Message("Question"), change.a, change.b, Message("Reason")
        lines += ["", row(*titles), row(*["---"] * len(titles))]
    for case in cases[:MOST_CASES]:
        said = case.question, case.a.reply or "", case.b.reply or "", case.reason
        lines.append(row(one_line(case.session_id), f"{case.a.score} → {case.b.score}", *map(one_line, said)))
    if more := len(cases[MOST_CASES:]):
        lines += ["", text(more_changed(more))]
    return "\n".join(lines) + "\n"


def _as_text(words: str) -> str:
    unlinked = LINKS.sub(lambda found: f"{found[0]}\N{ZERO WIDTH SPACE}", " ".join(words.split()))
    return MARKUP.sub(r"\\\g<0>", escape(unlinked, quote=False))
