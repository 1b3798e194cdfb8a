"""One topic: its figures, its named problems, and its conversations, the failures first."""

import streamlit as st
from msgspec.structs import replace

from turnscore.core.actions.topics import usual_model
from turnscore.core.analysis.formats import EMPTY
from turnscore.core.logs.wording import caveats
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.log_scores import ListFilter, count_listed
from turnscore.core.store.logs import saved_topics
from turnscore.core.store.topics import problems_of
from turnscore.core.topics import problems
from turnscore.core.topics.ranking import RankedTopic, Ranking, about
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.topics import TOPIC, TopicProblems, present_names
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.logs import conversations
from turnscore.pages.topics import actions
from turnscore.pages.topics.table import NONE_TOKEN, marked
from turnscore.pages.trends.live import show_rates
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.scores import show_share
from turnscore.pages.widgets.text import escape, language, say, t

CLOSED = dict.fromkeys(("topic", "problem", "show", "cause", "q", "page"))


def chosen_in(log: Log, ranking: Ranking) -> RankedTopic | None:
    """The one that the URL names, perhaps by a former name."""
    if not (token := st.query_params.get("topic")):
        return None
    if token == NONE_TOKEN:
        return ranking.rest
    name = present_names(saved_topics(shared_store(), log.bot_id)).get(token, token)
    return next((each for each in ranking.topics if each.name == name), None)


def show(log: Log, ranking: Ranking, topic: RankedTopic) -> None:
    store = shared_store()
    with row():
        st.button(t("All topics"), icon=":material/arrow_back:", size="small", on_click=url.put, kwargs=CLOSED)
        st.subheader(marked(topic), anchor=False)
        if topic.name and st.button(t("Edit the topic"), icon=":material/edit:", size="small"):
            actions.offer_editing(log, topic.name)
    if described := next((each for each in saved_topics(store, log.bot_id) if each.name == topic.name), None):
        st.caption(escape(described.description))
    _figures(ranking, topic)
    selection, wanted = replace(ranking.days, labels=(f"{TOPIC}={topic.name or ''}",)), ListFilter()
    if topic.name:
        with st.container(border=True, gap="xsmall"):
            wanted = _problems(log, topic.name, selection)
    conversations.show(log, selection, wanted, "low" if topic.unusable else "all")


def _figures(ranking: Ranking, topic: RankedTopic) -> None:
    cost = ranking.a_day(topic)
    with row(vertical_alignment="top"):
        st.metric(t("Unusable a day"), EMPTY if cost is None else about(cost))
        show_share(t("Share of traffic"), topic.share.value, topic.share.interval, t("Each day weighs as its traffic."))
        show_rates(topic.period)
    if notes := [*([] if topic.name else ranking.caveats), *caveats(topic.period)]:
        st.markdown(f":small[:orange[{' '.join(map(say, notes))}]]")
    if change := topic.change:
        said = change.why_no_verdict or change.evidence[:1]
        st.caption(t("Against {earlier}:", earlier=change.a) + " " + " ".join(map(say, said)))


def _problems(log: Log, name: str, selection: Selection) -> ListFilter:
    """Returns what the chosen problem narrows the conversations to."""
    store = shared_store()
    st.markdown(f"**{t('Problems')}**")
    if work := problems.work_on(store, log, name):
        live_progress(work)
        return ListFilter()
    if (latest := problems_of(store, log, name)) and latest.failure:
        st.warning(f"{t('The grouping failed.')} {say(latest.failure.message)}")
    found = problems_of(store, log, name, finished=True)
    wanted = _show_problems(log, found, selection) if found else ListFilter()
    models, usual = list_versions(store, "judge"), usual_model(store, log).endpoint_id
    if not (model := min(models, key=lambda each: each.endpoint_id != usual, default=None)):
        routes.link("judges", t("Add a judge model, to have it name this topic's problems"), "arrow_forward")
        return wanted
    with row(), explained():
        if st.button(t("Group again") if found else t("Group into problems"), size="small"):
            once(problems.start, store, log, name, selection, model, language())
            st.rerun()
        st.caption(
            t(
                "{model} reads up to {most} low conversations, in at most {limit} calls.",
                model=model.label,
                most=problems.MOST_READ,
                limit=problems.MOST_CALLS,
            )
        )
    return wanted


def _show_problems(log: Log, found: TopicProblems, selection: Selection) -> ListFilter:
    """Each counts its conversations that are still low, and in these days."""
    chosen = url.number("problem")
    filters = [ListFilter((0, 1), keys=each.keys) for each in found.problems]
    counts = [count_listed(shared_store(), log, selection, each) for each in filters]
    for number, (problem, count) in sorted(
        enumerate(zip(found.problems, counts, strict=True), 1), key=lambda each: -each[1][1]
    ):
        if count:
            with row():
                st.markdown(f"**{escape(problem.name)}**\u2003:gray[{escape(problem.suggestion)}]", width="stretch")
                st.button(
                    t("{n:,} {n:conversation|conversations}", n=count),
                    f"problem-{number}",
                    icon=":material/close:" if number == chosen else ":material/filter_list:",
                    size="small",
                    on_click=url.put,
                    kwargs={"problem": None if number == chosen else number, "page": None},
                )
    days = f"{found.first} – {found.last}"
    st.caption(
        t("Named by {model}, from {days}.", model=found.model.label, days=days)
        if found.model
        else t("Made up for the demo.")
    )
    return filters[chosen - 1] if 0 < chosen <= len(filters) else ListFilter()
