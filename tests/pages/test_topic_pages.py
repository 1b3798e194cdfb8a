from tests.logs.support import at, log_with, score, traffic
from tests.support import group_by_reply, until
from tests.topics.support import asking, sorter
from turnscore.core.background.lifecycle import all_running
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.reports.task import task_report
from turnscore.core.schedules.alerts import weekly_summary
from turnscore.core.store.cases import get_cases
from turnscore.core.store.sets import list_sets
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.values.endpoints import Endpoint

FANS = "<b>Fans</b> *1*"


def shop(store):
    """Returns go as ever, and the fans are new."""
    talks = (
        traffic(0, 54, 6, topic="Returns") + traffic(7, 36, 4, topic="Returns") + asking("Fans", 7, 2, 13, topic=FANS)
    )
    log = log_with(store, talks)
    return log, score(store, log)


def add_model(store, server):
    version_for(store, "judge", Endpoint(url=server.url, model="m"), "m")


def test_without_a_log_or_topics_it_says_what_to_do(store, tab):
    assert "Topics come from a bot's real conversations" in tab("topics").text
    log_with(store, traffic(0, 1, 0))
    assert "no topics yet" in tab("topics").text


def test_the_page_the_card_the_summary_and_the_report_lead_with_the_costliest(store, tab):
    _, task_id = shop(store)
    said = f"{FANS} (New): about 13 unusable a day. It is 27.3% of the traffic, and 13.3%"
    assert f"**Fix first** · {said}" in tab("topics").text and said in weekly_summary(store, at(14)).body("", "en")
    card = tab("trends").text
    assert card.index("What to fix first") < card.index(FANS) < card.index("Returns")
    task = get_task(store, task_id)
    assert b"&lt;b&gt;Fans&lt;/b&gt; *1*" in task_report(store, task, get_scoring(store, task.scoring_id))
    assert "优先修复" in tab("topics").speak("zh-CN").text


def test_the_card_says_what_its_top_topics_leave_out(store, tab):
    shop(store)
    log_with(store, traffic(7, 0, 20, "u", topic="Lamps") + traffic(7, 0, 25, "n"))
    card = tab("trends").text
    assert "Topics with too few scores to rank: 1 (20.0%" in card and "Not sorted into topics: 25 (25.0%)" in card


def test_a_topic_opens_on_its_failures_and_a_model_names_their_problems(store, tab, serve):
    shop(store)
    add_model(store, serve(group_by_reply))
    page = tab("topics", topic=FANS)
    assert page.field("Usable rate").value == "13.3%" and "13 conversations" in page.text
    page.click("Group into problems")
    until(lambda: not all_running(store))
    assert "Gives up <b>" in page.run().text and "Wrong number" not in page.text
    assert page.click("13 conversations").app.query_params["problem"] in ("1", ["1"])


def test_finding_says_what_it_takes_first(store, tab, serve):
    log_with(store, asking("Fans", 0, 5))
    add_model(store, server := serve(sorter))
    page = tab("topics").click("Find topics")
    assert "Conversations to sort: 5" in page.text and not server.requests


def test_picked_conversations_alone_are_acted_on_and_a_search_covers_every_day(store, tab):
    shop(store)
    page = tab("logs", period="2026-12-07", q="NOT, fans-7-1")
    assert "6 conversations" in page.text
    page.fill("Pick the conversation of 12-14 09:00", True).click("Add to a test set")
    assert "Sessions to add: 1" in page.text


def test_one_click_fills_a_new_set(store, tab):
    shop(store)
    page = tab("topics", tab="coverage").fill("Name", "From traffic").click("Fill the gaps")
    (made,) = list_sets(store)
    assert {each.content.fields["topic"] for each in get_cases(store, made.id)} == {FANS, "Returns"}
    assert f"Cases added: {made.size}" in page.text
