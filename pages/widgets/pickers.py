"""Choosing and naming a rule, a judge, a task, or the scoring of it that is on screen."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from turnscore.core.analysis.summary import KEY_CONTENT, with_revision
from turnscore.core.store import endpoints, rules
from turnscore.core.tasks.control import make_current
from turnscore.core.tasks.rescoring import live_history_warning
from turnscore.core.values.i18n import UserError
from turnscore.core.values.language import width_of
from turnscore.core.values.records import KEY_CONTENT_JUDGE, RuleVersion, Scoring, Task, Version
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.text import language, say, t, t_plain, when

T = TypeVar("T")

WIDEST_NAME = 30  # in Latin letters: what a picker in half a form can show


def pick(
    label: str, items: Sequence[T], name: Callable[[T], str], default: T | None = None, key: str = "", **options: Any
) -> T:
    """One of `items`: at first `default` if it is among them, or else the first. See `pick_many` for the rest."""
    offered = [item for item in items if identity(item) == identity(default)]
    return pick_exactly(label, items, name, (offered or items)[0], key or label, **options)


def pick_exactly(label: str, items: Sequence[T], name: Callable[[T], str], start: T, key: str, **options: Any) -> T:
    """As `pick`, but a `start` that is not on offer is shown as gone, and no other takes its place."""
    return _choose(label, items, name, [start], f"pick-{key}", False, options)[0]


def pick_many(
    label: str, items: Sequence[T], name: Callable[[T], str], start: Sequence[T], key: str, **options: Any
) -> list[T]:
    """The choice is held while the view is open, whatever becomes of the list, its names or `start`.

    With `lasting=True`, one that the user made is also there when they come back.
    Another `key` starts afresh. A choice that has left the list is refused with a `UserError`, so nothing acts on it.
    """
    return _choose(label, items, name, start, f"picks-{key}", True, {"select_all": False} | options)


def identity(item: object) -> str:
    if isinstance(item, Version):
        return f"{item.endpoint_id}.{item.number}"
    return str(getattr(item, "id", item))


def version_first(label: str) -> str:
    """A box cuts off the end of a long name, which is where its version stands."""
    parts = re.fullmatch(r"(.*) (v\d+)", label)
    return f"{parts[2]} · {parts[1]}" if parts and width_of(label) > WIDEST_NAME else label


def _choose(
    label: str,
    items: Sequence[T],
    name: Callable[[T], str],
    start: Sequence[T],
    key: str,
    many: bool,
    options: dict[str, Any],
) -> list[T]:
    """The browser knows an option only by its text, so the choice is kept here, as identities and their last names."""
    by_id = {identity(item): item for item in items}
    lasting = st.session_state.setdefault("lasting-picks", {}) if options.pop("lasting", False) else {}
    chosen: dict[str, str] = url.visit().setdefault(key, lasting.get(key, {identity(it): name(it) for it in start}))
    names = chosen | {token: name(item) for token, item in by_id.items()}
    gone = [token for token in chosen if token not in by_id]
    labels = {token: t_plain("{name} (no longer available)", name=names[token]) for token in gone}
    labels = url.distinct(labels | {token: version_first(names[token]) for token in by_id})
    chosen |= {token: names[token] for token in chosen}
    on_change = options.pop("on_change", lambda: None)

    def take() -> None:
        tokens = st.session_state[key] if many else [st.session_state[key]]
        if all(token in labels for token in tokens):
            url.visit()[key] = lasting[key] = {token: names[token] for token in tokens}
            on_change()

    value = list(chosen) if many else next(iter(chosen))
    # Setting it on every run would undo a choice that is on its way from the browser.
    if st.session_state.get(key) != value or url.visit().get(f"{key}-labels") != labels:
        st.session_state[key], url.visit()[f"{key}-labels"] = value, labels
    widget: Any = st.multiselect if many else st.selectbox
    widget(label, list(labels), format_func=lambda token: labels.get(token, token), key=key, on_change=take, **options)
    if gone:
        raise UserError("“{name}” is no longer available. Choose another.", name=names[gone[0]])
    return [by_id[token] for token in chosen]


def judge_label(judge: Version) -> str:
    return judge.label if judge.is_model else KEY_CONTENT.text(language())


def pick_rule(default: RuleVersion, key: str = "", **options: Any) -> RuleVersion:
    """A default that has been deleted is still on offer, since its task has a copy."""
    versions = rules.list_versions(shared_store())
    known = next((version for version in versions if version.id == default.id), None)
    offered = versions if known else [default, *versions]
    return pick(t("Rule"), offered, lambda it: it.label, default, f"rule-{key}", **options)


def pick_judge(default: Version, key: str = "", **options: Any) -> Version:
    judges = [KEY_CONTENT_JUDGE, *endpoints.list_versions(shared_store(), "judge")]
    return pick_exactly(t("Judge"), judges, judge_label, default, f"judge-{key}", **options)


def task_labels(tasks: Sequence[Task]) -> dict[int, str]:
    """By ID, and no two alike: tasks often share a name and a minute."""
    return url.distinct({task.id: f"{with_revision(task)} · {when(task.created_at)}" for task in tasks})


def pick_task(label: str, tasks: Sequence[Task], default: Task | None = None, key: str = "") -> Task:
    labels = task_labels(tasks)
    return pick(label, tasks, lambda task: labels[task.id], default, f"task-{key}")


def shown_scoring(task: Task, scorings: Sequence[Scoring]) -> Scoring:
    by_id = {scoring.id: scoring for scoring in scorings}
    return by_id.get(url.number("scoring")) or by_id[task.scoring_id]


def scoring_param(task: Task, scoring: Scoring) -> int | None:
    """For a link. None for the current one, so that the page follows a re-score."""
    return None if scoring.id == task.scoring_id else scoring.id


def choose_scoring(task: Task, scorings: Sequence[Scoring]) -> None:
    """From scorings listed latest first."""
    options = {}
    for number, scoring in zip(range(len(scorings), 0, -1), scorings, strict=True):
        state = when(scoring.completed_at) or t_plain("incomplete")
        label = f"{number}. {scoring.rule.label} · {judge_label(scoring.judge)} · {state}"
        options[str(scoring_param(task, scoring) or "")] = label
    options = {"": options[""]} | options
    url.choice(st.selectbox, t("Scoring shown"), "scoring", options, label_visibility="collapsed", width=460)


def warn_of_live_history(rescored: Sequence[Task]) -> None:
    if warning := live_history_warning(rescored):
        st.warning(say(warning))


def say_not_current(task: Task, shown: Scoring) -> None:
    with row():
        st.info(t("This is not the task's current scoring."))
        st.button(t("Show the current one"), on_click=url.put, kwargs={"scoring": None})
        wanted = st.button(t("Make this one current"), help=t("For everyone, in lists and exports too."))
    warn_of_live_history([task])
    if wanted:
        with explained():
            make_current(shared_store(), shown)
            url.put(scoring=None)
            st.rerun()
