"""Saved bots and judges: their versions and keys."""

import json

import pytest
from msgspec.structs import replace

from tests.support import Response, error, make_task, run_task, scripts
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.endpoints.keys import bringing, target_of
from turnscore.core.endpoints.profiles import publish_bot, remove_profile, save_bot, save_judge, version_for
from turnscore.core.store.endpoints import find_version, get_key, get_profile, list_versions, set_key, versions_of
from turnscore.core.store.keys import SECRET_FILE
from turnscore.core.store.tasks import get_task
from turnscore.core.values.endpoints import Endpoint, Price
from turnscore.core.values.failures import Cause

HERE = Endpoint(url="http://127.0.0.1:1/v1", model="m")  # never called


@pytest.mark.slow
def test_changed_flags_make_the_bot_s_next_version(store, serve, tmp_path, capsys):
    (tmp_path / "set.csv").write_text("question,ground_truth\nDays?,7 days\n")
    url = serve(lambda _: Response(200, {"answer": "7 days", "docs": ["7 days"], "used": {"input_tokens": 5}})).url

    def run(*flags):
        execute(["run", str(tmp_path / "set.csv"), *flags, "--json"], Terminal(), store)
        return get_task(store, json.loads(capsys.readouterr().out)["task"]).bot

    bot, host = ["--bot-kind", "http", "--bot-url", url], url.split("/")[2]
    changed, named = [*bot, "--bot-passages-path", "docs"], ["--bot-name", "Shop"]
    labels = [run(*flags).label for flags in (bot, changed, bot, bot + named, changed + named)]
    assert labels == [f"{host} v1", f"{host} v2", f"{host} v1", "Shop v1", "Shop v2"]
    for flags in (changed + named, ["--bot", "Shop"]):
        priced = run(*flags, "--bot-price", "1,2.5")
        assert (priced.label, priced.endpoint.price) == ("Shop v2", Price(1, 2.5))


def test_a_command_leaves_other_bots_and_unpublished_drafts_alone(store):
    keyed = publish_bot(store, save_bot(store, None, "Keyed", HERE, "its-key"))
    assert version_for(store, "bot", replace(HERE, prompt="a"), "m").label == "m v1"
    assert version_for(store, "bot", replace(HERE, model="other"), "other").label == "other v1"
    save_bot(store, keyed.endpoint_id, "Keyed", replace(HERE, prompt="half written"), "")
    assert version_for(store, "bot", replace(HERE, prompt="b"), "m", "keyed").label == "Keyed v2"
    assert get_profile(store, keyed.endpoint_id).draft.prompt == "half written"


@pytest.mark.parametrize("kind", ["dify", "fastgpt"])
def test_apps_that_only_their_keys_tell_apart_are_different_bots(store, kind):
    def bot(key):
        with bringing({"TURNSCORE_BOT_KEY": key}):
            return version_for(store, "bot", app, "host")

    app = Endpoint(kind, HERE.url)
    saved = publish_bot(store, save_bot(store, None, "Shop", app, "app-shop"))
    assert bot("") == bot("app-shop") == saved
    one, other = bot("app-one"), bot("app-other")
    assert len({saved.endpoint_id, one.endpoint_id, other.endpoint_id}) == 3 and bot("app-one") == one
    assert not get_key(store, one.endpoint_id, app.url)


def test_a_price_or_a_concurrency_makes_no_other_judge(store):
    judge_id, changed = save_judge(store, None, "Judge", HERE, ""), replace(HERE, price=Price(1, 2), concurrency=3)
    save_judge(store, judge_id, "Judge", changed, "")
    assert version_for(store, "judge", HERE, "m").endpoint == changed
    assert [(each.number, each.endpoint) for each in list_versions(store, "judge")] == [(1, changed)]


def test_a_last_slash_keeps_the_key(store):
    judge_id = save_judge(store, None, "Judge", HERE, "its-key")
    save_judge(store, judge_id, "Judge", replace(HERE, url=HERE.url + "/"), "")
    assert [target_of(store, version).key for version in versions_of(store, judge_id)] == ["its-key"] * 2
    assert get_key(store, judge_id, HERE.url + "/other") == ""


@pytest.mark.parametrize("role", ["bot", "judge"])
def test_a_task_says_that_its_bot_or_judge_was_deleted(store, serve, role):
    server = serve(lambda request: error(401, "No key.") if request.model == role else "Yes")
    task_id = make_task(store, scripts(1), server.url)
    remove_profile(store, find_version(store, role, role).endpoint_id)
    run_task(store, task_id)
    failure = get_task(store, task_id).failure
    assert (failure.party, failure.cause) == (role, Cause.DELETED)


@pytest.mark.parametrize("left", [None, b"", b"half a k"])
def test_a_lost_or_damaged_secret_is_named_and_keys_can_be_entered_anew(store, serve, left):
    server, secret = serve(), store.home / SECRET_FILE
    task_id = make_task(store, scripts(1), server.url, judge=False)
    bot = find_version(store, "bot", "bot")
    set_key(store, bot.endpoint_id, server.url, "old")
    secret.unlink() if left is None else secret.write_bytes(left)
    run_task(store, task_id)
    assert (get_task(store, task_id).failure.cause, server.requests) == (Cause.KEY_LOST, [])
    assert (secret.read_bytes() if secret.exists() else None) == left
    set_key(store, bot.endpoint_id, server.url, "new")
    assert target_of(store, bot).key == "new"
    assert [kept.read_bytes() for kept in store.home.glob("*.damaged-*")] == ([] if left is None else [left])
