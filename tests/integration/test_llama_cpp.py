"""llama.cpp's server with a real model, which is too small to judge well."""

import json
import threading
from pathlib import Path

import pytest

from tests.browser.dashboard import Dashboard
from tests.integration.servers import answers, installed, play, replies, running
from turnscore.core.calls.model import Model
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.failures import CallError, Cause

KEY, CONTEXT = "key-0123456789abcdef", 512
FRANCE = "What is the capital of France?"
ID = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
TOOLS = json.dumps([{"name": "get_order", "description": "Finds an order.", "parameters": ID}])
both_ways = pytest.mark.parametrize("stream", ["", "on"], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    port = Dashboard.free_port()
    command = [installed("programs/bin/llama-server"), "--model", installed("model.gguf"), "--offline"]
    command += ["--host", "127.0.0.1", "--port", port, "--api-key", KEY, "--ctx-size", CONTEXT, "--parallel", 1]
    command += ["--threads", 1, "--jinja", "--chat-template-file", Path(__file__).with_name("tools.jinja")]
    with running(command, tmp_path_factory.mktemp("llama"), lambda: answers(f"http://127.0.0.1:{port}/health")):
        yield f"http://127.0.0.1:{port}/v1"


def bot(url, parameters=None, **options):
    parameters = {"temperature": 0, "max_tokens": 60} | (parameters or {})
    return Endpoint("openai", url, "smol", parameters=parameters, options=options)


def test_a_streamed_conversation_is_the_same_as_a_whole_one(url):
    questions = FRANCE, "Which country did I ask about?"
    whole, streamed = (play(bot(url, {"cache_prompt": False}, stream=on), *questions, key=KEY) for on in ("", "on"))
    assert replies(streamed) == replies(whole)
    assert "Paris" in replies(whole)[0]
    assert streamed.usage == whole.usage and whole.usage.tokens_in and whole.usage.tokens_out
    assert all(0 < turn.first_token_seconds < turn.seconds for turn in streamed.turns)


@both_ways
def test_a_tool_call_is_read_and_the_conversation_goes_on(url, stream):
    transcript = play(bot(url, stream=stream, tools=TOOLS), "Where is order A7?", "Where is order E4?", key=KEY)
    assert transcript.failure is None
    calls = [[(call.name, call.arguments) for call in turn.evidence.tools] for turn in transcript.turns]
    assert calls == [[("get_order", {"id": "A7"})], [("get_order", {"id": "E4"})]]


@both_ways
def test_a_conversation_past_the_context_is_too_long(url, stream):
    transcript = play(bot(url, stream=stream), FRANCE, "word " * CONTEXT, key=KEY)
    assert (transcript.failure.cause, len(transcript.turns)) == (Cause.TOO_LONG, 1)


@both_ways
def test_a_reply_that_fills_the_context_is_kept_as_the_user_would_see_it(url, stream):
    transcript = play(bot(url, {"ignore_eos": True}, stream=stream), "word " * (CONTEXT - 30), key=KEY)
    assert replies(transcript)[0]
    assert transcript.usage.tokens_in + transcript.usage.tokens_out == CONTEXT


def test_a_wrong_key(url):
    assert play(bot(url), FRANCE, key="wrong").failure.cause is Cause.KEY


def test_a_judge_gets_json_or_learns_that_its_prompt_is_too_long(url):
    schema = {"type": "object", "properties": {"score": {"enum": [2]}}, "required": ["score"]}
    parameters = {"response_format": {"type": "json_object", "schema": schema}}
    model = Model(Target(bot(url, parameters), KEY), threading.Event())
    assert model.ask("Give a score as JSON.", "Paris", lambda answer: answer["score"]) == 2
    with pytest.raises(CallError) as raised:
        model.ask("Give a score as JSON.", "word " * CONTEXT, dict)
    assert raised.value.cause is Cause.TOO_LONG
