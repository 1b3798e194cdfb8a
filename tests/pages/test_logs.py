import pytest

from tests.logs.support import BAD, GOOD, at, conversation, day, judge, log_with, score, traffic
from tests.support import error, serve_verdict
from turnscore.core.endpoints.profiles import save_judge
from turnscore.core.logs.scoring import usual_rule
from turnscore.core.store.log_scores import log_scorings
from turnscore.core.store.logs import log_size
from turnscore.core.store.tasks import list_tasks
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.logs import Selection
from turnscore.core.workspace import default_rule, set_team_zone


def test_an_empty_store_says_how_to_begin(tab):
    assert "Upload a bot's real conversations" in tab("logs").text


def test_the_key_content_judge_alone_is_told_what_is_needed(store, tab):
    log_with(store, [conversation("a", ("Q", GOOD))])
    page = tab("logs").click("Score conversations")
    assert "Choose a judge model, or a rule with checks" in page.text
    assert not list_tasks(store)


def test_a_link_to_a_day_opens_its_week_and_a_filter_holds_for_every_figure(store, tab):
    log = log_with(
        store, traffic(0, 4, 0, "w", channel="web") + traffic(1, 1, 3, "a", channel="app") + traffic(7, 2, 0)
    )
    score(store, log)
    page = tab("logs", by="week", period="2026-12-08", where="channel=app")
    assert (page.field("Usable rate").value, page.field("Conversations").value) == ("25.0%", "4")
    table = page.go("logs", by="week", period="2026-12-07", tab="split").app.table[0].value
    assert list(table["Value"]) == ["app", "web"] and table["Usable rate"][0].startswith("25.0%")
    assert "按字段" in str(page.speak("zh-CN").field("视图").options)


def test_deleting_says_what_goes_first(store, tab):
    log = log_with(store, traffic(-400, 2, 0) + traffic(40_000, 1, 0))
    score(store, log)
    page = tab("logs").click("Delete conversations")
    assert "2 conversations will go, with the copies, scores and verifications in 1 task" in page.text
    assert log_size(store, log) == 3


def test_the_import_shows_the_mapping_that_it_uses(store, tab):
    page = tab("logs")
    page.app.file_uploader[0].set_value([("a.csv", b"id,time,question,answer\n7,2026-12-21,Hi,Hello", "text/csv")])
    shown = [page.run().shown(label) for label in ("Expected answer", "Historical reply", "Session ID")]
    assert shown[0] == "–" and "answer" in shown[1] and "id" in shown[2]


@pytest.mark.slow
def test_a_fall_in_the_high_usable_rate_shows_on_the_card_and_leads_to_its_conversations(store, tab, serve):
    turns = {(week, n): ("Q", "Roughly." if week and n % 2 else GOOD) for week in (0, 7) for n in range(30)}
    log = log_with(store, [conversation(str(k), each, time=at(k[0]), app=str(k[1] % 2)) for k, each in turns.items()])
    score(store, log, url=serve(lambda request: serve_verdict(request, 1 if "Roughly" in request.last else 2)).url)
    assert "Worse: more than noise" in tab("trends").text
    page = tab("logs", by="week")
    assert "High-usable rate: 100.0% → 50.0%" in page.text
    assert "15 conversations" in page.click("Show these conversations").text


def test_what_accounts_for_a_rise_leads_to_the_period_in_which_it_was_low(store, tab):
    talks = [each for week in (0, 7) for each in traffic(week, 20, 0, "w", channel="web")]
    score(store, log_with(store, talks + traffic(0, 0, 19, channel="app") + traffic(7, 20, 0, channel="app")))
    assert "19 conversations" in tab("logs", by="week").click("Show these conversations").text


def test_a_conversation_from_a_wrong_clock_is_not_the_cards_latest_week(store, tab):
    score(store, log_with(store, traffic(-4_000, 1, 3) + traffic(40_000, 1, 0)))
    page = tab("trends", figure="mean")  # which live traffic does not have
    assert page.field("Usable rate").value == "25.0%" and page.app.get("plotly_chart")


@pytest.mark.parametrize("answered", [0, 1])
def test_a_week_whose_scoring_failed_has_no_rate_and_no_verdict(store, tab, serve, answered):
    talks = [
        conversation(f"{n}-{k}", (f"Q{n}", reply), time=at(n)) for n, reply in ((0, BAD), (7, GOOD)) for k in range(20)
    ]
    talks += [conversation(str(k), ("Q" if k < answered else "Fails", GOOD), time=at(14)) for k in range(20)]
    server = serve(lambda request: error(400, "no") if "Fails" in request.last else judge(request))
    score(store, log_with(store, talks), url=server.url)
    for page in (tab("trends"), tab("logs")):
        assert page.field("Usable rate").value == "–" and "Better" not in page.text
        assert "No verdict" in page.text and ("could hide a fall" if answered else "Nothing is scored in") in page.text


def test_a_week_that_has_barely_begun_does_not_hide_a_fall(store, tab):
    score(store, log_with(store, traffic(0, 36, 4) + traffic(7, 14, 26) + traffic(14, 2, 1)))
    for page in (tab("trends"), tab("logs", by="week")):
        assert page.field("Usable rate").value == "35.0%" and "Worse: more than noise" in page.text
    assert "From 2026-12-21 on: 3 of 3 scored" in tab("trends").text


def test_the_card_says_why_it_has_no_verdict(store, tab):
    log = log_with(store, traffic(0, 3, 0) + traffic(7, 0, 3))
    score(store, log, Selection(day(0), day(0)), rule=default_rule(store, "zh-CN"))
    score(store, log)
    assert "No verdict" in (text := tab("trends").text) and "Different rules or judges" in text


def test_scoring_starts_from_the_language_of_most_and_the_judge_chosen_last(store, tab, serve):
    asked = ["Refund?"] * 7 + ["请问我上周下单的那件商品为什么到现在还没有发货呢"] * 3
    log = log_with(store, [conversation(str(n), (question, GOOD)) for n, question in enumerate(asked)])
    assert usual_rule(store, log).language == "en"
    save_judge(store, None, "Default", Endpoint(url=serve(judge).url, model="other"), "")
    score(store, log, url=serve(judge).url)
    page = tab("logs").click("Score conversations")
    assert page.shown("Judge") == log_scorings(store, log)[0].judge.label != "Default v1"
    page.choose("Judge", "Key-content judge").go("tasks").go("logs").click("Score conversations")
    assert page.shown("Judge") == "Key-content judge"


def test_the_import_shows_the_first_conversation_in_the_zone_of_its_file(store, tab):
    set_team_zone(store, "UTC")
    page = tab("logs")
    rows = b"id,time,question,reply\n7,2026-12-21 09:00,I am 13800138000,Hello"
    page.app.file_uploader[0].set_value([("a.csv", rows, "text/csv")])
    text = page.run().fill("Time zone of the files", "Asia/Tokyo").text
    assert "2026-12-21 00:00" in text.replace("\\", "") and "I am [PHONE]" in text
