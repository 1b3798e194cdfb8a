"""A rule's criteria as fields to fill. What is typed stays until `fields.forget(key)`."""

import streamlit as st
from msgspec.structs import replace

from turnscore.core.store.rules import MOST_EXAMPLES, texts_of, tidy_example
from turnscore.core.values.scores import SCORES, Criteria, Thresholds, VerifiedExample
from turnscore.core.values.sessions import Turn
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.checks import edit_checks, try_checks
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.scores import score_label
from turnscore.pages.widgets.text import say, t

BLANK = VerifiedExample((Turn(None, ""),), 2)


def criteria_fields(start: Criteria, key: str) -> Criteria | None:
    """None, with the reason shown, while a threshold or a check is not valid."""
    usable, basic, unusable = (_text(score_label(n), text, f"{key}-{n}") for n, text in texts_of(start).items())
    with st.expander(t("The whole session, and background"), expanded=bool(start.session or start.background)):
        usual = t("Without it, a session scores as its lowest reply, or 1 if the bot later put every fault right.")
        session = _text(t("How to score a whole session (optional)"), start.session, f"{key}-session", usual)
        known = t("What the judge should know of your business, such as what the bot may promise.")
        background = _text(t("Background (optional)"), start.background, f"{key}-background", known)
    with st.expander(t("Examples for the judge")):
        examples = _examples(start.examples, f"{key}-example")
    st.caption(t("A judge model reads all the above. The key-content judge uses the two thresholds in its place."))
    left, right = st.columns(2)
    with left:
        for_two = _share(t("Key content needed for a 2 (%)"), start.thresholds.usable, f"{key}-usable")
    with right:
        for_one = _share(t("Key content needed for a 1 (%)"), start.thresholds.basic, f"{key}-basic")
    st.markdown(f"**{t('Checks on every reply')}**", help=t("A reply that fails one scores 0, whatever the judge."))
    checks = edit_checks(start.checks, f"{key}-checks")
    try_checks(checks, f"{key}-checks")
    if for_two is None or for_one is None or checks is None:
        return None
    return Criteria(usable, basic, unusable, Thresholds(for_two, for_one), checks, session, background, examples)


def _text(label: str, start: str | None, key: str, note: str | None = None) -> str:
    return fields.kept(st.text_area, label, start or "", key, height="content", help=note)


def _share(label: str, start: float, key: str) -> float | None:
    shown = round(start * 100, 6)
    percent = fields.number(label, min(1.0, shown), 100, shown, key, step=5)
    return start if percent == shown else percent and round(percent / 100, 8)


def _examples(start: tuple[VerifiedExample, ...], key: str) -> tuple[VerifiedExample, ...]:
    st.caption(t("Up to {most} sessions with your team's score. Optimising picks them for you.", most=MOST_EXAMPLES))
    added = fields.kept(lambda _, key, **__: st.session_state[key], "", 0, key)
    edited = [_example(each, n + 1, f"{key}-{n}") for n, each in enumerate(start + (BLANK,) * added)]
    st.button(
        t("Add an example"),
        f"{key}-add",
        icon=":material/add:",
        on_click=st.session_state.update,
        args=({key: added + 1},),
    )
    return tuple(each for each in edited if each and each != BLANK)


def _example(start: VerifiedExample, number: int, key: str) -> VerifiedExample | None:
    with st.container(border=True):
        with row():
            names = {score: f"{score} {say(name)}" for score, name in SCORES.items()}
            options = {"options": list(names), "format_func": names.get, "horizontal": True, "width": "stretch"}
            score = fields.kept(st.radio, t("Example {number}", number=number), start.score, f"{key}-score", **options)
            left_out = fields.kept(st.checkbox, t("Leave out"), False, f"{key}-out")
        turns = tuple(
            Turn(
                _text(t("Question"), turn.question, f"{key}-{n}-question"),
                _text(t("Reply"), turn.reply, f"{key}-{n}-reply"),
                turn.expected and _text(t("Expected answer"), turn.expected, f"{key}-{n}-expected"),
            )
            for n, turn in enumerate(start.turns)
        )
        reason = _text(t("Reason"), start.reason, f"{key}-reason")
    return None if left_out else tidy_example(replace(start, turns=turns, score=score, reason=reason))


def show_advice() -> None:
    st.subheader(t("Writing a good rule"), anchor=False)
    tips = (
        t("Name what can be seen in a reply: “gives the refund deadline”, not “is helpful”."),
        t("Let every reply fit exactly one score. List the faults that make a 0, then the gaps that make a 1."),
        t("Settle the borderline cases: a right answer with a step missing, a polite refusal, a hand-over to staff."),
        t("Say what does not matter, such as wording, length or greetings."),
        t("Keep it short, and write in your team's language. Facts about one question belong in its expected answer."),
    )
    st.markdown("\n".join(f"- {tip}" for tip in tips))
