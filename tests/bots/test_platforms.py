"""What is particular to one platform, and how bots are set up."""

import itertools
import json
import socket
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bots.platforms import BOT_ID, KEY, Coze, Dify, StreamedHttp, chunk, coze, dify, event, ragflow, stream
from tests.support import Response, serve_verdict
from turnscore.core.bots import tidy_bot
from turnscore.core.bots.http import fill
from turnscore.core.calls import http
from turnscore.core.calls.settings import url_under
from turnscore.core.calls.sse import CLOSE, events
from turnscore.core.endpoints.profiles import save_bot
from turnscore.core.endpoints.trials import TrialChat
from turnscore.core.store.endpoints import list_profiles
from turnscore.core.tasks import jobs
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError

END = {"dify": event({"event": "message_end"}), "ragflow": event({"code": 0, "data": True})}


def play(kind, url, *questions, key="", retries=0, timeout=20, **options):
    bot = Target(tidy_bot(Endpoint(kind, url, options={"id": BOT_ID} | options, retries=retries, timeout=timeout)), key)
    return jobs.play(jobs.Participants(bot), Case(tuple(map(ScriptTurn, questions or ["hi"]))), threading.Event())


RASA = [{"text": "Which?", "buttons": [{"title": "Red", "payload": "/red"}]}, {"image": "a.png"}]
COZE = [coze("delta", "One"), coze("completed", "One"), coze("delta", "Tw"), coze("completed", "Two")]


@pytest.mark.parametrize(
    ("kind", "options", "frames", "outcome"),
    [
        ("dify", {}, [dify("message", answer="Rude"), dify("message_replace", answer="Sorry")], "Sorry"),
        ("dify", {}, [dify("message", answer="\0")], "\ufffd"),
        ("dify", {}, [dify("error", status=400, code="provider_quota_exceeded")], Cause.QUOTA),
        ("dify", {}, [dify("workflow_finished", data={"status": "failed"})], Cause.SERVER),
        ("dify", {}, [dify("message", answer="<think>Let me")], Cause.CUT_OFF),
        ("coze", {}, [*COZE, event({}, "conversation.chat.completed")], "One\nTwo"),
        ("coze", {}, [*COZE, event({}, "conversation.chat.requires_action")], Cause.SERVER),
        ("coze", {}, [event({"code": 4015, "msg": "Not published."}, "error")], Cause.MODEL),
        ("ragflow", {}, [ragflow("哈", final=False), ragflow("哈", final=False)], "哈哈"),
        ("ragflow", {}, [ragflow("Ye", final=False), ragflow("Yes [ID:0].", final=True)], "Yes."),
        ("ragflow", {}, [ragflow("Ye"), ragflow("s")], "Yes"),
        ("ragflow", {}, [ragflow("Ye", final=False), ragflow("**ERROR**: timed out", final=False)], Cause.SERVER),
        ("rasa", {}, [json.dumps(RASA).encode()], "Which?\n[Red]\na.png"),
        ("maiagent", {}, [b'{"conversation_id": "c", "content": "Yes", "done": true}'], "Yes"),
        ("openai", {"stream": "on"}, [chunk("Yes", "stop")], "Yes"),
        ("openai", {"stream": "on"}, [chunk(None, "length"), event("[DONE]")], Cause.CUT_OFF),
        ("openai", {"stream": "on"}, [chunk("<think>Hm.</think>"), chunk(None, "length")], Cause.CUT_OFF),
        ("openai", {"stream": "on"}, [chunk([{"type": "text", "text": "Yes"}], "stop")], "Yes"),
        ("openai", {}, [chunk("Ye"), chunk("s", "stop")], "Yes"),
        ("openai", {"stream": "on"}, [b'{"choices": [{"message": {"content": "Yes"}}]}'], "Yes"),
        ("http", {}, [b"\xef\xbb\xbf", event({"answer": "Yes"}), b"data: [DONE]\n"], "Yes"),
        ("http", {}, [event({"answer": "Ye"})], Cause.DROPPED),
        ("http", {}, [event({"text": "Yes"}), event("[DONE]")], Cause.MALFORMED),
        ("http", {}, [b'{"answer": {"text": "Yes"}}'], Cause.MALFORMED),
        ("http", {}, [b'{"code": 1, "msg": "Invalid API key"}'], Cause.KEY),
        ("http", {"stream_end": "close"}, [event({"answer": "Ye"}), event({"answer": "s"})], "Yes"),
        ("http", {"stream_end": "bye"}, [event({"answer": "Yes"}), event("so long", "bye")], "Yes"),
        ("http", {"stream_end": "done=true"}, [event({"answer": "Yes", "done": True})], "Yes"),
    ],
)
def test_traps(serve, kind, options, frames, outcome):
    transcript = play(kind, serve(lambda _: stream(filter(None, [*frames, END.get(kind)]))).url, **options)
    assert (transcript.failure.cause if transcript.failure else transcript.turns[0].reply) == outcome


def test_a_rate_limit_inside_a_stream_starts_over(serve):
    faults = [stream([dify("error", status=429, code="rate_limit_error")])]
    server = serve(Dify(lambda question, _: faults.pop() if question == "b" and faults else None))
    assert [turn.reply for turn in play("dify", server.url, "a", "b", key=KEY, retries=1).turns] == ["a", "a | b"]


def test_a_connection_that_was_never_made_is_tried_again_in_the_same_conversation(serve, monkeypatch):
    server, post, calls = serve(Dify()), http.post, itertools.count()
    with socket.socket() as deaf:  # bound, and never listening
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setattr(http, "post", lambda url, *rest: post(nowhere if next(calls) == 1 else url, *rest))
        transcript = play("dify", server.url, "a", "b", key=KEY, retries=1)
    assert ([turn.reply for turn in transcript.turns], len(server.requests), next(calls)) == (["a", "a | b"], 2, 3)


def test_keep_alives_do_not_outlast_the_timeout(serve):
    never = threading.Event()
    server = serve(lambda _: stream(b"event: ping\n\n" for _ in itertools.count() if not never.wait(0.02)))
    assert play("dify", server.url, timeout=0.2).failure.cause is Cause.TIMEOUT


def test_a_stream_that_is_left_open_after_its_end_is_not_waited_for(serve, monkeypatch):
    monkeypatch.setattr("turnscore.core.bots.kit.answers.SECONDS_AFTER_THE_END", 0.05)
    over, whole = threading.Event(), [event({"answer": "Yes"}), event("[DONE]")]
    server = serve(lambda _: stream(itertools.chain(whole, iter(over.wait, True))))
    assert play("http", server.url, timeout=3600).turns[0].reply == "Yes"
    over.set()


def test_a_history_that_would_be_lost_is_a_failure(serve):
    server = serve(lambda _: stream([dify("message", answer="Yes"), END["dify"]]))
    assert (play("dify", server.url, "a", "b").failure.cause, len(server.requests)) == (Cause.MALFORMED, 1)


def test_generic_placeholders(serve):
    server = serve(lambda _: Response(200, {"answer": "Yes", "id": 7}))
    options = {"body": '{"m": "{{messages}}", "c": "{{conversation_id}}"}', "conversation_path": "id"}
    play("http", server.url + "?token={{key}}", "a", "b", key="k&/", headers="X-Api-Key: {{key}}", **options)
    last = server.requests[-1]
    assert ([message["content"] for message in last.body["m"]], last.body["c"]) == (["a", "Yes", "b"], 7)
    assert (last.path.partition("?")[2], last.headers["X-Api-Key"]) == ("token=k%26%2F", "k&/")
    play("http", server.url)
    assert "Authorization" not in server.requests[-1].headers


@pytest.mark.parametrize(
    ("kind", "url", "options", "words"),
    [
        ("demo", "http://bot", {}, "must be one of"),
        ("coze", "http://bot", {"id": " "}, "Coze needs “Bot ID”"),
        ("dify", "http://bot", {"variables": "[1]"}, "must be a JSON object"),
        ("http", "http://bot?api_key=abc", {}, "holds a key"),
        ("http", "http://{{key}}.bot", {}, "cannot stand there"),
        ("http", "http://bot", {"headers": "Authorization: Bearer abc"}, "holds a key"),
        ("http", "http://bot", {"headers": "A: b\nX-Team: 客服"}, "Line 2"),
        ("http", "http://bot", {"headers": "X-Q: {{question}}"}, "cannot stand there"),
        ("http", "http://bot", {"body": '{"q": "{{question}}", "a": {"apiKey": "abc"}}'}, "holds a key"),
        ("http", "http://bot", {"body": '{"q": {{question}}}'}, "must be a JSON object"),
        ("http", "http://bot", {"body": '{"q": "{{query}}"}'}, "“query” is unknown"),
        ("http", "http://bot", {"body": '{"q": "hello"}'}, "needs {{question}}"),
        ("http", "http://bot", {"headers": f"X-Pass: {KEY}"}, "also stands in another field"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_stored(store, kind, url, options, words):
    with pytest.raises(UserError) as refusal:
        save_bot(store, None, "A bot", Endpoint(kind, url, options=options), KEY)
    assert words in str(refusal.value)
    assert list_profiles(store, "bot") == []


@pytest.mark.parametrize("typed", ["", "/", "/api", "/api/v1/", "/api/v1/chat/completions"])
def test_any_start_of_the_path_may_be_typed(typed):
    assert (
        url_under(f"http://api/x{typed}?a=1", "/api/v1/chat/completions") == "http://api/x/api/v1/chat/completions?a=1"
    )


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text(), min_size=1, max_size=4), st.integers(1, 9))
def test_any_text_survives_filling_and_any_split(texts, size):
    content = b"".join(event(fill({"q": "<{{question}}>"}, {"question": text + "{{question}}"})) for text in texts)
    *read, last = events(content[start : start + size] for start in range(0, len(content), size))
    assert ([each.json["q"] for each in read], last.name) == ([f"<{text}{{{{question}}}}>" for text in texts], CLOSE)


def test_a_failure_ends_a_trial_chat(serve):
    fake = Dify(lambda question, _: Response(500) if question == "c" else None)
    chat = TrialChat(Target(fake.endpoint(serve(fake).url), KEY))
    for question in "abc":
        assert not chat.over
        chat.say(question)
    assert ([turn.reply for turn in chat.turns], chat.over) == (["a", "a | b"], True)


def test_command_line(serve, turnscore, tmp_path):
    (tmp_path / "set.csv").write_text("session_id,question\ns,a\ns,b\n")
    run = ("run", "set.csv", "--judge-url", serve(lambda r: serve_verdict(r, 2)).url, "--judge-model", "judge")
    generic = ["--bot-kind", "http"]
    for name, value in StreamedHttp.options:
        generic += [f"--bot-{name.removesuffix('s').replace('_', '-')}", value]
    for fake, flags in ((Coze(), ["--bot-kind", "coze", "--bot-id", BOT_ID]), (StreamedHttp(), generic)):
        result = turnscore.json(*run, "--bot-url", serve(fake).url, *flags, TURNSCORE_BOT_KEY=KEY)
        assert result["replies"]["scored"] == 2
        assert list(fake.conversations.values()) == [["a", "b"]]
    url = serve(Coze()).url
    assert "needs --bot-id" in turnscore(*run, "--bot-url", url, "--bot-kind", "coze", exits=2).stderr
    assert "--bot-kind openai" in turnscore(*run, "--bot-url", url, "--bot-id", BOT_ID, exits=2).stderr
