import pytest
import urllib3

from tests.api.hosting import hosted
from tests.forecasts.support import asked
from tests.logs.support import day, log_with
from tests.support import until
from turnscore.core.store.forecasts import marked_releases
from turnscore.core.store.logs import delete_log

OLD, NEW = {"version": "1.0"}, {"version": "1.1"}


def outcomes(command):
    return [
        (release["version"], release["day"], [each["state"] for each in release["forecasts"]])
        for release in command("releases", "list", "--bot", "Shop", "--json")
    ]


@pytest.mark.parametrize(
    ("good", "bad", "state"), [(31, 9, "came_true"), (12, 28, "worse"), (40, 0, "better"), (2, 1, "too_early")]
)
def test_the_logs_version_field_tells_the_release_and_what_followed(store, command, good, bad, state):
    log_with(store, asked(0, OLD, fine=10, mended=20, stuck=10))
    command.forecast("--version", "v1.1")
    log_with(store, [*asked(2, NEW, fine=good, stuck=bad), *asked(3, OLD, stuck=20)])  # some users still have the old
    assert outcomes(command) == [("1.1", str(day(2)), ["waiting"])]
    command.score("--from", day(1))
    assert outcomes(command) == [("1.1", str(day(2)), [state])]


def test_a_release_by_hand_is_followed_until_the_next(store, command):
    log_with(store, asked(1, fine=4, mended=12, stuck=4))
    task = command.forecast()["task"]
    assert (
        "cannot be earlier"
        in command("releases", "add", "--forecast", task, "--on", day(0), "--json", exits=2)["error"]
    )
    command("releases", "add", "--forecast", task, "--on", day(2))
    command("releases", "add", "hotfix", "--bot", "Shop", "--on", day(4))
    log_with(store, [*asked(3, fine=16, stuck=4), *asked(4, stuck=20)])
    command.score("--from", day(2))
    assert outcomes(command) == [("v1", str(day(2)), ["came_true"]), ("hotfix", str(day(4)), [])]
    command("releases", "delete", "hotfix", "--bot", "Shop")
    assert outcomes(command) == [("v1", str(day(2)), ["worse"])]


def test_what_another_rule_scored_is_not_held_against_it(store, command):
    log_with(store, asked(0, mended=8))
    command("releases", "add", "--forecast", command.forecast()["task"], "--on", day(1))
    log_with(store, asked(1, fine=8))
    command.score("--check", "not-contains: refund")
    assert "No verdict" in (said := command("releases", "list", "--bot", "Shop"))
    assert "Another rule or judge" in said


def test_the_api_goes_from_an_estimate_to_the_outcome(store, command):
    log_with(store, asked(0, mended=14, spoilt=1, fine=5))
    command.forecast("--sample", 1)  # which saves the bot and the judge
    with hosted(store) as port:

        def call(method, path, status=200, **body):
            response = urllib3.request(method, f"http://127.0.0.1:{port}/api{path}", json=body or None, timeout=120)
            assert response.status == status, response.data
            return response.json() if response.data else None

        def ended():
            until(lambda: call("GET", f"/forecasts/{task}")["status"] == "done")
            return call("GET", f"/forecasts/{task}")

        wanted = {"log": "Shop", "bot": "Shop", "judge": "judge", "sample": 5, "from": str(day(0))}
        assert call("POST", "/forecasts/estimate", **wanted)["bot_calls"] == 5
        task = call("POST", "/forecasts", 201, **wanted)["task"]
        assert ended()["paired"] == 5
        call("POST", f"/forecasts/{task}/extend", 202, sample=20)
        assert (ended()["verdict"], ended()["from"]) == ("better", str(day(0)))
        assert call("POST", f"/forecasts/{task}/cases", set="Broken")["added"] == 1
        call("POST", "/releases", 201, forecast=int(task), version="2.0")
        assert [each["release"] and each["release"]["state"] for each in call("GET", "/forecasts")["items"]] == [
            "waiting",
            None,
        ]
        call("DELETE", "/releases?log=Shop&version=2.0", 204)
        assert call("GET", "/releases?log=Shop")["items"] == []
        call("GET", "/forecasts/99", 404)


def test_releases_go_with_their_log(store, command):
    log = log_with(store, asked(0, fine=1))
    command("releases", "add", "v2", "--bot", "Shop")
    delete_log(store, log.bot_id)
    assert marked_releases(store, log.bot_id) == []
