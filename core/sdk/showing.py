"""A result in a failed test and in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from turnscore.core.analysis.formats import one_line, percent_within
from turnscore.core.analysis.statistics.intervals import Interval

Record = dict[str, Any]  # a session, as `export` writes it
WORST = 5


def lowest_turn(session: Record, *names: str) -> Record:
    """Those keys of it. A session that failed has the turn that got no reply."""
    turns = session["unanswered"][:1] if session["score"] is None else []
    turns = turns or sorted(session["turns"], key=lambda turn: 3 if turn["score"] is None else turn["score"])
    return {name: turns[0].get(name) if turns else None for name in names}


def worst_cases(figures: Record, sessions: Sequence[Record]) -> tuple[list[Record], int]:
    """Those that fell since the baseline come first, then must-pass cases. Also gives how many more are below 2."""
    changed = figures["gates"].get("baseline", {}).get("changed_cases", ())
    fell = {each["session_id"] for each in changed if each["b"]["score"] <= each["a"]["score"]}

    def badness(each: Record) -> tuple[bool, bool, int]:
        score = -1 if each["score"] is None else each["score"]
        return each["session_id"] not in fell, not (each["must_pass"] and score < 1), score

    low = sorted((each for each in sessions if each["score"] != 2 and not each["excluded"]), key=badness)
    return [_case(each) for each in low[:WORST]], max(0, len(low) - WORST)


def _case(session: Record) -> Record:
    reason = session["error"] or session["verified_reason"] or session["reason"] or "It has not been scored yet."
    said = lowest_turn(session, "question", "reply") | {"reason": reason}
    score = "none" if session["score"] is None else str(session["score"])
    return {"case": session["session_id"], "score": score} | {name: one_line(text or "") for name, text in said.items()}


def failure(figures: Record, sessions: Sequence[Record], url: str) -> str:
    lines = [f"Gate {name} failed. {figures['gates'][name]['message']}" for name in figures["failed_gates"]]
    lines += [f"The task stopped. {figures['error']}"] if figures["error"] else []
    cases, more = worst_cases(figures, sessions)
    for case in cases:
        lines += ["", f"Case {case['case']}, score {case['score']}"]
        lines += [f"  {name.title() + ':':10}{case[name]}" for name in ("question", "reply", "reason") if case[name]]
    return "\n".join([*lines, "", *[f"{more:,} more did not score 2."] * bool(more), f"On the dashboard: {url}"])


def as_html(figures: Record, sessions: Sequence[Record], url: str) -> str:
    rates = [
        [unit.title(), figures[unit]["scored"], *(_rate(figures[unit], rate) for rate in ("usable", "high_usable"))]
        for unit in ("sessions", "replies")
    ]
    gates = [
        [name, "✓ passed" if gate["passed"] else "✗ failed", gate["message"]] for name, gate in figures["gates"].items()
    ]
    cases, _ = worst_cases(figures, sessions)
    title = escape("Task {task}: {name}".format_map(figures))
    return "".join(
        [
            '<div class="tex2jax_ignore mathjax_ignore">',  # or two prices in dollars would be set as a formula
            f"<p><b>{'✗ Failed' if figures['failed_gates'] else '✓ Passed'}</b> · ",
            f'<a href="{escape(url)}">{title}</a> · {escape(figures["error"] or figures["status"])}</p>',
            _table(["", "Scored", "Usable (95% interval)", "High-usable"], rates),
            _table(["Gate", "", ""], gates),
            _table(["Worst cases", "Score", "Question", "Reply", "Reason"], [case.values() for case in cases]),
            "</div>",
        ]
    )


def _rate(quality: Record, name: str) -> str:
    interval = quality[f"{name}_interval"]
    return percent_within(quality[f"{name}_rate"], interval and Interval(**interval))


def _table(titles: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        drawn = (f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(drawn)}</tr>"

    return f"<table>{row('th', titles)}{''.join(row('td', cells) for cells in rows)}</table>" if rows else ""
