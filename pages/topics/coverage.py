"""Each topic's share of the traffic beside its share of the test cases."""

import streamlit as st

from turnscore.core.analysis.formats import percent
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.sets import CaseSet, list_sets
from turnscore.core.topics.coverage import Coverage, coverage_of, fill_gaps, linked_sets
from turnscore.core.topics.ranking import Ranking
from turnscore.core.values.logs import Log
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.topics import actions
from turnscore.pages.topics.table import bar, name_of, show_table
from turnscore.pages.trends.chart import GREY, ORANGE
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import say, t, t_plain

PAGE = 20


def show(log: Log, ranking: Ranking) -> None:
    store = shared_store()
    sets = {str(each.id): each for each in (*linked_sets(store, log), *list_sets(store))}
    with row(vertical_alignment="bottom"):
        names = {token: each.name for token, each in sets.items()} | {"new": t_plain("New test set")}
        case_set = sets.get(url.choice(st.selectbox, t("Test set"), "set", names, width=260))
        coverage = coverage_of(store, log, case_set.id) if case_set else Coverage()
        _offer(log, ranking, coverage, case_set)
    for caveat in coverage.caveats:
        st.markdown(f":small[:orange[{say(caveat)}]]")
    _table(log, ranking, coverage)


def _offer(log: Log, ranking: Ranking, coverage: Coverage, case_set: CaseSet | None) -> None:
    name = (
        case_set.name
        if case_set
        else fields.kept(st.text_input, t("Name"), "", "coverage-set", max_chars=LONGEST_NAME, width=260)
    )
    if case_set and coverage.unsorted and st.button(t("Sort its cases into topics")):
        actions.offer_finding(log, case_set.id)
    meaning = t("Adds distinct real conversations, both usable and unusable, to the topics that lack cases.")
    lacking = sum(map(coverage.lacking, ranking.rows))
    with explained():
        if st.button(t("Fill the gaps"), icon=":material/playlist_add:", help=meaning, disabled=not lacking):
            set_id, added = once(fill_gaps, shared_store(), log, name, ranking.days)
            notify(t("Cases added: {n:,}", n=added.total()))
            url.put(set=set_id)
            st.rerun()
    if case_set:
        routes.link("set", t("Open the test set"), "arrow_forward", id=case_set.id)


def _table(log: Log, ranking: Ranking, coverage: Coverage) -> None:
    asked = {each.name: each for each in sorted(ranking.rows, key=lambda each: (not each.name, -each.share.value))}
    names = list(dict.fromkeys([*asked, *coverage.cases]))
    top = max(*(each.share.value for each in ranking.rows), *(coverage.share(name) or 0 for name in names))

    def cells(name: str | None) -> list[str]:
        topic, tested = asked.get(name), coverage.share(name)
        share, lacking = (topic.share.value, coverage.lacking(topic)) if topic else (0, 0)
        return [
            bar(share / top) + percent(share),
            bar((tested or 0) / top, GREY) + percent(tested),
            f"{coverage.cases[name]:,}",
            f'<b style="color: {ORANGE}">{lacking:,}</b>' if lacking else "",
        ]

    head = {
        t_plain("Share of traffic"): 2,
        t_plain("Share of cases"): 2,
        t_plain("Cases"): 0.7,
        t_plain("Cases lacking"): 1.0,
    }
    show_table(log, head, [(name, name_of(name), cells(name)) for name in url.page_of(names, PAGE)])
    url.pager(len(names), PAGE)
