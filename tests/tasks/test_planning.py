"""Repeats, tags, added checks, and planning a task again."""

import httpx2
import pytest
from msgspec.structs import replace

from tests.api.hosting import hosted
from tests.support import endpoint_flags, error, make_task, run_task, scoring_of, scripts, sessions_of, tagged, until
from turnscore.core.actions.specs import plan_of, spec_of
from turnscore.core.store import endpoints
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks.planning import task_name
from turnscore.core.values.endpoints import Price
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import KEY_CONTENT_JUDGE


@pytest.fixture
def server(serve, command, tmp_path):
    """Task 1 has tried the two cases of one tag twice, with a check and the judge's parameters."""
    server = serve()
    (tmp_path / "set.csv").write_text("session_id,question,tags\na,One?,x\nb,Two?,y\nc,Three?,x\n")
    flags = ("--tag", "x", "--repeats", 2, "--check", "not-contains: refund", "--judge-parameters", '{"seed": 7}')
    result = command("run", "set.csv", *endpoint_flags(server.url), *flags, exits=1)
    assert (result["checks"], result["pass_k"]) == (
        [{"check": "not-contains: refund", "passed": 0, "failed": 4}],
        [0, 0],
    )
    return server


@pytest.mark.slow
def test_a_run_repeats_one_tag_and_its_checks_outlast_a_rescore(store, server, command):
    assert [(s.session_id, s.attempt) for s in sessions_of(store, 1)] == [("a", 1), ("c", 1), ("a", 2), ("c", 2)]
    assert [request.body["seed"] for request in server.calls("judge")] == [7] * 4
    assert command("rescore", 1, "--rule", "Customer service", exits=1)["checks"][0]["failed"] == 4
    assert command("rescore", 1, "--check", "contains: refund")["checks"] == [
        {"check": "contains: refund", "passed": 4, "failed": 0}
    ]
    for flags, cause in [
        (("--tag", "z"), "has the tag “z”"),
        (("--repeats", 0), "from 1 to 20"),
        (("--check", "rhymes: yes"), "rhymes"),
        (("--check", "llm-rubric: is kind", "--judge", "key-content"), "needs a judge model"),
        (("--judge-concurrency", 0), "Concurrency"),
        (("--max-cost", "nan"), "above 0"),
        (("--judge-parameters", "{}"), "given by URL"),
    ]:
        assert cause in command("run", "set", "--bot", "bot", *flags, exits=2)["error"]


def test_a_task_is_planned_again_on_its_bots_latest_version(store, server):
    task = get_task(store, 1)
    newer = endpoints.publish(store, task.bot.endpoint_id, "Retrained")
    plan = plan_of(store, spec_of(store, task))
    assert (plan.name, plan.bot, plan.tag, plan.repeats) == ("set · bot v2", newer, "x", 2)
    assert (plan.rule, plan.judge) == (scoring_of(store, 1).rule, scoring_of(store, 1).judge)
    repriced = replace(plan.judge.endpoint, price=Price(1, 2), concurrency=2)
    assert (
        endpoints.publish(store, plan.judge.endpoint_id, endpoint=repriced)
        == plan_of(store, spec_of(store, task)).judge
    )
    endpoints.delete_profile(store, newer.endpoint_id)
    with pytest.raises(UserError, match="Bot: “bot” has been deleted"):
        plan_of(store, spec_of(store, task))


def test_a_long_name_keeps_its_version():
    name = task_name("s" * 100, replace(KEY_CONTENT_JUDGE, name="b" * 100, number=12))
    assert (len(name) <= LONGEST_NAME, name[-5:]) == (True, "… v12")


@pytest.mark.slow
def test_the_api_plans_estimates_and_discards(store, serve):
    server = serve()
    run_task(store, make_task(store, scripts(2, tags=("x",)), server.url))
    body = {"name": "N", "set_id": 1, "bot": "bot", "judge": "judge", "tag": "x", "repeats": 3, "checks": ["is-json"]}
    with hosted(store) as port, httpx2.Client(base_url=f"http://127.0.0.1:{port}/api/tasks", trust_env=False) as api:
        assert api.post("estimate", json=body).json() == {"sessions": 6, "cost": {"bot": None, "judge": None}}
        assert "needs the price" in api.post(f"http://127.0.0.1:{port}/api/tasks", json=body | {"max_cost": 1}).text
        api.post(f"http://127.0.0.1:{port}/api/tasks", json=body)
        until(lambda: api.get("2").json()["status"] == "done")
        assert api.get("2/figures").json()["checks"] == [{"check": "is-json", "passed": 0, "failed": 6}]
        for ending in (lambda: api.delete("2/rescore"), lambda: api.post("2/start", json={"judge_concurrency": 1})):
            server.handler = lambda request: error(400, "No")
            api.post("2/rescore")
            until(lambda: api.get("2").json()["status"] == "done")
            assert api.get("2").json()["rescore"]["status"] == "failed"
            server.handler = tagged
            assert ending().is_success
            until(lambda: api.get("2").json()["rescore"] is None)
