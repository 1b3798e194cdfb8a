import gzip
import json
import socket
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from tests.support import Response, completion, error, until
from turnscore.core.calls import pacing, retrying
from turnscore.core.calls.model import Model
from turnscore.core.calls.stopping import StoppedError
from turnscore.core.tasks import jobs
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.failures import CallError, Cause


def play(url, *questions, key="", **endpoint):
    case = Case(tuple(map(ScriptTurn, questions or ["hello"])))
    return jobs.play(
        jobs.Participants(Target(Endpoint(url=url, model="bot", **endpoint), key)), case, threading.Event()
    )


def ask(url, key="", **endpoint):
    """A model's answer, or the cause of its failure. Unlike a bot's, its call goes through the SDK."""
    try:
        return Model(Target(Endpoint(url=url, model="judge", **endpoint), key), threading.Event()).ask("Say.", {}, dict)
    except CallError as failed:
        return failed.cause


def in_turn(*responses):
    remaining = iter(responses)
    return lambda request: next(remaining, responses[-1])


def test_a_session_carries_its_prompt_parameters_and_history(serve):
    server = serve(lambda request: f"re: {request.last}")
    transcript = play(server.url, "a {b}", '"c"', key="k", prompt="Be kind", parameters={"top_p": 0.5})
    assert [turn.reply for turn in transcript.turns] == ["re: a {b}", 're: "c"']
    assert [m["content"] for m in server.requests[1].body["messages"]] == ["Be kind", "a {b}", "re: a {b}", '"c"']
    assert server.requests[1].body["top_p"] == 0.5
    assert server.requests[1].headers["Authorization"] == "Bearer k"
    assert (transcript.usage.calls, transcript.usage.tokens_in, transcript.usage.tokens_out) == (2, 20, 10)
    assert all(turn.seconds > 0 for turn in transcript.turns)


@pytest.mark.parametrize(
    "fault",
    [
        error(500, "oops"),
        error(503, "busy"),
        error(429, "Rate limit reached"),
        error(429, "You exceeded your current quota, retry in 20s"),
        Response(429, {"error": {"message": "See /error-code#token-limit", "code": "insufficient_quota"}}),
        error(200, "upstream failed"),
        completion("Half a rep", "error"),
        Response(None),
        Response(200, iter([b'{"choi']), {"Content-Length": "500"}),
    ],
)
def test_passing_faults_are_retried(serve, fault, monkeypatch):
    monkeypatch.setattr("turnscore.core.calls.pacing.LEAST_RATE", 1000)
    server = serve(in_turn(fault, "fine"))
    assert [turn.reply for turn in play(server.url).turns] == ["fine"]
    assert len(server.requests) == 2
    server.handler = in_turn(fault, '{"a": 1}')
    assert (ask(server.url), len(server.requests)) == ({"a": 1}, 4)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(401, "no"), Cause.KEY),
        (error(400, "API key not valid. Please pass a valid API key."), Cause.KEY),
        (error(404, "The model `gpt-9` does not exist or you do not have access to it."), Cause.MODEL),
        (error(404, 'model "qwen2.5:7b" not found, try pulling it first'), Cause.MODEL),
        (error(400, "Model Not Exist"), Cause.MODEL),
        (Response(400, {"detail": "Server is pinned to 'X'; requested 'nope'."}), Cause.MODEL),
        (Response(429, {"error": {"message": "Check your plan", "code": "insufficient_quota"}}), Cause.QUOTA),
        (error(402, "Insufficient Balance"), Cause.QUOTA),
        (Response(404, b"<html>Not Found</html>"), Cause.ADDRESS),
        (Response(307, b"", {"Location": "/elsewhere"}), Cause.ADDRESS),
        (error(400, "This model's maximum context length is 8192 tokens"), Cause.TOO_LONG),
        (error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."), Cause.TOO_LONG),
        (error(400, "The decoder prompt (length 9) is longer than the maximum model length of 8."), Cause.TOO_LONG),
        (error(400, "request (9 tokens) exceeds the available context size (8 tokens)"), Cause.TOO_LONG),
        (error(503, "当前分组 default 下对于模型 gpt3 无可用渠道"), Cause.MODEL),
        (error(403, "该令牌无权使用模型: m3e"), Cause.MODEL),
        (Response(404, {"error": {"code": "DeploymentNotFound", "message": "No deployment."}}), Cause.MODEL),
        (Response(404, [{"error": {"message": "models/gemini-9 is not found for API version v1"}}]), Cause.MODEL),
        (Response(403, {"error": {"code": "AllocationQuota.FreeTierOnly"}}), Cause.QUOTA),
        (error(429, "Rate limit reached on requests per day (RPD)"), Cause.QUOTA),
        (error(400, "The supported API model names are a, b, but you passed c."), Cause.MODEL),
        (error(400, "The model `old-1` has been decommissioned"), Cause.MODEL),
        (error(400, "You have reached your specified API usage limits."), Cause.QUOTA),
        (error(400, "Invalid request: Your request exceeded model token limit: 8192"), Cause.TOO_LONG),
        (Response(400, {"error": {"code": "1261", "message": "Too much."}}), Cause.TOO_LONG),
        (error(403, "Your input was flagged"), Cause.FORBIDDEN),
        (completion(None, "content_filter"), Cause.REJECTED),
        (completion("<think>and so"), Cause.CUT_OFF),
        (error(400, "content filtered"), Cause.REJECTED),
        (Response(200, b"<html>Log in</html>"), Cause.MALFORMED),
        (Response(200, {"choices": []}), Cause.MALFORMED),
        (completion("<think>and so", "length"), Cause.CUT_OFF),
    ],
)
def test_lasting_faults_are_named_and_not_retried(serve, response, cause):
    server = serve(lambda request: response)
    transcript = play(server.url)
    assert (transcript.failure.cause, transcript.turns, len(server.requests)) == (cause, (), 1)
    assert ask(server.url) is cause


def test_a_passing_refusal_does_not_change_how_a_model_is_asked_from_then_on(serve):
    server = serve(in_turn('{"a": 1}', error(400, "Output data may contain inappropriate content."), '{"a": 1}'))
    assert [ask(server.url) for _ in range(3)] == [{"a": 1}] * 3
    assert server.requests[-1].body == server.requests[0].body


def test_a_cut_off_answer_gets_more_room_under_the_name_that_set_its_limit(serve):
    server = serve(lambda r: completion('{"a": 1}', "length" if r.body["max_completion_tokens"] < 99 else "stop"))
    assert ask(server.url, parameters={"max_completion_tokens": 50}) == {"a": 1}
    assert "max_tokens" not in server.requests[-1].body


@pytest.mark.parametrize(
    ("refusal", "sent"),
    [
        (None, ["Be kind", "Hello", "a", "fine", "b"]),
        (error(400, "Conversation roles must alternate"), ["Be kind", "...", "Hello", "a", "fine", "b"]),
        (error(500, "History must start with a user turn."), ["Be kind", "...", "Hello", "a", "fine", "b"]),
    ],
)
def test_an_opening_comes_first_unless_the_server_wants_the_user_first(serve, refusal, sent):
    server = serve(lambda request: (request.body["messages"][1]["role"] == "assistant" and refusal) or "fine")
    case = Case((ScriptTurn(None, None, "Hello"), ScriptTurn("a"), ScriptTurn("b")))
    bot = Target(Endpoint(url=server.url, prompt="Be kind", retries=0))
    assert [turn.question for turn in jobs.play(jobs.Participants(bot), case, threading.Event()).turns] == ["a", "b"]
    assert [message["content"] for message in server.requests[-1].body["messages"]] == sent
    assert len(server.requests) == 2 + bool(refusal)


def test_an_outage_is_waited_out_but_one_question_that_breaks_the_server_is_not(serve):
    server = serve(lambda request: error(503, "down") if request.last == "bad" else "fine")
    assert (play(server.url, "a", "bad").failure.cause, len(server.requests)) == (Cause.UNAVAILABLE, 8)
    server.handler = in_turn(*[error(503, "down")] * 15, "back")
    assert play(server.url).failure is None


def test_a_compressed_reply_and_a_kept_connection_that_the_server_drops(serve):
    packed = gzip.compress(json.dumps(completion("fine").body).encode())
    headers = {"Content-Encoding": "gzip"}
    server = serve(lambda request: Response(200, packed, headers))
    assert play(server.url, retries=0).turns[0].reply == "fine"
    server.handler = in_turn(Response(None), "fine")
    assert play(server.url).turns[0].reply == "fine"


def test_retries_end_and_keep_the_turns_before(serve):
    server = serve(in_turn("one", error(500, "down")))
    transcript = play(server.url, "a", "b", retries=3)
    assert (transcript.failure.cause, len(transcript.turns), len(server.requests)) == (Cause.SERVER, 1, 5)


@pytest.mark.parametrize(
    ("header", "least", "most"), [("7", 7, 7), ("date", 25, 30), ("86400", 60, 60), ("soon", 0, 1), ("nan", 0, 1)]
)
def test_retry_after_is_honoured_within_reason(serve, monkeypatch, header, least, most):
    waits = []
    monkeypatch.setattr(retrying, "pause", lambda stop, seconds: waits.append(seconds))
    value = formatdate(time.time() + 30, usegmt=True) if header == "date" else header
    assert play(serve(in_turn(error(503, "later", Retry_After=value), "ok")).url).failure is None
    assert ask(serve(in_turn(error(503, "later", Retry_After=value), '{"a": 1}')).url) == {"a": 1}
    assert [least <= wait <= most for wait in waits] == [True, True]


def test_a_timeout_is_tried_again_a_third_as_often(serve):
    over = threading.Event()
    server = serve(lambda request: over.wait() and "late")
    assert play(server.url, timeout=0.1, retries=3).failure.cause is Cause.TIMEOUT
    assert ask(server.url, timeout=0.1, retries=0) is Cause.TIMEOUT
    until(lambda: len(server.requests) >= 3)
    over.set()
    assert [request.model for request in server.requests].count("bot") == 2


def test_an_endless_response_is_refused(serve):
    server = serve(lambda request: Response(200, iter(lambda: b"x" * 2**20, None)))
    assert play(server.url).failure.cause is Cause.TOO_LARGE
    assert ask(server.url) is Cause.TOO_LARGE


def test_a_closed_port_is_unreachable():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert play(f"http://127.0.0.1:{unused.getsockname()[1]}/v1").failure.cause is Cause.UNREACHABLE


def test_a_quoted_key_is_removed_from_the_failure(serve):
    failure = play(serve(lambda request: error(401, "Bad key sk-secret-123")).url, key="sk-secret-123").failure
    assert failure.detail == "HTTP 401: Bad key ***"


@pytest.mark.parametrize("key", ["", "own"])
def test_nothing_from_the_openai_environment_is_sent(serve, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "BASE_URL"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    custom = ("X-Team", "Authorization", "authorization", "User-Agent", "Content-Type")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{name}: private" for name in custom))
    server = serve(lambda request: '{"a": 1}')
    play(server.url, key=key)
    ask(server.url, key, timeout=77)  # a client that no other test has made
    bot, model = (dict(request.headers) for request in server.requests)
    assert "private" not in str((bot, model))
    assert bot.get("Authorization") == model.get("Authorization") == (f"Bearer {key}" if key else None)
    assert bot | {"Content-Length": ""} == model | {"Content-Length": ""}


def test_a_model_may_compress_its_answer_and_its_cookies_are_not_kept(serve):
    packed = gzip.compress(json.dumps(completion('{"a": 1}').body).encode())
    server = serve(lambda request: Response(200, packed, {"Content-Encoding": "gzip", "Set-Cookie": "seen=1"}))
    assert [ask(server.url), ask(server.url)] == [{"a": 1}] * 2
    assert "Cookie" not in server.requests[1].headers


def test_a_rate_limit_slows_only_the_model_that_met_it(serve, monkeypatch):
    waits = []

    def pause(stop, seconds):
        waits.append(seconds)
        raise StoppedError

    monkeypatch.setattr(pacing, "_pacers", {})
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: 0.0))
    monkeypatch.setattr(pacing, "pause", pause)
    server = serve(lambda request: error(429, "Slow down") if request.model == "judge" else "fine")
    assert ask(server.url, retries=0) is Cause.RATE_LIMITED
    assert (len(play(server.url, "a", "b").turns), waits) == (2, [])
    with pytest.raises(StoppedError):
        ask(server.url + "/")
    assert (len(waits), len(server.requests)) == (1, 3)


@pytest.mark.parametrize(
    ("content", "reply"),
    [
        (None, ""),
        ("<think>hm</think>\n\nYes.", "Yes."),
        ("hm\n</think>\nYes.", "Yes."),
        ("It ends in:\n```\n</think>\n```", "It ends in:\n```\n</think>\n```"),
        ("Two tags:\n</think> ends it.", "Two tags:\n</think> ends it."),
        ("Use <think> and </think> tags.", "Use <think> and </think> tags."),
        ([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}], "ab"),
        ("a\0b\ud800", "a\ufffdb\ufffd"),
    ],
)
def test_reply_text(serve, content, reply):
    assert play(serve(lambda request: completion(content)).url).turns[0].reply == reply


@pytest.mark.parametrize(
    ("tail", "query"), [("/", ""), ("/chat/completions", ""), ("?api-version=1", "?api-version=1")]
)
def test_addresses_as_people_paste_them(serve, tail, query):
    server = serve()
    play(server.url + tail)
    ask(server.url + tail)
    assert server.requests[0].path.endswith(f"/v1/chat/completions{query}")
    assert server.requests[1].path == server.requests[0].path


def test_a_proxy_is_used_except_on_loopback(serve, monkeypatch):
    proxy, direct = serve(), serve()
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
    assert play("http://bot.invalid/v1").failure is play(direct.url).failure is None
    assert [request.path for request in proxy.requests] == ["http://bot.invalid/v1/chat/completions"]
    proxy.handler = lambda request: Response(None)
    assert play("http://bot.invalid/v1", retries=0).failure.cause is Cause.DROPPED


@pytest.mark.parametrize(
    "refusal",
    [
        error(503, "later", retry_after_ms="7000", Retry_After="30"),
        Response(503, [{"error": {"message": "later", "details": [{"retryDelay": "7s"}]}}]),
    ],
)
def test_other_ways_of_saying_when_to_retry(serve, monkeypatch, refusal):
    waits = []
    monkeypatch.setattr(retrying, "pause", lambda stop, seconds: waits.append(seconds))
    play(serve(in_turn(refusal, "ok")).url)
    ask(serve(in_turn(refusal, '{"a": 1}')).url)
    assert waits == [7, 7]


@pytest.mark.parametrize("others", ["answered", "under way", "stop"])
def test_a_429_while_others_are_served_never_stops_the_task(serve, monkeypatch, others):
    monkeypatch.setattr(pacing, "LEAST_RATE", 1000)
    monkeypatch.setattr(retrying, "SLOWEST_REFUSAL", 0)
    refusals, over = iter(range(20)), threading.Event()

    def answer(request):
        if request.last == "slow":
            over.wait()
        elif request.last == "waits" and (count := next(refusals, None)) is not None:
            if others == "answered" or (others == "stop" and count == 0):
                play(server.url, "quick")
            return error(429, "Two at once")
        return "fine"

    server = serve(answer)
    if others == "under way":
        threading.Thread(target=play, args=(server.url, "slow")).start()
        until(lambda: server.requests)
    failure = play(server.url, "waits", retries=1).failure
    over.set()
    assert (failure and failure.fatal) is (False if others == "stop" else None)


def test_thinking_is_turned_off_where_the_server_says_so(serve):
    refusal = error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    server = serve(lambda request: '{"a": 1}' if request.body.get("enable_thinking") is False else refusal)
    assert ([ask(server.url), ask(server.url)], len(server.requests)) == ([{"a": 1}] * 2, 3)
    assert "response_format" in server.requests[-1].body
    assert play(server.url).failure is None


@pytest.mark.parametrize(("path", "sent"), [("", None), ("/openai/deployments/d?api-version=1", "k")])
def test_azure_gets_its_own_header(serve, path, sent):
    server = serve(lambda _: '{"a": 1}')
    play(server.url + path, key="k")
    ask(server.url + path, "k")
    assert [request.headers["api-key"] for request in server.requests] == [sent] * 2
