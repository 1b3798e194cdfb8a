"""Typing a case, or editing one. A refusal leaves everything that was typed in place."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st
from msgspec.structs import replace
from streamlit.delta_generator import DeltaGenerator

from turnscore.core.store.cases import StoredCase, get_cases, tags_of
from turnscore.core.testsets.managing import STALE, edit_case, type_case
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.cases import Case, Scenario, ScriptTurn
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import shared_store
from turnscore.pages.sets.labels import badges, provenance
from turnscore.pages.sets.tables import show_case
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.checks import edit_checks
from turnscore.pages.widgets.layout import explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import say, t, t_plain


@dataclass
class Draft:
    set_id: int
    start: Case
    seen: StoredCase | None  # what a save replaces; None adds a case
    turns: list[tuple[str, ScriptTurn]]  # each with the key of its fields, which follows it when it moves
    tags: list[str]
    outdated: bool = False  # a save was refused, and `seen` is now the other person's version
    key: str = field(default_factory=lambda: uuid4().hex)


def open_editor(set_id: int, stored: StoredCase | None, scenario: bool = False) -> None:
    fields.forget("case")
    blank = Case(scenario=Scenario("", "")) if scenario else Case((ScriptTurn(""),))
    start = stored.content if stored else blank
    draft = Draft(set_id, start, stored, [(uuid4().hex, turn) for turn in start.turns], tags_of(shared_store(), set_id))
    title = t("Edit case #{n}", n=stored.position) if stored else t("New scenario") if scenario else t("New case")
    st.dialog(title, width="large", dismissible=False)(_editor)(draft)


def _editor(draft: Draft) -> None:
    start, key = draft.start, draft.key
    turns = [_turn(draft, index) for index in range(len(draft.turns))]
    case = replace(start, turns=tuple(turn for turn in turns if turn))
    if start.scenario:
        case = replace(case, scenario=_scenario(start.scenario, key))
    else:
        st.button(t("Add a turn"), icon=":material/add:", on_click=_add_turn, args=[draft], size="small")
    if start.outcome:
        case = replace(case, outcome=st.text_area(t("Expected outcome"), start.outcome, 68, key=f"{key}-outcome"))
    checks = _checks(t("Checks on the session"), start.checks, key) if start.scenario or start.checks else ()
    tags = fields.tags(t("Tags"), draft.tags, start.tags, f"case-{key}-tags")
    with row(vertical_alignment="bottom"):
        session_id = st.text_input(t("Session ID (optional)"), start.session_id or "", key=f"{key}-id", width=220)
        enabled = st.toggle(t("Enabled"), start.enabled, key=f"{key}-enabled", help=t("Tasks skip a disabled case."))
        flaky = st.toggle(
            t("Flaky"), start.flaky, key=f"{key}-flaky", help=t("It still runs, but is left out of the usable rates.")
        )
        must_pass = st.toggle(
            t("Must pass"),
            start.must_pass,
            key=f"{key}-must",
            help=t("A run fails its gate unless this case is usable."),
        )
    case = replace(case, tags=tuple(tags), session_id=session_id, enabled=enabled, flaky=flaky, must_pass=must_pass)
    if start.marks:
        st.caption(t("Changing a question or a historical reply removes the scores that people gave this case."))
    messages = st.container()
    if draft.outdated:
        with messages:
            _theirs(draft.seen)
    with row(horizontal_alignment="right"):
        if st.button(t("Cancel")):
            st.rerun()
        if st.button(t("Save mine anyway") if draft.outdated else t("Save"), type="primary"):
            with messages, explained():
                if checks is None or None in turns:
                    raise UserError("Mend or remove the check that is marked above.")
                _save(draft, replace(case, checks=checks))


def _theirs(stored: StoredCase | None) -> None:
    if stored is None:
        st.warning(t("Someone else has deleted this case. Saving yours adds it as a new one."))
        return
    st.warning(f"{say(STALE)} {t('Theirs is below.')}")
    st.caption(f"{badges(stored.content)} {provenance(stored)}")
    show_case(stored.content)


def _scenario(start: Scenario, key: str) -> Scenario:
    wish, goal = t_plain("What the user wants, and what they know"), t_plain("What a successful session achieves")
    return Scenario(
        st.text_area(t("Scenario"), start.situation, key=f"{key}-situation", placeholder=wish),
        st.text_area(t("Expected outcome"), start.outcome, key=f"{key}-outcome", placeholder=goal),
        st.text_area(t("Persona (optional)"), start.persona, 68, key=f"{key}-persona"),
    )


def _checks(title: str, start: tuple[str, ...], key: str) -> tuple[str, ...] | None:
    with st.expander(title, bool(start), type="compact"):
        return edit_checks(start, f"case-{key}-checks")


def _turn(draft: Draft, index: int) -> ScriptTurn | None:
    """None while one of its checks is not valid."""
    key, start = draft.turns[index]

    def text(column: DeltaGenerator, label: str, name: str, hint: str | None = None) -> str | None:
        """An untouched field keeps the difference between an empty reply and none."""
        before: str | None = getattr(start, name)
        typed = column.text_area(label, before or "", key=f"{key}-{name}", placeholder=hint)
        return before if typed == (before or "") else typed or None

    with st.container(key=key, gap="xsmall", border=len(draft.turns) > 1):
        left, middle, right = st.columns(3)  # which a phone stacks
        hint = t_plain("Draft, not yet accepted: {text}", text=start.draft.text) if start.draft else None
        question = text(left, t("Question {n}", n=index + 1), "question")
        expected = text(middle, t("Expected answer (optional)"), "expected", hint)
        reply = text(right, t("Historical reply (optional)"), "historical_reply")
        with row(vertical_alignment="top", wrap=False):
            checks = _checks(t("Checks"), start.checks, key)
            if len(draft.turns) > 1:
                _turn_buttons(draft, index, key)
    if checks is None:
        return None
    return replace(start, question=question, expected=expected, historical_reply=reply, checks=checks)


def _turn_buttons(draft: Draft, index: int, key: str) -> None:
    """They act on the turn itself, since its place changes with each click."""
    own = draft, draft.turns[index]
    for icon, label, action in (("arrow_upward", t("Move up"), _raise), ("close", t("Remove"), _remove)):
        first = action is _raise and not index
        st.button(f":material/{icon}:", f"{key}-{icon}", label, action, own, type="tertiary", disabled=first)


def _add_turn(draft: Draft) -> None:
    draft.turns.append((uuid4().hex, ScriptTurn("")))


def _raise(draft: Draft, turn: tuple[str, ScriptTurn]) -> None:
    index = draft.turns.index(turn)
    draft.turns.insert(max(index - 1, 0), draft.turns.pop(index))


def _remove(draft: Draft, turn: tuple[str, ScriptTurn]) -> None:
    draft.turns = [each for each in draft.turns if each is not turn]


def _save(draft: Draft, case: Case) -> None:
    store = shared_store()
    if draft.seen is None:
        once(type_case, store, draft.set_id, case)
        notify(t("Added at the end of the set."))
        st.rerun()
    try:
        edit_case(store, draft.seen, case)
        notify(t("Saved."))
        st.rerun()
    except StaleEditError:
        draft.seen, draft.outdated = next(iter(get_cases(store, draft.set_id, [draft.seen.id])), None), True
        st.rerun(scope="fragment")
