"""Deliveries to webhooks on loopback, which refuse what the services' documents say that they refuse."""

import hmac
import threading
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import Response, until
from turnscore.core.calls import notifying, webhooks
from turnscore.core.calls.notifying import destination_of, send, send_patiently
from turnscore.core.schedules import channels, outbox, scheduler
from turnscore.core.schedules.channels import Alert
from turnscore.core.store.deliveries import list_deliveries
from turnscore.core.store.schedules import list_channels
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.workspace import open_store

ALERT = Alert(Message("The run failed"), [Message("The task did not finish.")], "schedules")
FEISHU, DINGTALK, WECOM = "/open-apis/bot/v2/hook/t", "/robot/send?access_token=t", "/cgi-bin/webhook/send?key=t"
NOW = datetime.now(UTC)


def accept(_):
    return Response(200, {"code": 0, "errcode": 0})


def signature(key, text):
    return b64encode(hmac.new(key.encode(), text.encode(), "sha256").digest()).decode()


def post(store):
    outbox.post(store, ALERT, list_channels(store))


def tick(store, seconds=0):
    scheduler.tick(store, NOW + timedelta(seconds=seconds))
    outbox.wait_until_tried(store)


@pytest.mark.parametrize("scheme", ["http", "json"])  # format 2 stored the first as the second
@pytest.mark.parametrize("query", ["?token=a+b", "?code=x%2Fy_z==&format=raw&clientId=default"])
def test_a_webhook_keeps_its_query_and_its_login(serve, scheme, query):
    hook = serve(accept)
    assert send(hook.url.replace("http://", f"{scheme}://me:p%40ss@") + query, "Title", "Body") is None
    (request,) = hook.requests
    assert request.path.endswith(f"/v1{query}")
    assert request.headers["Authorization"] == f"Basic {b64encode(b'me:p@ss').decode()}"
    assert (request.body["title"], request.body["message"]) == ("Title", "Body\n— turnscore")


def test_an_apprise_url_keeps_its_own_options(serve):
    hook = serve(accept)
    assert send(hook.url.replace("http", "json") + "?+X-Token=t&-key=k&format=text", "Title", "Body") is None
    assert (hook.requests[0].headers["X-Token"], urlsplit(hook.requests[0].path).query) == ("t", "key=k")


@pytest.mark.parametrize(
    ("address", "service"),
    [
        ("https://open.feishu.cn/open-apis/bot/v2/hook/a-b", "Feishu"),
        ("lark://secret@a-b", "Feishu"),
        ("https://oapi.dingtalk.com/robot/send?access_token=ab&timestamp=1", "DingTalk"),
        ("dingtalk://secret@ab", "DingTalk"),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=a-b", "WeCom"),
        ("https://hooks.slack.com/services/T1/B2/c3", "Slack"),
        ("https://example.com/api/alert?code=1", "Webhook"),
    ],
)
def test_an_address_is_known_without_a_call(address, service):
    assert destination_of(address).service == service


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_a_keyword_that_lets_the_test_through_lets_alerts_through(store, serve, language):
    hook = serve(accept)
    channels.add_channel(store, "", hook.url + DINGTALK, language, False, "https://qa.example")
    channels.send_test(store, *list_channels(store))
    post(store)
    tick(store)
    test, alert = (request.body["text"]["content"] for request in hook.requests)
    assert "turnscore" in test and all(word in alert for word in test.replace("✓", "").split())


@pytest.mark.parametrize(
    ("path", "answer", "words"),
    [
        (DINGTALK, {"errcode": 310000, "errmsg": "keywords not in content"}, "310000: keywords not in content"),
        (f"{DINGTALK}&more=1", {"errcode": 300001}, "300001"),
        (FEISHU, {"code": 19021, "msg": "sign match fail"}, "19021: sign match fail"),
        (WECOM, b"<html>A proxy's page</html>", "refused"),
    ],
)
def test_a_refusal_inside_a_200_is_a_failure(serve, path, answer, words):
    assert words in str(send(serve(lambda _: Response(200, answer)).url + path, "Title", "Body"))


def test_feishu_and_dingtalk_get_their_signatures(store, serve):
    hook = serve(accept)
    for name, path in (("Feishu", FEISHU), ("DingTalk", DINGTALK)):
        channels.add_channel(store, name, hook.url + path, "en", False, secret=" s3cret ")
        channels.send_test(store, list_channels(store)[-1])
    feishu, dingtalk = hook.requests
    assert feishu.body["sign"] == signature(f"{feishu.body['timestamp']}\ns3cret", "")
    query = {name: value for name, (value,) in parse_qs(urlsplit(dingtalk.path).query).items()}
    assert (query["sign"], query["access_token"]) == (signature("s3cret", f"{query['timestamp']}\ns3cret"), "t")
    assert (len(feishu.body["timestamp"]), len(query["timestamp"])) == (10, 13)  # seconds, and milliseconds
    with pytest.raises(UserError, match="signing secret goes with"):
        channels.add_channel(store, "", hook.url, "en", False, secret="s3cret")


def test_wecom_gets_a_long_message_in_parts(serve):
    hook, lines = serve(accept), [*(f"机器人 {n}：可用率 80%" for n in range(200)), "长" * 1000]
    assert send(hook.url + WECOM, "Title", "\n".join(lines)) is None
    parts = [request.body["text"]["content"] for request in hook.requests]
    assert max(len(part.encode()) for part in parts) <= 2048
    assert "\n".join(parts).splitlines()[1:201] == lines[:200] and "".join(parts).count("长") == 1000


def test_a_failed_delivery_is_tried_again_also_after_a_restart(store, serve, tab):
    sound, failing = serve(accept), serve(lambda _: Response(503, {}))
    for name, hook in (("Sound", sound), ("Failing", failing)):
        channels.add_channel(store, name, hook.url, "en", False)
    post(store)
    for seconds, tries in ((0, 1), (4, 1), (5, 2), (24, 2)):
        tick(store, seconds)
        assert len(failing.requests) == tries
    assert "Alerts that have not arrived: 1." in tab("schedules").text
    store.close()
    failing.handler, store = accept, open_store(store.home)
    tick(store, 25)
    tick(store, 10_000)
    assert (len(sound.requests), len(failing.requests)) == (1, 3)
    assert [channel.error for channel in list_channels(store)] == [None, None]
    store.close()


def test_tries_end_after_a_day_or_with_the_channel(store, serve):
    hook = serve(lambda _: Response(500, {}))
    channel_id = channels.add_channel(store, "", hook.url, "en", False)
    post(store)
    for hours in range(32):
        tick(store, hours * 3600)
    assert (len(hook.requests), list_deliveries(store)) == (30, [])
    post(store)
    channels.remove_channel(store, channel_id)
    assert list_deliveries(store) == []


def test_a_hanging_channel_holds_neither_the_others_nor_a_shutdown(store, serve, monkeypatch):
    monkeypatch.setattr(scheduler, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(webhooks, "SECONDS", 600)
    release = threading.Event()
    hanging, sound = serve(lambda request: release.wait(120) and accept(request)), serve(accept)
    for name, hook in (("Hanging", hanging), ("Sound", sound)):
        channels.add_channel(store, name, hook.url, "en", False)
    with scheduler.keeping_time(store):
        for count in (1, 2):
            post(store)
            until(lambda count=count: len(sound.requests) == count and hanging.requests)
    assert len(hanging.requests) == 1 and list_channels(store)[0].tried_at is None
    release.set()
    outbox.wait_until_tried(store)


def test_a_command_tries_three_times(serve, monkeypatch):
    monkeypatch.setattr(notifying, "PAUSES", (0, 0))
    statuses = iter([502, 502, 200, 502, 502, 502])
    hook = serve(lambda _: Response(next(statuses), {}))
    assert send_patiently(hook.url, "Title", "Body") is None
    assert "502" in str(send_patiently(hook.url, "Title", "Body"))
