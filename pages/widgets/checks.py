"""Building checks with no syntax, and trying them on a past task."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import streamlit as st

from turnscore.core.judging.checks import TYPES, Check, canonical, label, labels, parse, trying
from turnscore.core.judging.drafts import FEW
from turnscore.core.store.tasks import current_scorings, list_tasks
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.conversation import show_chat, turn_html
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick_task
from turnscore.pages.widgets.text import escape, language, say, t, t_plain

SELDOM_WANTED = {"not-latency", "not-grounded", "not-grounded-numbers", "not-contains-all", "not-icontains-all"}
SHOWN_FAILURES = 3


class _Draft(NamedTuple):
    """One check as the form holds it."""

    kind: str = "contains"  # the type, with any not-
    value: str = ""
    arguments: str = ""  # a tool's, a line of `name = value` each


def edit_checks(checks: Sequence[str], key: str) -> tuple[str, ...] | None:
    """None, with the reason shown, while one is not valid. `fields.forget` drops the draft. Not for use in st.form."""
    stored = {_draft_of(parse(line)): line for line in checks}
    drafts = fields.kept(lambda _, key, **__: st.session_state[key], "", tuple(stored), key)
    lines: list[str] = []
    for n, draft in enumerate(drafts):
        with st.container(border=True), explained():
            _show_fields(key, n, draft)
            lines.append(stored.get(draft) or _line_of(draft))

    def add() -> None:
        st.session_state[key] += (_Draft(),)

    st.button(t("Add a check"), f"{key}-add", icon=":material/add:", on_click=add)
    return tuple(dict.fromkeys(lines)) if len(lines) == len(drafts) else None


def _show_fields(key: str, n: int, draft: _Draft) -> None:
    def field(widget: Callable[..., Any], name: str, title: str, *arguments: Any, **options: Any) -> None:
        own = f"{key}-{n}-{name}-{language()}"  # the browser knows a choice only by its text

        def take() -> None:
            drafts = list(st.session_state[key])
            drafts[n] = drafts[n]._replace(**{name: st.session_state[own]})
            st.session_state[key] = tuple(drafts)

        if st.session_state.get(own) != getattr(draft, name):
            st.session_state[own] = getattr(draft, name)
        widget(title, *arguments, key=own, on_change=take, **options)

    def remove() -> None:
        st.session_state[key] = st.session_state[key][:n] + st.session_state[key][n + 1 :]

    kinds = _kinds(draft.kind)
    with row(vertical_alignment="bottom"):
        field(st.selectbox, "kind", t("The reply"), list(kinds), format_func=kinds.get)
        st.button(t("Remove check"), f"{key}-{n}-remove", type="tertiary", icon=":material/close:", on_click=remove)
    for name, (widget, title, options) in _inputs(draft.kind.removeprefix("not-")).items():
        field(widget, name, title, **options)


def _inputs(check_type: str) -> dict[str, tuple[Callable[..., Any], str, dict[str, str]]]:
    """By the field of the draft that each edits."""
    grows = {"height": "content"}
    match TYPES[check_type]:
        case "text":
            return {"value": (st.text_input, t("File or page") if check_type == "source" else t("This text"), {})}
        case "list":
            return {"value": (st.text_area, t("Texts, one a line"), grows)}
        case "pattern":
            return {"value": (st.text_input, t("Regular expression"), {"placeholder": r"\d{11}"})}
        case "milliseconds":
            return {"value": (st.text_input, t("Milliseconds"), {"placeholder": "3000"})}
        case "statement":
            return {"value": (st.text_input, t("Statement"), {"placeholder": t_plain("promises no refund")})}
        case "tool":
            return {
                "value": (st.text_input, t("Tool name"), {"placeholder": "get_order"}),
                "arguments": (st.text_area, t("Arguments, if any"), {"placeholder": "id = 7", **grows}),
            }
    return {}


def _kinds(chosen: str) -> dict[str, str]:
    """Their labels, with a gap for the value."""
    offered = (each for each in labels("…").items() if each[0] == chosen or each[0] not in SELDOM_WANTED)
    return {kind: words.text(language()) for kind, words in offered}


def _draft_of(check: Check) -> _Draft:
    kind, takes = check.kind, TYPES[check.type]
    if takes != "tool":
        return _Draft(kind, "\n".join(check.items) if takes == "list" else check.value)
    name, arguments = check.call
    typed = {k: v if _argument(str(v)) == v else json.dumps(v, ensure_ascii=False) for k, v in arguments.items()}
    return _Draft(kind, name, "\n".join(f"{k} = {v}" for k, v in typed.items()))


def _line_of(draft: _Draft) -> str:
    takes, value = TYPES[draft.kind.removeprefix("not-")], draft.value.strip()
    if takes == "nothing":
        return draft.kind
    if not value:
        raise UserError("Fill in this check, or remove it.")
    if takes == "list":
        items = (item for line in value.splitlines() if (item := line.strip()))
        value = ", ".join('"{}"'.format(it.replace('"', '""')) if set(it) & set(',"，、') else it for it in items)
    if takes == "tool" and draft.arguments.strip():
        pairs = [line.partition("=") for line in draft.arguments.splitlines() if line.strip()]
        if not all(name.strip() and equals for name, equals, _ in pairs):
            raise UserError("Write each argument on its own line, such as: id = 7")
        value += " " + json.dumps({name.strip(): _argument(text) for name, _, text in pairs}, ensure_ascii=False)
    return canonical([f"{draft.kind}: {value}"])[0]


def _argument(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text.strip()


def try_checks(checks: Sequence[str] | None, key: str) -> None:
    """Takes what `edit_checks` returned, and shows nothing until there is a check to try."""
    if not checks:
        return
    store = shared_store()
    tasks = [task for task in list_tasks(store) if task.status != "ready"]
    if not tasks:
        st.caption(t("Once a task has run, you can try checks on its replies here."))
        return
    with explained():
        with row(vertical_alignment="bottom"):
            task = pick_task(t("Past task"), tasks, key=f"{key}-trial")
            pressed = st.button(t("Try the checks"), f"{key}-try", icon=":material/science:")
        scoring, trial = current_scorings(store, [task])[task.id], f"{key}-trial"
        if scoring.judge.is_model and any(parse(line).by_judge for line in checks):
            st.caption(t("The task's judge tries each check that needs it on {most} sessions.", most=FEW))
        if pressed:
            with st.spinner(t("Calling…")):
                st.session_state[trial] = scoring.id, once(trying.try_checks, store, checks, scoring)
        tried_on, outcomes = st.session_state.get(trial, (None, {}))
        if tried_on == scoring.id:
            st.caption(t("Tried on up to the first {most:,} sessions. Nothing is stored.", most=trying.MOST_SESSIONS))
        for line in checks:
            if tried_on == scoring.id and line in outcomes:
                _show_outcomes(line, outcomes[line])


def _show_outcomes(line: str, outcomes: list[trying.TriedCheck]) -> None:
    failed = [outcome for outcome in outcomes if outcome.passed is False]
    undecided = [outcome.passed for outcome in outcomes if isinstance(outcome.passed, Failure)]
    n, words = len(outcomes), say(label(line))
    if not failed and not undecided:
        st.markdown(f":green-badge[{t('All {n:,} passed', n=n)}] {words}")
        return
    red = t("{failed:,} of {n:,} {n:reply|replies} failed", failed=len(failed), n=n)
    grey = t("{k:,} of {n:,} undecided", k=len(undecided), n=n)
    title = f":red-badge[{red}] " * bool(failed) + f":gray-badge[{grey}] " * bool(undecided) + words
    with st.expander(title):
        if undecided:
            st.warning(say(undecided[0].message))
        for outcome in failed[:SHOWN_FAILURES]:
            show_chat(turn_html(outcome.number, outcome.turn))
            if outcome.reason:
                st.caption(escape(outcome.reason))
