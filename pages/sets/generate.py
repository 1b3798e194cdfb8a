"""Generating cases for a test set, from documents or as other phrasings, and the set's earlier generations."""

from collections.abc import Callable, Sequence

import streamlit as st

from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.generation import control
from turnscore.core.generation.asking import STYLES
from turnscore.core.generation.checks import questions_of
from turnscore.core.generation.control import LastChoice
from turnscore.core.generation.plans import (
    MOST_CASES,
    MOST_FILES,
    most_calls,
    undrafted,
)
from turnscore.core.store.cases import get_cases
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.generations import Generation, Kind
from turnscore.core.store.knowledge import Base, list_bases, list_documents
from turnscore.core.store.names import id_of
from turnscore.core.store.sets import CaseSet, get_set, list_sets, set_named
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Version
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.sets.generations import KINDS, show_history
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import explained, heading
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick_exactly, pick_many
from turnscore.pages.widgets.text import escape, say, t, t_plain


def show() -> None:
    """With no set in the URL, the form asks for one."""
    case_set = get_set(shared_store(), url.number("set"))
    if url.number("set") and case_set is None:
        st.info(t("This test set has been deleted."))
        routes.link("sets", t("Test sets"), "arrow_back")
        return
    if case_set:
        routes.link("set", escape(case_set.name), "arrow_back", id=case_set.id)
    chosen = st.query_params.get("cases", "")
    drafting = case_set and st.query_params.get("kind") == "drafts"
    heading(t("Other phrasings") if chosen else t("Draft answers") if drafting else t("Generate cases"))
    form, history = st.columns(2, gap="large")
    with form, explained():
        if case_set and chosen:
            other_phrasings(case_set, [id_of(each) for each in chosen.split(",")])
        elif not (bases := [base for base in list_bases(shared_store()) if base.processed]):
            st.info(t("Cases are written from your documents. Upload some to a knowledge base first."))
            routes.link("knowledge", t("Knowledge bases"), "arrow_forward")
        elif case_set and drafting:
            draft_answers(case_set, bases)
        else:
            from_documents(case_set, bases)
    if case_set:
        with history:
            show_history(case_set)


DEFAULT_COUNT = 20
SHOWN = 5
ABOUT: dict[Kind, Message] = {
    "questions": Message("A question and its expected answer"),
    "conversations": Message("Later questions lean on the first, so the bot must remember"),
    "unanswerable": Message("The bot should admit that it does not know. Scoring them needs a judge model"),
    "false-premises": Message("The bot should correct what the user has got wrong"),
    "scenarios": Message("A situation and its expected outcome"),
}


def from_documents(case_set: CaseSet | None, bases: Sequence[Base]) -> None:
    store, start = shared_store(), _usual_bases(case_set, bases)
    set_name = case_set.name if case_set else _ask_set(start[0].name)
    last = control.last_choice(store, set_named(store, set_name))
    ids = _ask_files(bases, start, last)
    asked = next((kind for kind in ABOUT if kind == st.query_params.get("kind")), next(iter(ABOUT)))
    kinds, captions = {kind: say(KINDS[kind]) for kind in ABOUT}, list(map(say, ABOUT.values()))
    kind = fields.choice(st.radio, t("What to write"), kinds, asked, f"write-{asked}", captions=captions)
    if not (count := fields.number(t("Number of cases"), 1, MOST_CASES, DEFAULT_COUNT, "cases-to-write", width=200)):
        return
    note = _sent(most_calls(count, len(ids), kind))
    _offer(lambda model: control.generate_cases(store, set_name, model, ids, count, kind), last, note, kind)


def draft_answers(case_set: CaseSet, bases: Sequence[Base]) -> None:
    store = shared_store()
    count = len(undrafted(store, case_set.id))
    st.write(t("Questions to draft an answer for: {n:,}. A draft scores nothing until you accept it.", n=count))
    last = control.last_choice(store, case_set)
    ids = _ask_files(bases, _usual_bases(case_set, bases), last)
    note = _sent(most_calls(count, len(ids)))
    _offer(lambda model: control.draft_answers(store, case_set.id, model, ids), last, note, "drafts")


def _sent(calls: int) -> str:
    return t("Passages of these files are sent to the model, in at most {n:,} {n:call|calls}.", n=calls)


def _usual_bases(case_set: CaseSet | None, bases: Sequence[Base]) -> list[Base]:
    """The one in the URL, else those that the set was last written from, else its namesake, else the newest."""
    used = {document.base_id for document in control.last_choice(shared_store(), case_set).documents}
    linked = [base for base in bases if base.id == url.number("base")]
    namesakes = [base for base in bases if case_set and base.name == case_set.name]
    return linked or [base for base in bases if base.id in used] or namesakes or [bases[0]]


def other_phrasings(case_set: CaseSet, ids: Sequence[int]) -> None:
    scripts = [stored.content for stored in get_cases(shared_store(), case_set.id, ids) if stored.content.turns]
    with st.container(border=True, gap="xsmall"):
        st.caption(t("{n:,} selected", n=len(scripts)))
        st.text("\n".join([questions_of(case)[0][:100] for case in scripts[:SHOWN]] + ["…"] * (len(scripts) > SHOWN)))
    names = {style: say(STYLES[style][0]) for style in STYLES}
    styles = fields.choice(st.pills, t("Styles"), names, list(STYLES), "write-styles", selection_mode="multi")
    note = t(
        "This adds up to {n:,} {n:case,|cases, each} with its original's expected answer and a tag for its style.",
        n=len(scripts) * len(styles),
    )
    last = control.last_choice(shared_store(), case_set)
    _offer(lambda model: control.rephrase_cases(shared_store(), case_set.id, model, ids, styles), last, note)


def _ask_set(suggested: str) -> str:
    names = [each.name for each in list_sets(shared_store())]
    return fields.name(t("Test set"), names, suggested, "write-set", t_plain("New test set"))


def _ask_files(bases: Sequence[Base], start: Sequence[Base], last: LastChoice) -> list[int]:
    """A list for each base, so that adding one changes nothing in the others."""
    picked = []
    for base in pick_many(t("Knowledge bases"), bases, lambda base: base.name, start, "bases", placeholder=""):
        files = [file for file in list_documents(shared_store(), base.id) if not file.fault]
        picked += pick_many(
            t("Files in {name}", name=base.name),
            files,
            lambda file: file.name,
            [file for file in files if file in last.documents] or (files if len(files) <= MOST_FILES else []),
            f"files-{base.id}",
            lasting=True,
            max_selections=MOST_FILES,
            wrap=True,
            placeholder=t_plain("Type to search"),
        )
    return [file.id for file in picked]


def _offer(start: Callable[[Version], Generation], last: LastChoice, note: str, kind: Kind | None = None) -> None:
    store = shared_store()
    if not (models := list_versions(store, "judge")):
        st.info(t("Generating needs a model. Any judge model will do."))
        routes.link("judges", t("Add a judge model"), "arrow_forward")
        return
    default = default_judge(store)
    usual = last.model or (default if default.is_model else models[0])
    model = pick_exactly(t("Model"), models, lambda each: each.label, usual, "writer", lasting=True)
    st.caption(note)

    if st.button(t("Generate"), type="primary", icon=":material/auto_awesome:"):
        with explained():
            set_id = once(start, model).set_id
            fields.forget("write")
            routes.go("generate", set=set_id, kind=kind)
