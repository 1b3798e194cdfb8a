"""The LiteLLM proxy in front of a fake model. It rewrites streams and errors in its own words."""

import json

import pytest

from tests.bots.platforms import EVENT_STREAM, chunk, event, stream, tokens
from tests.browser.dashboard import Dashboard
from tests.integration.servers import answers, installed, play, replies, running
from tests.support import Response, Server, completion, endpoint_flags, error, tagged
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import ToolCall
from turnscore.core.values.failures import Cause
from turnscore.core.values.sessions import Usage

KEY = "sk-0123456789abcdef0123456789abcdef"
# Each of these it would otherwise fetch from the internet.
FETCHED = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
OFFLINE = {f"LITELLM_LOCAL_{name}": "True" for name in FETCHED}
CALL = {"index": 0, "id": "c1", "type": "function", "function": {"name": "get_order", "arguments": '{"id": 7}'}}
REFUSALS = {
    Cause.TOO_LONG: error(400, "This model's maximum context length is 8192 tokens."),
    Cause.QUOTA: Response(
        429, {"error": {"message": "You exceeded your current quota.", "code": "insufficient_quota"}}
    ),
    Cause.RATE_LIMITED: error(429, "Slow down."),
    Cause.KEY: error(401, "Incorrect API key provided."),
    Cause.SERVER: error(500, "It broke."),
    Cause.UNAVAILABLE: error(503, "Back soon."),
    Cause.REJECTED: error(400, "That will not do."),
}
# A stream that closes cleanly before its end is not among these: the proxy gives it an end, and nobody can tell.
BROKEN = {
    "error": lambda: stream([chunk("Half"), event({"error": {"message": "It broke."}})]),
    "dropped": lambda: Response(200, iter([chunk("Half")]), {"Content-Type": EVENT_STREAM, "Content-Length": 9999}),
    "filtered": lambda: stream([chunk("Half"), chunk(None, "content_filter"), event("[DONE]")]),
}
both_ways = pytest.mark.parametrize("streamed", ["", "on"], ids=["whole", "streamed"])


def upstream(request):
    if request.model != "echo":
        return tagged(request)
    if request.last in BROKEN:
        return BROKEN[request.last]()
    if request.last.isdigit():
        return list(REFUSALS.values())[int(request.last)]
    if request.last == "Where is it?":
        choice = {"index": 0, "finish_reason": "tool_calls"}
        message = {"role": "assistant", "content": None, "tool_calls": [CALL]}
        if request.body.get("stream"):
            return stream([event({"choices": [choice | {"delta": message}]}), event("[DONE]")])
        return Response(200, {"choices": [choice | {"message": message}]})
    text = " | ".join(each["content"] for each in request.body["messages"] if each["role"] != "assistant")
    if not request.body.get("stream"):
        return completion(text)
    usage = event({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}})
    return stream([*map(chunk, tokens(text)), chunk(None, "stop"), usage, event("[DONE]")])


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    program, folder, port = installed("litellm/bin/litellm"), tmp_path_factory.mktemp("litellm"), Dashboard.free_port()
    with Server(upstream) as model:
        behind = {"api_base": model.url, "api_key": "unused", "max_retries": 0}
        names = ("echo", "bot", "judge")
        config = {
            "model_list": [{"model_name": n, "litellm_params": behind | {"model": f"openai/{n}"}} for n in names],
            "general_settings": {"master_key": KEY},
            "litellm_settings": {"telemetry": False},
            "router_settings": {"num_retries": 0, "disable_cooldowns": True},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        command = [program, "--config", "config.yaml", "--host", "127.0.0.1", "--port", port]
        address = f"http://127.0.0.1:{port}"
        with running(command, folder, lambda: answers(f"{address}/health/liveliness"), **OFFLINE):
            yield f"{address}/v1"


def bot(url, model="echo", **options):
    return Endpoint("openai", url, model, options=options, retries=0)


@both_ways
def test_replies_and_tokens(url, streamed):
    transcript = play(bot(url, stream=streamed), "你好 😀", "Again", key=KEY)
    assert (replies(transcript), transcript.usage) == (["你好 😀", "你好 😀 | Again"], Usage(2, 20, 10))


@both_ways
def test_a_tool_is_called_and_its_result_comes_back(url, streamed):
    tools = {"tools": '[{"name": "get_order"}]', "tool_results": '{"get_order": "sent"}'}
    transcript = play(bot(url, stream=streamed, **tools), "Where is it?", key=KEY)
    assert replies(transcript) == ["Where is it? | sent"]
    assert transcript.turns[0].evidence.tools == (ToolCall("get_order", {"id": 7}, "sent"),)


@both_ways
@pytest.mark.parametrize(("number", "cause"), list(enumerate(REFUSALS)))
def test_a_refusal_keeps_its_cause(url, streamed, number, cause):
    failure = play(bot(url, stream=streamed), str(number), key=KEY).failure
    assert failure.cause is cause, failure.detail


@pytest.mark.parametrize("fault", BROKEN)
def test_half_a_stream_is_no_reply(url, fault):
    transcript = play(bot(url, stream="on"), fault, key=KEY)
    assert transcript.failure and not transcript.turns


@pytest.mark.parametrize(
    ("model", "key", "cause"), [("echo", "sk-wrong", Cause.KEY), ("echo", "", Cause.KEY), ("nobody", KEY, Cause.MODEL)]
)
def test_its_own_refusals(url, model, key, cause):
    failure = play(bot(url, model), "Hello", key=key).failure
    assert failure.cause is cause, failure.detail


def test_a_task_gives_the_same_scores_as_without_the_proxy(url, turnscore, serve, tmp_path):
    (tmp_path / "cases.csv").write_text("question\n" + "".join(f"Question {n}\n" for n in range(8)))
    keys = {"TURNSCORE_BOT_KEY": KEY, "TURNSCORE_JUDGE_KEY": KEY}
    direct, proxied = (turnscore.json("run", "cases.csv", *endpoint_flags(at), **keys) for at in (serve().url, url))
    assert direct["sessions"] == proxied["sessions"] and proxied["sessions"]["scored"] == 8
