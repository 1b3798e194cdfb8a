"""The forms of bots and judge models."""

import pytest

from tests.bots.platforms import KEY
from tests.support import Response, make_task, scripts, serve_verdict
from turnscore.core.endpoints.profiles import save_bot
from turnscore.core.store.endpoints import find_version, get_key, get_profile, list_profiles, save_draft
from turnscore.core.store.keys import SECRET_FILE
from turnscore.core.values.endpoints import Endpoint, Price

HERE = Endpoint(url="http://127.0.0.1:1/v1", model="m")  # never called


def test_a_preset_keeps_the_key_and_a_typed_name(tab, store):
    page = tab("judges").fill("API key", KEY).fill("Start from a preset", "OpenAI").fill("Name", "Ours")
    page.fill("Start from a preset", "Ollama").fill("Price of a million tokens in", 1.0).click("Save")
    assert page.errors == ["Give both prices, or neither."]
    page.fill("Price of a million tokens out", 2.0).click("Save")
    judge = find_version(store, "judge", "Ours")
    assert (judge.endpoint.concurrency, judge.endpoint.price) == (2, Price(1, 2))
    assert (get_key(store, judge.endpoint_id, judge.endpoint.url), page.field("API key").value) == (KEY, "")


def test_a_number_out_of_range_is_refused(tab, store):
    page = tab("judges").fill("Start from a preset", "Ollama")
    for label, wrong, right in [
        ("Retries", 99, 1),
        ("Timeout (seconds)", 0.0, 1.0),
        ("Calls at once", 0, None),
        ("Most characters in one call, with the rule", 5, None),
    ]:
        assert "must be" in page.fill(label, wrong).click("Save").errors[0]
        page.fill(label, right)
    assert list_profiles(store, "judge") == []


@pytest.mark.parametrize(("choice", "kept"), [("Load theirs", ("m", "Theirs")), ("Keep mine", ("mine", ""))])
def test_an_older_form_does_not_overwrite_a_colleague_s_draft(tab, store, choice, kept):
    bot_id = save_bot(store, None, "Shop", HERE, "")
    mine = tab("bots").fill("Model name", "mine")
    tab("bots").fill("System prompt", "Theirs").click("Save draft")
    assert mine.click("Save draft").errors[0].startswith("Nothing was saved.")
    assert get_profile(store, bot_id).draft.prompt == "Theirs"
    assert mine.click(choice).click("Save draft").errors == []
    assert (get_profile(store, bot_id).draft.model, get_profile(store, bot_id).draft.prompt) == kept


def test_publishing_says_what_happened(tab, store, monkeypatch):
    monkeypatch.setattr("turnscore.pages.widgets.once.REPEAT_SECONDS", 0)
    save_bot(store, None, "Shop", HERE, "")
    page = tab("bots")
    assert "Published as Shop v1." in page.click("Publish as a version").text
    assert "No new version: Shop v1" in page.click("Publish as a version").text


def test_a_connection_is_tested_with_two_turns_and_shown_raw(tab, serve):
    server = serve(lambda _: Response(200, {"answer": "Yes", "thread": "t1", "echo": KEY}))
    page = tab("bots").fill("API key", KEY).fill("Address (base URL)", server.url).fill("Platform", "http")
    page.fill("Path to the conversation ID", "id").click("Test connection")
    assert page.errors[0].startswith("Turn 2 failed.")
    assert '"thread": "t1",\n  "echo": "***"' in page.app.code[0].value
    assert page.fill("Path to the conversation ID", "thread").click("Test connection").app.success


@pytest.mark.parametrize("score", [0, 2])
def test_a_judge_is_chosen_from_its_list_and_must_pass_the_sample(tab, serve, score):
    server = serve(lambda request: serve_verdict(request, score))
    server.pages = {"/models": {"data": [{"id": "small"}, {"id": "large"}]}}
    page = tab("judges").fill("Address (base URL)", server.url).click("List models")
    assert page.field("Models at this address").options == ["large", "small"]
    page.fill("Models at this address", "small").click("Test connection")
    assert (server.requests[0].model, bool(page.app.success), bool(page.errors)) == ("small", score == 2, score == 0)


@pytest.mark.parametrize("view", ["bots", "judges"])
def test_deleting_warns_of_unfinished_tasks(tab, store, view):
    make_task(store, scripts(1), HERE.url, name="Nightly")
    assert "1 unfinished task uses it**, and cannot go on without its key: Nightly" in tab(view).click("Delete").text


def test_a_key_that_cannot_be_read_is_pointed_out(tab, store):
    save_bot(store, None, "Shop", HERE, KEY)
    (store.home / SECRET_FILE).write_text("damaged")
    page = tab("bots")
    assert "secret.key is lost or damaged" in page.text
    assert "secret.key" not in page.fill("API key", KEY).click("Save draft").text


def test_a_full_width_colon_in_the_address_is_refused_in_words(tab, store):
    save_bot(store, None, "Shop", HERE, KEY)
    page = tab("bots").fill("Address (base URL)", "http://127.0.0.1：1/v1")
    assert "The address must be" in page.click("Save draft").errors[0]


def test_a_bot_with_only_a_log_is_renamed_and_later_given_an_address(tab, store):
    bot_id = save_draft(store, "bot", None, "Live", Endpoint())
    page = tab("bots").fill("Name", "Shop").click("Save draft")
    assert ("live traffic only" in page.text, get_profile(store, bot_id).name) == (True, "Shop")
    assert "The address must be" in page.click("Publish as a version").errors[0]
    page.fill("Address (base URL)", HERE.url).click("Publish as a version")
    assert find_version(store, "bot", "Shop").endpoint_id == bot_id


def test_a_connection_is_not_green_for_paths_that_found_nothing(tab, serve):
    server = serve(lambda _: Response(200, {"text": "Yes", "calls": ["get_order"], "human": False}))
    page = tab("bots").fill("Address (base URL)", server.url).fill("Platform", "http")
    page.fill("Path to the tool calls", "calls").fill("Path to the hand-over", "human")
    page.fill("Path to the token counts", "usage").click("Test connection")
    assert (list(page.app.success), "no text was read" in page.text) == ([], True)
    assert (page.text.count("found nothing"), "found nothing at usage" in page.text) == (1, True)
