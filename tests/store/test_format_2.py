"""A store, a backup, rule files and baselines of format 2 open whole. format_2/write.py made them, with fake models."""

import json
import tomllib
from contextlib import chdir, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import asdict

from tests.store.releases import Release, assert_same, settle
from tests.support import Response, endpoint_flags, scoring_of
from turnscore.core.access.gate import browser_person
from turnscore.core.access.logins import log_in
from turnscore.core.analysis.audit import corrected_rates
from turnscore.core.background.lifecycle import resume_all
from turnscore.core.learning import control as optimising
from turnscore.core.schedules import channels, outbox
from turnscore.core.schedules.scheduler import run_now, tick
from turnscore.core.store import endpoints, schedules
from turnscore.core.store.opinions import list_opinions
from turnscore.core.store.tasks import scorings_of
from turnscore.core.workspace import open_store

pytestmark = pytest.mark.slow

RELEASE = Release(2)
FOLDER, EXPECTED, GIVEN = RELEASE.folder, RELEASE.expected, RELEASE.given
API, SCHEDULES = EXPECTED["api"], EXPECTED["schedules"]
TASKS = {task["name"]: task["id"] for task in API["/tasks"]["items"]}
for task in API["/tasks"]["items"]:
    if task["name"] == "Re-score running":
        task["rescore"]["status"] = "running"  # the release said "stopped" of one that goes on at the next start
VERIFIED_DAY = "2026-12-10"  # the release counted people's scores in a trend, where now only the judge's count


def test_the_backup_restores_over_a_new_store(store, command):
    store.close()
    assert command(None, "restore", RELEASE.backup, "--json")["with_keys"]
    with closing(open_store(store.home)) as restored, RELEASE.api(restored) as get:
        for path in ("/tasks", "/tasks/1/export", "/logs/Traced/trend"):
            assert_same(get(path), API[path])


def test_the_old_token_gets_the_same_sets_rules_figures_exports_and_verifications(old):
    with RELEASE.api(old) as get:
        for path in API:
            if not path.startswith("/logs"):
                assert_same({path: get(path)}, {path: API[path]})


def test_logs_keep_their_conversations_and_fields(old):
    with RELEASE.api(old) as get:
        for path in API:
            if "/conversations" in path:
                assert_same({path: get(path)}, {path: API[path]})
        fields = [{log["name"]: set(log["fields"]) for log in each["items"]} for each in (get("/logs"), API["/logs"])]
    assert fields[0] == fields[1]


def test_logs_keep_their_trends_over_samples_of_several_sizes(old):
    def unverified(periods):
        return [period for period in periods if period["period"] != VERIFIED_DAY]

    with RELEASE.api(old) as get:
        for path in ("/logs/Traced/trend", "/logs/No IDs/trend"):
            assert_same(get(path), API[path])
        for path in ("/logs/Shop/trend", "/logs/Shop/trend?where=channel=app"):
            assert_same(unverified(get(path)), unverified(API[path]))
        week = "/logs/Shop/trend?by=week"
        assert_same(get(week), API[week], but=("usable_rate", "low", "high", "high_usable_rate"))


def test_passwords_logins_and_keys_still_hold(old, monkeypatch):
    monkeypatch.setattr("turnscore.core.access.roster.LOGIN_LASTS", timedelta(days=100 * 365))  # the login gets older
    assert browser_person(old, "127.0.0.1", GIVEN["login"])[:2] == ("analyst", False)
    assert browser_person(old, "127.0.0.1", log_in(old, "lead", GIVEN["password"], "127.0.0.1"))[:2] == ("lead", True)
    profiles = [*endpoints.list_profiles(old, "bot"), *endpoints.list_profiles(old, "judge")]
    assert {each.name: endpoints.get_key(old, each.id, each.draft.url) for each in profiles} == EXPECTED["keys"]


def test_earlier_scorings_the_audit_and_second_opinions_are_kept(old):
    labels = {task: [each.rule.label for each in scorings_of(old, int(task))] for task in EXPECTED["scorings"]}
    assert labels == EXPECTED["scorings"]
    assert_same(corrected_rates(old, scoring_of(old, TASKS["A whole day"])), EXPECTED["audits"]["A whole day"])
    assert [(each.first_score, each.score) for each in list_opinions(old, TASKS["A whole day"])] == [(1, 2)]


def test_schedules_and_channels_are_kept(old):
    found = {
        each.name: asdict(each) | {"tasks": schedules.task_ids_of(old, each.id)}
        for each in schedules.list_schedules(old)
    }
    assert_same(found, SCHEDULES, but=("sample", "trouble", "passed"))
    for name, was in SCHEDULES.items():
        now = found[name]
        assert (now["plan"].sample, now["result"] == "passed") == (was["sample"], was["passed"])
        assert was["trouble"] in (None, now["result"])
    assert (found["Nothing new"]["result"], found["Its tasks are gone"]["plan"].set_id) == ("nothing_new", None)
    found = {
        each.name: asdict(each) | {"address": schedules.address_of(old, each.id)}
        for each in schedules.list_channels(old)
    }
    assert_same(found, EXPECTED["channels"])


def test_schedules_go_on_with_their_plans_and_gates(live, serve, command):
    hook, night = serve(lambda _: Response(200, {})), datetime(2026, 12, 12, 17, tzinfo=UTC)
    channels.remove_channel(live, EXPECTED["channels"]["Team hook"]["id"])
    channels.add_channel(live, "", hook.url, "en", weekly=False)
    tick(live, night)  # which looks at the result that was awaited
    names = "Nightly", "Paused", "Re-scored since", "Simulated", "Awaiting its result"
    started = {name: run_now(live, SCHEDULES[name]["id"], night) for name in names}
    sampled = run_now(live, SCHEDULES["Live nightly"]["id"], night)
    settle(live)
    tick(live, night)
    outbox.wait_until_tried(live)
    with RELEASE.api(live) as get:
        for name, task_id in started.items():
            new, earlier = get(f"/tasks/{task_id}/figures"), API[f"/tasks/{SCHEDULES[name]['tasks'][0]}/figures"]
            same = "status", "type", "set", "rule", "judge", "total"
            assert_same(new, {key: earlier[key] for key in same} | {"bot": "Shop bot v2"})
        assert_same(get(f"/tasks/{sampled}/figures"), {"status": "done", "total": 5, "judge": "key-content"})
    assert "Nightly: A gate failed" in [request.body["title"] for request in hook.requests]


def test_what_was_imported_before_is_not_doubled(live, command):
    with chdir(FOLDER):
        for name, arguments in GIVEN["sets"].items():
            assert command(live, "sets", "import", *arguments, "--name", name, "--json")["added"] == 0
        assert command(live, "sets", "import", "exported-questions.csv", "--name", "Questions", "--json")["added"] == 0
        for name, arguments in GIVEN["logs"].items():
            with Path(arguments[0]).open(encoding="utf-8") as file:  # the release kept one of each kind of row
                rows = list(file) if name.startswith("No ") else []
            for added in (len(rows) - len(set(rows)), 0):
                assert_same({name: command(live, "logs", "import", *arguments, "--json")}, {name: {"added": added}})
    with RELEASE.api(live) as ask:
        ask("/v1/traces", json.loads((FOLDER / "traces.json").read_text("utf-8")))
        for path in (path for path in API if "/conversations" in path and "/No " not in path):
            turns = [[len(each["turns"]) for each in page["items"]] for page in (ask(path), API[path])]
            assert turns[0] == turns[1], path


def test_unfinished_tasks_resume_with_the_stored_keys(live, server, command):
    whole = API[f"/tasks/{TASKS['Replay v2']}/figures"]  # the fakes score by the questions alone
    assert "spending cap" in command(live, "resume", "Capped", "--json", exits=1)["error"]
    assert "spending cap" in json.dumps(command(live, "resume", "Re-score capped", "--json", exits=1))
    for name in ("Stopped", "Failed", "Never started", "With gaps", "Capped", *(n for n in TASKS if "Re-score " in n)):
        resumed = command(live, "resume", name, "--max-cost", 100, "--json")
        assert_same(resumed, {key: whole[key] for key in ("status", "judge", "total", "failed", "sessions", "replies")})
    keys = {"bot": EXPECTED["keys"]["Shop bot"], "judge": EXPECTED["keys"]["Judge"]}
    assert {(each.model, each.headers["Authorization"].removeprefix("Bearer ")) for each in server.requests} == {
        *keys.items()
    }


def test_work_that_was_running_goes_on_and_a_stopped_optimisation_resumes(live):
    resume_all(live)
    (path,) = (path for path in API if path.endswith("optimisations") and "stopped" in json.dumps(API[path]))
    optimising.resume(live, API[path]["items"][0]["id"])
    settle(live)
    with RELEASE.api(live) as get:
        found = [get(f"/tasks/{TASKS[name]}/figures") for name in ("Running", "Re-score running", "Stopped")]
        assert [each["status"] for each in found] == ["done", "done", "stopped"]
        assert found[1]["rule"] == "Other rule v1"
        assert_same(get(path)["items"], [{"status": "done", "conclusion": "better", "new_agreed": 12}])


@pytest.mark.parametrize(("name", "paired"), [("model", 3), ("key-content", 4), ("tries", 2)])
def test_a_baseline_file_gates_a_run_in_a_new_store(store, server, command, name, paired):
    both = endpoint_flags(server.url)
    flags = {"model": both, "key-content": both[:4], "tries": [*both, "--repeats", 3, "--tag", "returns"]}[name]
    flags += ["--baseline", FOLDER / f"baseline-{name}.jsonl", "--json"]
    gate = command(store, "run", FOLDER / "questions.csv", *flags)["gates"]["baseline"]
    assert_same(gate, {"passed": True, "comparable": True, "paired": paired, "better": 0, "worse": 0})


@pytest.mark.parametrize("file", ["rule-optimised.toml", "rule-checked.toml"])
def test_a_rule_file_is_still_the_version_that_it_came_from(live, command, tmp_path, file):
    written = tomllib.loads((FOLDER / file).read_text("utf-8"))
    flags = "--recorded", "--judge", "Small judge", "--max-missing", 12, "--max-failed-checks", 12, "--json"
    (stored,) = (rule for rule in API["/rules"]["items"] if rule["name"] == written["name"])
    used = command(live, "run", "Marked", "--rule", FOLDER / file, *flags)["rule"]
    assert used == f"{stored['name']} v{stored['number']}"
    command(live, "rules", "export", written["name"], "-o", tmp_path / file)
    assert_same(tomllib.loads((tmp_path / file).read_text("utf-8")), written)
