"""What every platform must do."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bots.platforms import FAKES, KEY, Dify, Fake, stream
from tests.support import Response
from turnscore.core.bots import KINDS
from turnscore.core.tasks import jobs
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import Cause
from turnscore.core.values.sessions import Usage

pytestmark = pytest.mark.parametrize("platform", FAKES)


@pytest.fixture
def bot(platform, serve):
    def start(fault=lambda *_: None, say=" | ".join, key=KEY, **settings):
        fake = platform(fault, say)
        server = serve(fake)
        target = Target(fake.endpoint(server.url, **settings), key)

        def play(*questions):
            return jobs.play(jobs.Participants(target), Case(tuple(map(ScriptTurn, questions))), threading.Event())

        play.fake, play.requests = fake, server.requests
        return play

    return start


def replies(transcript):
    assert transcript.failure is None
    return [turn.reply for turn in transcript.turns]


def once(question, fault):
    left = [fault]
    return lambda asked, frames: left.pop()(frames) if asked == question and left else None


def cut_short(frames):
    """Without its last event, or the end of its only piece."""
    if len(frames) > 1:
        return stream(frames[:-1])
    return Response(200, iter([frames[0][:-3]]), {"Content-Length": len(frames[0])})


def test_history_is_kept_and_sessions_stay_apart(bot):
    play = bot()
    with ThreadPoolExecutor(4) as pool:
        sessions = list(pool.map(lambda n: replies(play("hi", f"a{n}", f"b{n}")), range(8)))
    assert sessions == [["hi", f"hi | a{n}", f"hi | a{n} | b{n}"] for n in range(8)]
    assert {fake.kind for fake in FAKES} == set(KINDS)


def test_turns_share_a_connection(bot):
    play = bot()
    assert (len(replies(play("a", "b", "c"))), len(play.fake.connections)) == (3, 1)


def test_a_question_arrives_as_typed_through_frames_split_mid_character(bot, platform):
    question = '"你好" {x} {{key}} {{question}} \\n \n\ndata: [DONE] %s 😀 \u2028 哈哈哈哈哈哈'
    play = bot(lambda _, frames: stream(bytes([byte]) for byte in b"".join(frames).replace(b"\n", b"\r\n")))
    assert replies(play(question)) == [question]


def test_first_token_and_usage(bot, platform):
    transcript = bot()("hello there")
    [turn] = transcript.turns
    assert 0 <= turn.first_token_seconds <= turn.seconds if platform.streams else turn.first_token_seconds is None
    assert transcript.usage == (Usage(1, 10, 5) if platform.tokens_counted else Usage(1))


@pytest.mark.parametrize(("said", "reply"), [("", ""), ("<think>Let me see.</think>\n\nYes.", "Yes.")])
def test_an_empty_reply_is_a_reply_and_reasoning_is_none_of_it(bot, platform, said, reply):
    if said and platform.__name__ == "OlderRAGFlow":
        said = reply  # it brings reasoning of its own
    assert replies(bot(say=lambda _: said)("hi")) == [reply]


def test_a_429_is_sent_again_into_the_same_conversation(bot):
    play = bot(once("b", lambda _: Response(429, {"message": "Slow down."})))
    assert replies(play("a", "b")) == ["a", "a | b"]
    assert len(play.requests) == 3


@pytest.mark.parametrize("fault", [lambda _: Response(None), lambda _: Response(502), cut_short])
def test_a_turn_that_may_have_been_taken_is_never_sent_twice(bot, platform, fault):
    play = bot(once("b", fault))
    transcript = play("a", "b", "c")
    assert replies(transcript) == ["a", "a | b", "a | b | c"]
    assert len(play.requests) == (5 if platform.keeps_history else 4)
    assert transcript.usage.calls - transcript.usage.calls_uncounted == len(play.requests) - 1


def test_starting_over_is_bounded(bot, platform):
    play = bot(lambda question, frames: cut_short(frames) if question == "b" else None, retries=2)
    transcript = play("a", "b")
    assert (transcript.failure.cause, [turn.reply for turn in transcript.turns]) == (Cause.DROPPED, ["a"])
    assert len(play.requests) == (6 if platform.keeps_history else 4)


def test_an_error_inside_a_200_is_a_failure(bot, platform):
    play = bot(lambda _, frames: stream([*frames[:-1], platform().error(), *frames[1:][-1:]]), retries=0)
    transcript = play("hello there")
    assert (transcript.failure.cause, transcript.turns) == (Cause.SERVER, ())
    assert transcript.failure.detail in ("HTTP 200: It broke.", "no messages; see Rasa's log")


def test_an_endless_response_is_a_failure(bot, monkeypatch):
    monkeypatch.setattr("turnscore.core.calls.http.MAX_RESPONSE_BYTES", 50_000)
    play = bot(lambda _, frames: stream(itertools.repeat(b"".join(frames[:-1]) or frames[0])))
    assert play("hello there").failure.cause is Cause.TOO_LARGE


@pytest.mark.parametrize("body", [b"", b"<html>Sign in</html>", b"{}", b"[1]", b'"text"', b"data: {nonsense\n\n"])
def test_another_kind_of_response_is_a_failure(bot, body):
    assert bot(lambda *_: Response(200, body))("hi").failure.cause is Cause.MALFORMED


def test_a_wrong_key_a_spent_quota_and_an_unknown_bot_stop_the_task(bot, platform):
    wrong_key = bot(key="wrong")
    assert (wrong_key("hi").failure.cause, len(wrong_key.requests)) == (Cause.KEY, 1)
    assert bot(lambda *_: platform().refuse("quota"))("hi").failure.cause is Cause.QUOTA
    unknown = Cause.ADDRESS if platform.refuse is Fake.refuse else Cause.MODEL
    assert bot(lambda *_: platform().refuse("bot"))("hi").failure.cause is unknown


@pytest.mark.parametrize("question", ["Why “Insufficient balance”?", "余额不足怎么办", 'It says "unauthorized"'])
def test_an_error_that_quotes_the_question_stops_no_task(bot, question):
    play = bot(lambda asked, _: Response(400, {"message": f"Cannot take: {asked}"}))
    assert play(question).failure.cause is Cause.REJECTED


def test_a_reply_is_stored_without_the_key(bot):
    assert replies(bot(say=lambda _: f"You sent {KEY}")("hi")) == ["You sent ***"]


def test_the_key_follows_no_redirect_and_enters_no_failure(bot, serve):
    elsewhere = serve(Dify())
    failure = bot(lambda *_: Response(307, b"", {"Location": f"{elsewhere.url}?k={KEY}"}))("hi").failure
    assert (failure.cause, elsewhere.requests) == (Cause.ADDRESS, [])
    assert KEY not in failure.detail
