"""A schedule's stored plan, as the page, a command and the API make, show and edit it."""

import json
from datetime import UTC, datetime, timedelta

import httpx2
import pytest

from tests.api.hosting import hosted
from tests.logs.support import at, log_with, score, traffic
from tests.schedules.support import nightly_from
from tests.support import make_task, run_task, scripts, until
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.endpoints.profiles import publish_bot, remove_profile
from turnscore.core.logs.intake import add_conversations
from turnscore.core.schedules.scheduler import run_now, settle, tick
from turnscore.core.store import endpoints, rules
from turnscore.core.store.schedules import get_schedule, list_schedules, task_ids_of, update_schedule
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.tasks import control
from turnscore.core.values.gates import Gates
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.workspace import set_team_zone


@pytest.fixture
def task(store, serve):
    """Of the bot "bot" on set 1, scored by the model "judge"."""
    run_task(store, task_id := make_task(store, scripts(2, tags=("x",)), serve().url))
    return get_task(store, task_id)


@pytest.fixture
def command(store, capsys):
    def typed(*words, status=0):
        assert execute(["schedules", *words, "--json"], Terminal(), store) == status
        return json.loads(capsys.readouterr().out)

    return typed


def finished(store, schedule_id, moment=None):
    task_id = run_now(store, schedule_id, moment)
    until(lambda: not control.work_on(store, task_id))
    settle(store, schedule_id, moment)
    return get_task(store, task_id)


def test_it_outlives_its_tasks_a_rescore_and_a_new_name_for_its_bot(store, task):
    own = nightly_from(store, task.id)
    control.rescore(store, task.id, rules.list_rules(store)[1], KEY_CONTENT_JUDGE).finished.wait()
    control.delete(store, task.id)
    endpoints.save_draft(store, "bot", task.bot.endpoint_id, "Shop", task.bot.endpoint)
    again = finished(store, own)
    scoring = get_scoring(store, again.scoring_id)
    assert (again.bot.name, scoring.judge.name, scoring.rule.rule_id) == ("Shop", "judge", 1)
    assert get_schedule(store, own).result == "passed"


def test_deleting_a_logs_tasks_does_not_make_it_score_old_days_again(store):
    today = (datetime.now(UTC) - at(0)).days
    log = log_with(store, traffic(today - 1, 1, 0))
    own = nightly_from(store, score(store, log))
    add_conversations(store, log, traffic(today + 1, 1, 0) + traffic(today + 30, 1, 0))
    finished(store, own, at(today + 20))
    for task_id in task_ids_of(store, own):
        control.delete(store, task_id)
    assert finished(store, own, at(today + 31)).name == f"Shop · {at(today + 30).date()}"


def test_a_late_start_in_the_doubled_hour_runs_it_once(store, task, command):
    set_team_zone(store, "America/New_York")
    own = command("add", "Nightly", "--task", "1", "--cron", "30 1 * * *")["id"]
    tick(store, datetime.now(UTC))
    first_pass = datetime(2100, 11, 7, 5, 30, tzinfo=UTC)
    update_schedule(store, own, next_run_at=first_pass)
    for minutes in (40, 41, 42, 60, 61):  # from 01:10 in the second pass
        tick(store, first_pass + timedelta(minutes=minutes))
        until(lambda: not control.work_on(store, task_ids_of(store, own)[0]))
    assert task_ids_of(store, own) == [2, 1]
    assert get_schedule(store, own).next_run_at == first_pass + timedelta(hours=25)


def test_a_command_makes_edits_pauses_runs_and_deletes_one(store, task, command):
    made = command("add", "Nightly", "--set", "1", "--bot", "bot@1", "--judge", "judge", "--min-usable", "90%")
    assert (made["bot"], made["judge"], made["cron"], made["min_usable"]) == ("bot@1", "judge", "0 2 * * *", 0.9)
    assert made["rule"] == rules.get_rule(store, 1).name
    publish_bot(store, task.bot.endpoint_id, "New prompt")
    assert get_task(store, command("run", "nightly")["tasks"][0]).bot.number == 1
    assert command("pause", "1")["next_run_at"] is None
    changes = ("--bot", "bot", "--check", "is-json", "--cron", "0 3 * * 1", "--unset", "min-usable")
    edited = command("edit", "Nightly", *changes)
    assert (edited["paused"], edited["min_usable"], edited["judge"]) == (True, None, "judge")
    ran = command("run", "Nightly", status=1)
    assert (ran["result"], get_task(store, ran["tasks"][0]).bot.number) == ("gate", 2)
    assert datetime.fromisoformat(command("resume", "Nightly")["next_run_at"]).weekday() == 0
    assert [each["name"] for each in command("list")] == ["Nightly"]
    command("delete", "Nightly")
    assert (command("list"), get_task(store, 3).status) == ([], "done")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("add N", "Choose a test set or a log"),
        ("add N --set 1", "Choose the bot"),
        ("add N --task 1 --log Shop", "only one of"),
        ("add N --task 1 --sample 5", "Only a log"),
        ("add N --log Shop --repeats 2", "takes no tag or tries"),
        ("add N --log Shop --against bot", "Only a forecast"),
        ("add N --log Shop --sample 0", "from 1 to"),
        ("edit 1 --tag y", "has the tag"),
        ("edit 1 --min-usable 90", "not a clear rate"),
        ("edit 1 --cron daily", "no cron expression"),
        ("pause Nightly", "Give its ID"),
        ("run Weekly", "no schedule"),
    ],
)
def test_what_could_never_run_is_refused_and_changes_nothing(store, command, words, cause):
    task_id = make_task(store, scripts(1), "http://127.0.0.1:1", judge=False)
    log_with(store, traffic(0, 1, 0))
    before = [get_schedule(store, nightly_from(store, task_id)) for _ in range(2)]
    assert cause in command(*words.split(), status=2)["error"]
    assert list_schedules(store) == before[::-1]


def test_the_api_makes_edits_pauses_runs_and_deletes_one(store, task):
    log_with(store, traffic(0, 1, 0))
    with hosted(store) as port, httpx2.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False) as api:
        made = api.post("schedules", json={"name": "Nightly", "task": task.id, "tag": "x", "paused": True}).json()
        assert (made["bot"], made["judge"], made["tag"], made["next_run_at"]) == ("bot", "judge@1", "x", None)
        assert api.post("schedules/1/run").json()["running"]
        assert api.post("schedules/1/run").status_code == 409
        until(lambda: settle(store, 1) or api.get("schedules/1").json()["result"] == "passed")
        edited = api.patch("schedules/1", json={"log": "Shop", "paused": False}).json()
        assert (edited["set"], edited["bot"], edited["sample"], edited["judge"]) == (None, None, 100, "judge@1")
        assert api.patch("schedules/1", json={"sample": None}).json() == edited | {"sample": None}
        assert api.patch("schedules/1", json={"samples": 1}).status_code == 422
        assert api.get("schedules").json()["total"] == 1
        assert (api.delete("schedules/1").status_code, api.get("schedules/1").status_code) == (204, 404)


def test_the_page_shows_the_plan_and_edits_only_what_is_changed(store, task, tab):
    own = nightly_from(store, task.id, Gates(0.875), tag="x", checks=("latency: 3000",), repeats=2, concurrency=3)
    before, page = get_schedule(store, own), tab("schedules")
    assert "Bot: bot (latest version) · Judge: judge (v1)" in page.text and "At least 87.5% usable" in page.text
    page.click("Edit").run().click("Save").run()
    assert get_schedule(store, own) == before
    remove_profile(store, before.plan.judge.id)
    assert "Judge: judge (deleted)" in page.run().text
    assert page.click("Edit").run().shown("Judge") == "judge (deleted)"
    page.choose("Judge", "Key-content judge").choose("Bot", "bot (v1)").fill("How often", "weekly").click("Save").run()
    assert "Monday 02:00" in page.text and "Bot: bot (v1) · Judge: Key-content judge" in page.text


def test_the_page_makes_one_with_no_task(store, tab):
    assert "add one of them first" in tab("schedules", task=0).text
    log_with(store, traffic(0, 1, 0))
    assert "Live traffic: Shop · Sample a day: 100" in tab("schedules", task=0).click("Save").run().text
