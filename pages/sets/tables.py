"""Cases and raw rows as tables of escaped HTML, which unlike a grid show a long text whole."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import streamlit as st

from turnscore.core.judging.checks import label
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.pages.widgets.conversation import note_html
from turnscore.pages.widgets.scores import score_label
from turnscore.pages.widgets.text import language, t_plain

STYLE = Path(__file__).with_name("style.css")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], longest: int | None = None) -> None:
    """The first column is a narrow label."""

    def line(tag: str, cells: Sequence[object]) -> str:
        texts = ("" if cell is None else str(cell) for cell in cells)
        shown = (f"{text[:longest]}…" if longest and len(text) > longest else text for text in texts)
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in shown)}</tr>"

    body = "".join(line("td", cells) for cells in rows)
    st.html(f'<div class="cases"><table>{line("th", header)}{body}</table></div>')


def show_case(case: Case) -> None:
    if case.turns:
        show_table([t_plain("Turn"), *_turn_header(bool(case.marks))], _turn_rows(case))
    notes = {}
    if scenario := case.scenario:
        notes = dict(zip(_scenario_header(), (scenario.situation, scenario.outcome, scenario.persona), strict=True))
    if case.outcome:
        notes[t_plain("Expected outcome")] = case.outcome
    if case.checks:
        notes[t_plain("Checks on the session")] = "\n".join(_checks(case.checks))
    if case.marks and case.marks.score is not None:
        notes[t_plain("Person's score for the session")] = f"{score_label(case.marks.score)}  {case.marks.reason}"
    if case.source:
        notes |= {t_plain("Source file"): case.source.file, t_plain("Quote"): case.source.quote}
    if case.fields:
        notes[t_plain("Fields")] = "\n".join(f"{name}: {value}" for name, value in case.fields.items())
    if notes:
        st.html("".join(note_html(*note) for note in notes.items()))


def show_sample(cases: Sequence[Case], most: int = 8) -> None:
    """The first few cases, a row for each turn."""
    scripts = [(n, case) for n, case in enumerate(cases[:most], 1) if case.turns]
    scenarios = [(n, case.scenario) for n, case in enumerate(cases[:most], 1) if case.scenario]
    if scripts:
        header = [t_plain("Case"), t_plain("Turn"), *_turn_header(any(case.marks for _, case in scripts))]
        rows = [
            [None if index else case.session_id or n, *cells]
            for n, case in scripts
            for index, cells in enumerate(_turn_rows(case)[:most])
        ]
        show_table(header, rows, longest=160)
    if scenarios:
        described = [[n, each.situation, each.outcome, each.persona] for n, each in scenarios]
        show_table([t_plain("Case"), *_scenario_header()], described, longest=160)


def _turn_header(scored: bool) -> list[str]:
    header = [t_plain("Question"), t_plain("Expected answer"), t_plain("Historical reply")]
    return header + [t_plain("Person's score for the reply")] * scored


def _scenario_header() -> list[str]:
    return [t_plain("Scenario"), t_plain("Expected outcome"), t_plain("Persona")]


def _turn_rows(case: Case) -> list[list[object]]:
    scores, opens = dict(enumerate(case.marks.replies if case.marks else (), 1)), t_plain("(the bot speaks first)")
    return [
        [n, opens if turn.question is None else turn.question, _wanted(turn), _replied(turn)]
        + [score_label(scores.get(n))] * bool(case.marks)
        for n, turn in enumerate(case.turns, 1)
    ]


def _checks(checks: Sequence[str]) -> list[str]:
    return [f"☑ {label(check).text(language())}" for check in checks]


def _wanted(turn: ScriptTurn) -> str:
    draft = t_plain("Draft, not yet accepted: {text}", text=turn.draft.text) if turn.draft else None
    return "\n".join(filter(None, [turn.expected or draft, *_checks(turn.checks)]))


def _replied(turn: ScriptTurn) -> str:
    passages, tools = turn.evidence.passages, turn.evidence.tools
    lines = (
        turn.historical_reply,
        passages and t_plain("[{n} {n:passage|passages}]", n=len(passages)),
        tools and t_plain("[Tools: {names}]", names=", ".join(call.name for call in tools)),
        turn.evidence.handed_over and f"[{t_plain('Handed over')}]",
    )
    return "\n".join(line for line in lines if isinstance(line, str))
