"""The dialogs that find topics and edit their list."""

import streamlit as st

from turnscore.core.actions.topics import find_topics, usual_model
from turnscore.core.logs.intake import log_of
from turnscore.core.logs.reading import days_between
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.topics import list_topics
from turnscore.core.tasks.choosing import JudgeChoice
from turnscore.core.topics import editing
from turnscore.core.topics.finding import plan_sorting
from turnscore.core.topics.ranking import NO_TOPIC
from turnscore.core.values.logs import Log
from turnscore.core.values.topics import Topic
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.logs.actions import ANY_DAY
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick
from turnscore.pages.widgets.text import language, say, t, t_plain


def offer_finding(log: Log, set_id: int | None = None) -> None:
    st.dialog(t("Find topics"))(explained()(_finding))(log.bot_id, set_id)


def offer_editing(log: Log, name: str = "") -> None:
    st.dialog(t("Edit the list"))(explained()(_editing))(log, name)


def offer_correction(log: Log, keys: list[int], present: str = "") -> None:
    st.dialog(t("Change the topic"))(explained()(_correction))(log, keys, present)


def _correction(log: Log, keys: list[int], present: str) -> None:
    names = ["", *(each.name for each in list_topics(shared_store(), log))]
    none = NO_TOPIC.text(language())
    name = pick(t("Topic"), names, lambda name: name or none, present, f"topic-of-{keys[0]}-{present}")
    if st.button(t("Save"), type="primary"):
        once(editing.correct, shared_store(), log, keys, name)
        st.rerun()


def _finding(bot_id: int, set_id: int | None) -> None:
    store, form = shared_store(), f"topics-find-{bot_id}"
    log = log_of(store, bot_id)
    st.write(t("A model names what users want, and sorts a random sample of each day. The list is kept, and grows."))
    if not (models := list_versions(store, "judge")):
        routes.link("judges", t("Add a judge model"), "arrow_forward")
        return
    usual = plan_sorting(store, log)
    with row():
        first = fields.kept(st.date_input, t("First day"), usual.first, f"{form}-first", **ANY_DAY)
        last = fields.kept(st.date_input, t("Last day"), usual.last, f"{form}-last", **ANY_DAY)
    sample = fields.number(t("Conversations a day"), 1, None, usual.sample, f"{form}-sample")
    model = pick(t("Model"), models, lambda each: each.label, usual_model(store, log), form)
    keeps = fields.kept(
        st.checkbox, t("Also sort whenever this bot's conversations are scored"), log.keeps_topics, f"{form}-keep"
    )
    if sample is None:
        return
    asked = store, log, days_between(first, last), set_id, JudgeChoice(f"{model.name}@{model.number}"), sample
    planned, _ = find_topics(*asked, start=False)
    st.info(t("Nothing is left to sort.") if planned.is_empty else say(planned.sentence))
    if st.button(t("Save") if planned.is_empty else t("Start"), key=f"{form}-start", type="primary"):
        editing.keep_up(store, log, keeps)
        once(find_topics, *asked)
        fields.forget(form)
        st.rerun()


def _editing(log: Log, start: str) -> None:
    store = shared_store()
    topics = {each.name: each for each in list_topics(store, log)}
    name = pick(t("Topic"), ["", *topics], lambda name: name or t_plain("New topic"), start, f"topic-edit-{start}")
    topic, form = topics.get(name, Topic("")), f"topic-{log.bot_id}-{name}"
    new_name = fields.kept(st.text_input, t("Name"), topic.name, f"{form}-name", max_chars=LONGEST_NAME)
    hint = t("One sentence, which tells the model what belongs.")
    description = fields.kept(st.text_area, t("Description"), topic.description, f"{form}-description", help=hint)
    if st.button(t("Save"), type="primary"):
        if name:
            once(editing.change_topic, store, log, name, new_name, description)
        else:
            once(editing.add_topic, store, log, new_name, description)
            notify(t("Added. Choose “Find topics” to sort conversations into it."))
        fields.forget(form)
        st.rerun()
    if name:
        _removing(log, name, [other for other in topics if other != name])


def _removing(log: Log, name: str, others: list[str]) -> None:
    with st.expander(t("Merge or delete")):
        into = pick(t("Its conversations and cases"), [*others, ""], _destination, key=f"topic-into-{name}")
        st.caption(t("“{name}” leaves the list. This cannot be undone.", name=name))
        if st.button(t("Merge") if into else t("Delete"), key=f"topic-remove-{name}-{into}"):
            if into:
                once(editing.merge_topic, shared_store(), log, name, into)
            else:
                once(editing.delete_topic, shared_store(), log, name)
            st.rerun()


def _destination(name: str) -> str:
    return t_plain("Go to “{name}”", name=name) if name else t_plain("Wait to be sorted again")
