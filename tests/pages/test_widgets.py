from types import SimpleNamespace

import pytest
import streamlit as st

from tests.support import make_task, run_task, scripts
from turnscore.core.values.i18n import UserError
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import confirm_delete
from turnscore.pages.widgets.pickers import pick, pick_many, version_first
from turnscore.pages.widgets.text import t


def elsewhere():
    st.write("Another view")


@pytest.fixture
def bots():
    return [SimpleNamespace(id=n, name=name) for n, name in enumerate(["Shop", "Bank", "Clinic"])]


@pytest.mark.parametrize("many", [False, True])
def test_a_choice_follows_its_thing_and_is_refused_once_that_has_gone(tab, bots, many):
    started = []

    def form():
        if many:
            (bot,) = pick_many(t("Name"), bots, lambda it: it.name, bots[:1], "bot")
        else:
            bot = pick(t("Name"), bots, lambda it: it.name, bots[0], "bot")
        if st.button("Start"):
            started.append(bot.id)

    page = tab(form)
    bots.reverse()  # another default
    page.click("Start").choose("Name", "Bank")
    bots[1].name, bots[0].name = "Savings", "Bank"
    page.click("Start").speak("zh-CN").click("Start").speak("en")
    assert started == [0, 1, 1]
    del bots[1]
    page.click("Start")
    assert (started, page.errors) == ([0, 1, 1], ["“Savings” is no longer available. Choose another."])
    page.choose("Name", "Bank").click("Start")
    assert started == [0, 1, 1, 2]


def test_things_of_one_name_can_be_told_apart(tab, bots):
    bots[2].name = "Shop"
    page = tab(lambda: st.write(f"Bot {pick('Bot', bots, lambda it: it.name, key='bot').id}"))
    assert "Bot 2" in page.choose("Bot", "Shop #2").text


def test_a_long_name_shows_its_version_first():
    assert version_first("Shop v2") == "Shop v2"
    assert version_first("售后客服机器人华东区灰度测试环境 v12") == "v12 · 售后客服机器人华东区灰度测试环境"


@pytest.mark.parametrize(("typed", "read"), [(100, 100), (150, None), (0, None), (None, None)])
def test_a_number_out_of_range_is_refused(tab, typed, read):
    page = tab(lambda: st.write(f"Read {fields.number('Threshold', 1, 100, 80, 'threshold')}."))
    assert "Read 80." in page.text
    assert f"Read {read}." in page.fill("Threshold", typed).text
    assert page.errors == ([] if read else ["Enter a number from 1 to 100."])


def test_a_draft_stays_until_it_is_forgotten_and_an_untouched_field_is_never_stale(tab):
    stored = {"Name": "old", "Note": "old"}

    def form():
        for label, value in stored.items():
            fields.kept(st.text_input, label, value, f"rule-1-{label}")
        st.button("Discard", on_click=fields.forget, args=("rule-1",))

    def values():
        return [page.field(label).value for label in stored]

    page = tab(form).fill("Name", "typed")
    stored.update(Name="new", Note="new")
    page.run()
    assert values() == ["typed", "old"]
    page.go(elsewhere).go(form)
    assert values() == ["typed", "new"]
    page.click("Discard")
    assert values() == ["new", "new"]


def test_an_upload_outlives_a_change_of_language_and_of_view(tab):
    def form():
        st.write(f"Read {[file.getvalue() for file in fields.upload(t('Name'), ['csv'], 'cases')]}")

    page = tab(form).fill("Name", [("a.csv", b"question", "text/csv")])
    assert "Read [b'question']" in page.speak("zh-CN").text
    assert "Read [b'question']" in page.speak("en").go(elsewhere).go(form).text
    assert "Read []" in page.click("Remove").text


def test_views_open_on_the_store_of_the_test(tab, store, serve):
    run_task(store, make_task(store, scripts(2), serve().url))
    page = tab("tasks")
    for name in ("new_task", "sets", "rules", "review"):
        assert not page.go(name).errors
        assert page.app.title


def test_a_refused_deletion_is_explained_in_its_dialog(tab):
    def refuse():
        raise UserError("This task is still running.")

    def deleting():
        confirm_delete("It goes.", refuse)

    page = tab(deleting).click("Delete")
    assert page.errors == ["This task is still running."]
