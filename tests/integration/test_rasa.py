"""Rasa with the rules in rasa_bot/, and a fake server for its custom actions."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.browser.dashboard import Dashboard
from tests.integration.servers import answers, installed, play, replies, running
from tests.support import Response, Server
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import Passage
from turnscore.core.values.failures import Cause

MENU = "你好！\nWhat do you need?\n[Refund]"


def act(request):
    paused = Response(200, {"events": [{"event": "pause"}], "responses": []}, {"Content-Type": "application/json"})
    return paused if request.body["next_action"] == "action_pause" else Response(500)


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    rasa, folder, port = installed("rasa/bin/rasa"), tmp_path_factory.mktemp("rasa"), Dashboard.free_port()
    shutil.copytree(Path(__file__).with_name("rasa_bot"), folder, dirs_exist_ok=True)
    environment = {"RASA_TELEMETRY_ENABLED": "false", "HOME": str(folder)}
    subprocess.run([rasa, "train", "core", "--stories", "rules.yml"], cwd=folder, env=environment, check=True)
    with Server(act) as actions:
        (folder / "endpoints.yml").write_text(json.dumps({"action_endpoint": {"url": actions.url}}))
        command = [rasa, "run", "--interface", "127.0.0.1", "--port", port, "--connector", "rest", "--enable-api"]
        url = f"http://127.0.0.1:{port}"
        with running(command, folder, lambda: answers(f"{url}/status"), **environment):
            yield Endpoint("rasa", url, retries=0)


def test_messages_buttons_and_sources(bot):
    transcript = play(bot, "/greet", "/refund")
    assert (replies(transcript), transcript.ending) == ([MENU, "Within 7 days."], "script")
    assert transcript.turns[1].evidence.passages == (Passage("Refunds take 7 days.", "faq.md"),)


def test_a_hand_over_in_the_payload_ends_the_session(bot):
    transcript = play(bot, "/human", "/greet")
    assert (replies(transcript), transcript.ending) == (["A colleague will take over."], "handed_over")


def test_a_paused_conversation_was_handed_over_and_the_next_one_is_not(bot):
    transcript = play(bot, "/complain", "/greet", "/refund")
    assert (replies(transcript), transcript.ending) == (["Sorry. Please hold.", ""], "handed_over")
    assert replies(play(bot, "/greet")) == [MENU]


def test_a_hand_over_without_a_word_on_the_first_turn(bot):
    transcript = play(bot, "/swear", "/greet")
    assert (replies(transcript), transcript.ending) == ([""], "handed_over")


@pytest.mark.parametrize("before", [(), ("/greet",)])
def test_a_failed_action_is_no_hand_over(bot, before):
    transcript = play(bot, *before, "/order")
    assert (transcript.ending, transcript.failure.cause) == ("script", Cause.SERVER)
