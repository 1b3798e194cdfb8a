"""Schedules on a clock that the test moves, with alerts to a webhook on loopback."""

import threading
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from benchmarks.false_alarms import months_with_a_false_alarm
from tests.schedules.support import nightly_from
from tests.support import Response, error, make_task, run_task
from turnscore.core.calls.notifying import destination_of
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.endpoints.profiles import publish_bot, remove_profile
from turnscore.core.schedules import channels, outbox
from turnscore.core.schedules.scheduler import run_now, tick
from turnscore.core.schedules.timing import next_run, tidy_cron
from turnscore.core.store.schedules import get_schedule, list_channels, task_ids_of
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks import control
from turnscore.core.values.authors import ForbiddenError, Person, acting_as
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import set_team_zone

CASES = [Case((ScriptTurn(f"Private question {n}?", "30 days"),), tags=("returns",)) for n in range(20)]


class Nightly:
    """A schedule on a bot that is right until the test gives it another `answer`."""

    def __init__(self, store, serve, gates=Gates(), **plan):
        self.store, self.answer, self.now = store, lambda _: "30 days", datetime.now(UTC)
        self.hook = serve(lambda _: Response(200, {}))
        self.first = make_task(store, CASES, serve(lambda request: self.answer(request)).url, judge=False, **plan)
        run_task(store, self.first)
        self.id = nightly_from(store, self.first, gates)
        channels.add_channel(store, "", self.hook.url, "en", weekly=False)
        channels.set_dashboard_address(store, "https://qa.example/tasks")

    def wait(self, days=1):
        self.now += timedelta(days)
        tick(self.store, self.now)
        if work := control.work_on(self.store, self.tasks[0]):
            work.finished.wait()
        tick(self.store, self.now)
        outbox.wait_until_tried(self.store)

    @property
    def tasks(self):
        return task_ids_of(self.store, self.id)

    @property
    def alerts(self):
        return [f"{request.body['title']}\n{request.body['message']}" for request in self.hook.requests]


def test_missed_runs_happen_once_on_the_latest_version_and_a_sound_bot_alerts_nobody(store, serve):
    nightly = Nightly(store, serve, Gates(min_usable=0.9))
    publish_bot(store, get_task(store, nightly.first).bot.endpoint_id, "New prompt")
    nightly.wait(days=5)
    nightly.wait(days=0)
    assert [get_task(store, task_id).bot.number for task_id in nightly.tasks] == [2, 1]
    assert (nightly.alerts, get_schedule(store, nightly.id).result) == ([], "passed")


def test_the_next_run_follows_a_change_of_time_zone(store, serve):
    nightly = Nightly(store, serve)
    for zone, hour in (("Asia/Shanghai", 18), ("Asia/Tokyo", 17)):
        set_team_zone(store, zone)
        nightly.wait(days=0)
        assert get_schedule(store, nightly.id).next_run_at.astimezone(UTC).hour == hour


def test_only_a_run_that_ended_well_shows_as_passed(store, serve, tab):
    nightly = Nightly(store, serve)
    assert "Passed" not in tab("schedules").text
    run_now(store, nightly.id)
    nightly.wait(days=0)
    assert "green-badge[Passed]" in tab("schedules").text
    gate = threading.Event()
    nightly.answer = lambda _: gate.wait() and "Never"
    work = control.work_on(store, task_id := run_now(store, nightly.id))
    control.stop(store, task_id)
    gate.set()
    work.finished.wait()
    nightly.wait(days=0)
    run_task(store, task_id)  # resumed by hand, so no gate looked at it
    assert "Passed" not in tab("schedules").text


def test_a_schedule_on_one_tag_tells_of_a_fall(store, serve):
    nightly = Nightly(store, serve, tag="returns")
    nightly.answer = lambda _: "Never"
    nightly.wait()
    assert get_schedule(store, nightly.id).result == "fall"


def test_runs_never_overlap(store, serve):
    nightly, gate = Nightly(store, serve), threading.Event()
    nightly.answer = lambda _: gate.wait() and "30 days"
    for day in (1, 2, 3):
        tick(store, nightly.now + timedelta(day))
    with pytest.raises(UserError, match="has not ended"):
        run_now(store, nightly.id)
    gate.set()
    assert len(nightly.tasks) == 2


@pytest.mark.parametrize(
    ("gates", "answer", "said"),
    [
        (Gates(), "Private 14 days", ["The rate fell", "down from 100.0% to 0.0%"]),
        (Gates(min_usable=0.9), "Private 14 days", ["A gate failed", "at least 90.0%"]),
        (Gates(), error(401, "Private words"), ["The run failed", "the API key is wrong"]),
    ],
)
def test_an_alert_gives_figures_and_a_link_but_no_conversation(store, serve, gates, answer, said):
    nightly = Nightly(store, serve, gates)
    nightly.answer = lambda _: answer
    nightly.wait()
    (alert,) = nightly.alerts
    assert all(words in alert for words in said), alert
    assert f"https://qa.example/task?id={nightly.tasks[0]}" in alert and "Private" not in alert


def test_a_run_that_cannot_start_alerts_once_and_a_failed_delivery_is_shown(store, serve, tab):
    nightly = Nightly(store, serve)
    nightly.hook.handler = lambda _: Response(500, {})
    remove_profile(store, get_task(store, nightly.first).bot.endpoint_id)
    nightly.wait()
    assert len(nightly.alerts) == 1 and "has been deleted" in nightly.alerts[0]
    page = tab("schedules")
    assert "The run failed" in page.text and "500" in page.errors[0]
    assert not page.app.get("page_link")  # the task before is not that run


def test_the_weekly_summary_comes_once_a_week(store, serve):
    nightly = Nightly(store, serve)
    channels.set_weekly(store, list_channels(store)[0].id, True)
    for days in (0, 7, 0):
        nightly.wait(days)
    (summary,) = nightly.alerts
    assert summary.startswith("Your bots from")


def test_an_address_is_a_secret_of_the_admins(store, tab):
    channels.add_channel(store, "", "https://open.feishu.cn/open-apis/bot/v2/hook/secret-hook", "zh-CN", False)
    assert not any(b"secret-hook" in path.read_bytes() for path in store.home.iterdir() if path.is_file())
    assert "secret-hook" not in tab("schedules").text and list_channels(store)[0].service == "Feishu"
    with acting_as(Person("member", admin=False)), pytest.raises(ForbiddenError):
        channels.add_channel(store, "Mine", "json://127.0.0.1:1", "en", False)
    with pytest.raises(UserError, match="no address for alerts"):
        destination_of("our group chat")


def test_a_command_alerts_its_own_addresses_and_a_failed_delivery_changes_nothing(store, serve, monkeypatch, capsys):
    hook, task_id = serve(lambda _: Response(200, {})), make_task(store, CASES, serve(lambda _: "No").url, judge=False)
    monkeypatch.setenv("TURNSCORE_NOTIFY", f"nonsense://a, {hook.url.replace('http', 'json')}")
    assert execute(["resume", str(task_id)], Terminal(), store) == 0
    assert execute(["resume", str(task_id), "--min-usable", "50%"], Terminal(), store) == 1
    assert [request.body["title"] for request in hook.requests] == ["A task: A gate failed"]
    assert "did not reach address 1" in capsys.readouterr().err


def test_times_are_the_teams_and_a_bad_one_is_refused():
    noon, shanghai = datetime(2027, 1, 2, 12, tzinfo=UTC), ZoneInfo("Asia/Shanghai")
    assert next_run(tidy_cron(" ０ 2  * * * ", shanghai), noon, shanghai) == noon + timedelta(hours=6)
    assert tidy_cron("*/15 * * * *", shanghai) and tidy_cron("0 2 29 2 *", shanghai)
    for cron in ("daily", "0 2 30 2 *", "* * * * * *", "61 * * * *", "* * * * *", "* 2 * * *", "0,50 * 1 6 *"):
        with pytest.raises(UserError):
            tidy_cron(cron, shanghai)


def test_the_form_makes_a_weekly_schedule(store, serve, tab):
    task_id = make_task(store, CASES, serve().url)
    page = tab("schedules", task=task_id).fill("How often", "weekly").fill("Least usable rate (%)", 150).click("Save")
    assert page.errors == ["Enter a number from 0 to 100."]
    text = page.fill("Least usable rate (%)", 80).click("Save").run().text
    assert "Monday 02:00" in text and "At least 80% usable" in text


def test_an_unchanged_bot_rarely_raises_an_alarm():
    assert months_with_a_false_alarm(40, 40) <= 0.05
