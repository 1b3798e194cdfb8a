"""A schedule that scores a log each night."""

import random
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl

import pytest

from tests.logs.support import BAD, GOOD, at, conversation, day, ignored, judge, log_with, score, traffic
from tests.schedules.support import nightly_from
from tests.support import Response, error
from turnscore.core.analysis.statistics.intervals import Estimate
from turnscore.core.endpoints.profiles import remove_profile
from turnscore.core.logs.changes import change_between
from turnscore.core.logs.intake import add_conversations
from turnscore.core.logs.trend import Period
from turnscore.core.schedules import channels, outbox
from turnscore.core.schedules.alerts import fall_in, weekly_summary
from turnscore.core.schedules.scheduler import run_now, tick
from turnscore.core.store.log_scores import log_scorings
from turnscore.core.store.schedules import get_schedule, task_ids_of, update_schedule
from turnscore.core.tasks import control
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Selection
from turnscore.core.workspace import default_rule


@pytest.fixture
def night_after(store, serve):
    """Runs a new schedule in the night after a day, and gives it with its alerts."""
    hook = serve(lambda _: Response(200, {}))
    channels.add_channel(store, "", hook.url, "en", weekly=False)

    def run(number, task_id, gates=Gates(), sample=None, nights=1):
        own = nightly_from(store, task_id, gates, sample=sample)
        update_schedule(store, own, next_run_at=at(number) + timedelta(hours=17))
        for night in range(number + 1, number + 1 + nights):
            tick(store, at(night))
            if work := control.work_on(store, task_ids_of(store, own)[0]):
                work.finished.wait()
            tick(store, at(night))
            outbox.wait_until_tried(store)
        return get_schedule(store, own), [request.body["message"] for request in hook.requests]

    return run


def test_a_late_arrival_does_not_hide_a_bad_day(store, night_after):
    log = log_with(store, traffic(0, 5, 0) + traffic(3, 200, 0))
    first = score(store, log)
    add_conversations(store, log, traffic(0, 1, 0, "late") + traffic(4, 5, 15) + traffic(5, 9, 0, "today"))
    schedule, (alert,) = night_after(4, first, Gates(min_usable=0.8))
    assert schedule.result == "gate"
    assert "2026-12-11: usable 25.0%" in alert and "down from 100.0% to 25.0%" in alert


def test_an_alert_links_to_a_page_with_its_own_figures(store, night_after, tab):
    channels.set_dashboard_address(store, "http://127.0.0.1:8501")
    log = log_with(store, traffic(0, 100, 0) + traffic(3, 60, 40))
    first = score(store, log)
    add_conversations(store, log, traffic(4, 10, 0) + traffic(5, 0, 90))
    _, (alert,) = night_after(5, first, sample=10)
    view, query = alert.rpartition("/")[2].split("?")
    page = tab(view, **dict(parse_qsl(query)))
    assert "usable 10.0%" in alert and page.field("Usable rate").value == "10.0%"
    assert "down from 80.0% to 10.0%" in alert and "80.0% → 10.0%" in page.text


def test_an_alert_weighs_days_by_their_traffic(store, night_after):
    log = log_with(store, traffic(0, 1, 0))
    first = score(store, log)
    add_conversations(store, log, traffic(1, 10, 0) + traffic(2, 0, 90))
    _, (alert,) = night_after(2, first, Gates(min_usable=0.4), sample=10)
    assert "usable 10.0%" in alert and "Conversations: 100; scored: 20" in alert


def test_a_fall_is_told_in_the_weeks_after_a_change_of_rule(store, night_after):
    log = log_with(store, traffic(0, 5, 0) + traffic(1, 30, 0) + traffic(2, 0, 30))
    score(store, log, Selection(day(0), day(0)), rule=default_rule(store, "zh-CN"))
    schedule, _ = night_after(2, score(store, log, Selection(day(1), day(1))))
    assert schedule.result == "fall"


def test_the_first_run_takes_every_day_since_the_schedule_was_made(store, night_after):
    today = (datetime.now(UTC) - at(0)).days
    log = log_with(store, traffic(today - 2, 1, 0))
    first = score(store, log)
    add_conversations(store, log, traffic(today + 2, 0, 3) + traffic(today + 30, 1, 0))
    schedule, _ = night_after(today + 30, first)
    assert "usable 25.0%" in schedule.outcome["en"]


@pytest.mark.parametrize(
    ("later", "trouble", "words"),
    [
        ([], "no_traffic", "No conversation has come since 2026-12-08."),
        (ignored(2, 9), "no_replies", "the bot replied in 0 of 9 conversations"),
        (ignored(2, 30) + traffic(2, 1, 0), "no_replies", "the bot replied in 1 of 31 conversations"),
    ],
)
def test_silence_is_told_once(store, night_after, later, trouble, words):
    log = log_with(store, traffic(0, 12, 0) + traffic(1, 12, 0))
    first = score(store, log)
    add_conversations(store, log, later)
    schedule, (alert,) = night_after(2, first, nights=3)
    assert schedule.result == trouble and words in alert
    assert "Shop: " in weekly_summary(store, at(7)).body("", "en").splitlines()[-1]


@pytest.mark.parametrize("unscored", [12, 0])
def test_a_feed_that_is_a_day_behind_is_not_silent(store, night_after, unscored):
    log = log_with(store, traffic(0, 12, 0) + traffic(1, 12, 0))
    first = score(store, log)
    add_conversations(store, log, traffic(1, unscored, 0, "late"))
    assert night_after(2, first)[1] == []


def test_a_deleted_judge_is_named(store, serve):
    log = log_with(store, traffic(0, 1, 0))
    own = nightly_from(store, score(store, log, url=serve(judge).url), Gates())
    add_conversations(store, log, traffic(1, 1, 0))
    remove_profile(store, log_scorings(store, log)[0].judge.endpoint_id)
    with pytest.raises(UserError, match="has been deleted"):
        run_now(store, own, at(2))


def test_the_summary_and_the_card_say_what_a_rate_leaves_out(store, serve, tab):
    talks = [conversation(str(n), ("Q", reply)) for n, reply in enumerate((GOOD, BAD, None))]
    server = serve(lambda request: error(400, "no") if "Sorry" in request.last else judge(request))
    score(store, log_with(store, talks + traffic(1, 1, 0)), Selection(day(0), day(0)), url=server.url)
    for text in (weekly_summary(store, at(7)).body("", "en"), tab("trends").text):
        assert "usable could be 50.0%–100.0%" in text and "never replied in 1 conversation" in text
        assert "2 days" in text


def test_a_tasks_page_leads_to_its_schedule(store, tab):
    task_id = score(store, log_with(store, traffic(0, 1, 0)))
    assert "Repeat on a schedule" in tab("task", id=task_id).text
    page = tab("schedules", task=task_id).fill("Conversations to score a day", 30).click("Save").run()
    assert "Sample a day: 30" in page.text


def test_unchanged_traffic_rarely_raises_an_alarm():
    def period(scores):
        n = len(scores)
        rates = (Estimate(sum(each >= least for each in scores) / n, n) for least in (1, 2))
        return Period(day(0), day(0), n, 0, n, 0, 1, 1, *rates, None, frozenset(), ())

    def has_alarm():
        scores = pick.choices(range(3), (1, 1, 2), k=50 * 59)
        days = ((scores[end - 28 * 50 : end], scores[end : end + 50]) for end in range(28 * 50, 59 * 50, 50))
        return any(fall_in(change_between(*map(period, each)), 31) for each in days)

    pick = random.Random(0)
    assert sum(has_alarm() for _ in range(100)) <= 5
