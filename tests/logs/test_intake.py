import json
import re
from itertools import permutations
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.api.hosting import token_of
from tests.logs.support import at, conversation, judge, log_with, on_disk, stored, traffic
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.logs.intake import add_conversations, find_log, open_log
from turnscore.core.logs.scoring import delete_conversations
from turnscore.core.store.endpoints import list_profiles
from turnscore.core.store.rules import list_rules, save_rule
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.logs import LogTurn, Selection

ONE, TWO, THREE = ("Hi", "Hello", at(0)), ("Yes", "Go on", at(0, 1)), ("Yes", "Go on", at(0, 2))


def test_deliveries_give_one_conversation_in_any_order(store):
    parts = [[ONE], [ONE, TWO], [THREE], [("Yes", None, at(0, 2))]]
    orders = list(permutations(parts))
    deliveries = [conversation(str(n), *part) for n, order in enumerate(orders) for part in order * 2]
    log = log_with(store, deliveries)
    assert [replace(each, id="") for each in stored(store, log)] == [conversation("", ONE, TWO, THREE)] * len(orders)
    assert add_conversations(store, log, deliveries).unchanged == len(deliveries)


def test_a_conversation_is_its_id_or_else_its_time_and_text(store):
    same = [conversation(name, ONE) for name in ("a", "b", "", "")]
    log = log_with(store, [*same, conversation("", ("Hi", "Hello", at(1)))])
    assert len(stored(store, log)) == 5
    taken = add_conversations(
        store, log, [conversation("a", ("Hi", "Hello", at(1)), ("Bye", "Bye", at(1)), rating="5")]
    )
    assert (taken.added, taken.extended) == (0, 1)
    (grown,) = (each for each in stored(store, log) if each.id == "a")
    assert ([turn.said.question for turn in grown.turns], grown.time, grown.fields) == (
        ["Hi", "Bye"],
        at(0),
        {"rating": "5"},
    )


def test_what_was_typed_is_masked_everywhere_and_in_later_deliveries(store):
    evidence = Evidence(
        (Passage("Customer 138 0013 8000"),), (ToolCall("find", {"tel": 13800138000}, "li@example.com"),)
    )
    first = conversation("wa-13800138000", ("x", "x"), user="13800138000", comment="write to wei@example.com")
    said = ScriptTurn("I am 13800138000, li@example.com", None, "Call 400-820-8820", evidence)
    log = log_with(store, [replace(first, turns=(LogTurn(said, at(0)),))])
    add_conversations(store, log, [conversation("wa-13800138000", ("And?", "We rang +8613800138000", at(0, 5)))])
    (kept,) = stored(store, log)
    assert [turn.said.historical_reply for turn in kept.turns] == ["Call 400-820-8820", "We rang [PHONE]"]
    assert not [word for word in ("0013 8000", "138000", "example.com") if word in on_disk(store)]


LOG = """会话ID,时间,问题,回答,渠道,满意度
a,2026/12/20 23:50,Days? 13800138000,7 days,web,满意
b,2026/12/21 00:10,Days?,Sorry,app,不满意
b,2026/12/21 00:11,Sure?,Yes,app,
c,1797833100,Days?,7 days,web,
"""


@pytest.mark.slow
def test_from_a_file_to_a_trend_a_gate_an_export_and_a_deletion(command, serve, store):
    Path("log.csv").write_text(LOG, "gbk")
    assert command("import", "log.csv").items() >= {"added": 3, "masked": 1}.items()
    assert command("import", "log.csv")["unchanged"] == 3
    assert "Choose a judge model" in command("score", exits=2)["error"]
    model = serve(judge)
    flags = "--judge-url", model.url, "--judge-model", "judge", "--min-usable", "60%", "--from", "2026-12-21"
    for _ in range(2):  # a second try scores nothing more, and fails the same gate
        assert command("score", *flags, exits=1)["gates"]["min_usable"]["usable_rate"] == 0.5
        assert len(model.requests) == 2
    assert [
        (p["period"], p["conversations"], p["scored"], p["usable_rate"], p["satisfied_rate"])
        for p in command("trend", "--by", "week")
    ] == [
        ("2026-12-14", 1, 0, None, 1),
        ("2026-12-21", 2, 2, 0.5, 0),
    ]
    assert [each["usable_rate"] for each in command("trend", "--where", "渠道=app")] == [0]
    assert {each["value"]: each["conversations"] for each in command("trend", "--split", "渠道")} == {
        "web": 2,
        "app": 1,
    }
    assert "Its fields: 渠道, 满意度" in command("trend", "--where", "channel=app", exits=2)["error"]
    exported = [json.loads(line) for line in command("export", "--where", "渠道=web").splitlines()]
    assert [(each["turns"][0]["question"], each["usability"]) for each in exported] == [
        ("Days?", 2),
        ("Days? [PHONE]", None),
    ]
    assert "1 conversation would go" in command("delete", "--to", "2026-12-20", exits=2)["error"]
    assert command("delete", "--older-than", "0", "--where", "渠道=web", "--yes") == {"deleted": 2}


def test_a_field_of_a_log_is_not_asked_about_as_an_expected_answer(command):
    Path("log.csv").write_text("id,time,question,reply,expected_delivery\n1,2026-12-21,When?,Soon,Friday")
    command("import", "log.csv")
    assert json.loads(command("export"))["fields"] == {"expected_delivery": "Friday"}


def test_an_export_can_be_imported_again(command, store):
    Path("log.csv").write_text(LOG, "utf-8")
    command("import", "log.csv")
    before = command("export")
    for name in ("out.csv", "out.jsonl"):
        command("export", "-o", name)
        assert command("import", name)["added"] == 0
        assert command("export") == before


def test_deleting_by_a_users_number_finds_it_where_it_was_masked(store):
    typed = [
        conversation(name, (f"I am {tel}", "Hi"), user=tel)
        for name, tel in (("a", "13800138000"), ("b", "13900139000"))
    ]
    log = log_with(store, [*typed, conversation("c", ONE, user="13800138000")])
    assert delete_conversations(store, log, Selection(labels=("user=13800138000",))) == 2
    assert [each.id for each in stored(store, log)] == ["b"]


def test_a_personal_field_is_a_pseudonym_that_still_finds_its_customer(store):
    fields = [("Jo@example.org", "+1 415 555 0132"), ("jo@example.org", "4155550132"), ("al@example.org", "4155550133")]
    sent = [conversation(f"c{n}", ("Hi", f"Hi {mail}"), email=mail, tel=tel) for n, (mail, tel) in enumerate(fields)]
    log = log_with(store, sent)
    add_conversations(store, log, [conversation("unmasked", ONE, email="jo@example.org")], mask=False)
    first, second, third = sorted(stored(store, log), key=lambda each: each.id)[:3]
    assert first.fields == second.fields != third.fields
    assert not re.search("example|0132", str([first, second, third]))
    assert first.fields["email"] != open_log(store, "Another bot").pseudonym("jo@example.org")
    assert delete_conversations(store, log, Selection(labels=("email=jo@example.org",))) == 3


def test_unclear_times_are_asked_about_and_nothing_is_stored(command, store):
    for time, cause in [("03/04/2026", "--day-first or --month-first"), ("", "--day DAY"), ("soon", "row 2: “soon”")]:
        Path("log.csv").write_text(f"time,question,reply\n{time},Q 13800138000,A\n")
        assert cause in command("import", "log.csv", exits=2)["error"]
    assert not list_profiles(store, "bot")
    Path("log.csv").write_text("time,question,reply\n03/04/2026,Q 13800138000,A\n,Q,A\n")
    command("import", "log.csv", "--month-first", "--day", "2026-01-02", "--no-mask")
    assert [each["period"] for each in command("trend")] == ["2026-01-02", "2026-03-04"]
    assert "13800138000" in on_disk(store)


def test_the_api_takes_the_usual_shapes_with_a_token(send, store):
    token_of(store, "admin")
    member = {"Authorization": f"Bearer {token_of(store, 'member')}"}
    turn = {"question": "Mail a@b.com", "reply": "Sent", "passages": ["P"], "tools": [{"name": "mail"}]}
    messages = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]
    bodies = [
        [{"id": "a", "time": "2026-12-21T10:00:00Z", "fields": {"channel": "web"}, "turns": [turn]}],
        {"conversations": [{"session_id": "b", "timestamp": 1797833100, "channel": "app", "messages": messages}]},
        {"id": "c", "question": "Q", "reply": "A"},
    ]
    send("POST", "/api/logs/Shop", 401, json=bodies[0])
    send("POST", "/v1/traces", 401, json={})
    for added in (1, 0):
        assert [send("POST", "/api/logs/Shop", json=body, headers=member)["added"] for body in bodies] == [added] * 3
    assert send("POST", "/api/logs/Shop", json=[], headers=member)["added"] == 0
    assert send("GET", "/api/logs", headers=member)["items"] == [
        {"name": "Shop", "conversations": 3, "fields": ["channel"]}
    ]
    (found,) = send("GET", "/api/logs/shop/conversations?where=channel=web", headers=member)["items"]
    assert (found["turns"][0]["question"], found["turns"][0]["passages"][0]["text"]) == ("Mail [EMAIL]", "P")
    assert send("GET", "/api/logs/Shop/trend?by=week&to=2026-12-21", headers=member)[0]["conversations"] == 2
    send("GET", "/api/logs/Absent/trend", 404, headers=member)
    for body, status in [(b"{", 400), (b'{"question": "Q", "reply": "A"}', 400), (b" " * 6_000_000, 413)]:
        assert send("POST", "/api/logs/Other", status, body=body, headers=member)["error"]
    assert [each.name for each in list_profiles(store, "bot")] == [find_log(store, "Shop").name]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,question,answer\n12/21/2026,2:05 PM,Hi,Hello",
        "日期,时间,问题,回答\n2026-12-21 00:00:00,14:05:00,在吗,在",
    ],
)
def test_the_day_and_the_time_of_day_can_be_two_columns(command, tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    command("import", "log.csv")
    assert json.loads(command("export")).items() >= {"time": "2026-12-21T14:05:00+08:00", "fields": {}}.items()


def test_scoring_says_the_weighted_rate_and_what_no_rate_covers(store, capsys):
    log_with(store, traffic(0, 9, 0) + traffic(1, 0, 1) + [conversation("a", ("Anyone?", None))])
    assert execute(["logs", "score", "--bot", "Shop", "--sample", "1"], Terminal(), store) == 0
    said = capsys.readouterr().err
    assert "usable 90.0%" in said and "never replied in 1 conversation" in said
    again = ["logs", "score", "--bot", "Shop", "--sample", "1", "--judge", "key-content"]
    assert execute(again, Terminal(), store) == 0
    for other in (["--check", "contains: never said"], ["--judge-url", "http://127.0.0.1:9", "--judge-model", "m"]):
        assert execute([*again[:-2], *other], Terminal(), store) == 2
        assert "turnscore rescore 1" in capsys.readouterr().err


def test_the_same_flags_are_not_refused_on_a_quiet_night(store, capsys):
    log_with(store, traffic(0, 1, 0))
    rule, other = list_rules(store)[:2]
    nightly = ["logs", "score", "--bot", "Shop", "--rule", rule.name]
    assert execute(nightly, Terminal(), store) == 0
    save_rule(store, rule.rule_id, rule.name, replace(rule.criteria, background="A shop"))
    assert execute(nightly, Terminal(), store) == 0
    assert rule.label in capsys.readouterr().err.split("Nothing is left")[1].splitlines()[0]
    assert execute([*nightly[:-1], other.name], Terminal(), store) == 2
    assert execute(["rescore", "1", "--rule", other.name], Terminal(), store) == 0
    assert execute(nightly, Terminal(), store) == 0


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("time,question,reply\n2026-12-21 06:05,Hi,Hello", ["--zone", "UTC"]),
        ("Time (UTC+1),question,reply\n2026-12-21 07:05,Hi,Hello", []),
        ("time,timezone,question,reply\n2026-12-21 01:05,America/New_York,Hi,Hello", []),
        ("time,question,reply\n2026-12-21T06:05Z,Hi,Hello", ["--zone", "Asia/Tokyo"]),
    ],
)
def test_a_file_can_name_its_zone(command, text, flags):
    Path("log.csv").write_text(text)
    assert "no time zone “../Mars”" in command("import", "log.csv", "--zone", "../Mars", exits=2)["error"]
    command("import", "log.csv", *flags)
    assert json.loads(command("export"))["time"] == "2026-12-21T14:05:00+08:00"


def test_a_dry_run_shows_the_mapping_and_the_first_conversation_and_stores_nothing(command, store, capsys):
    Path("log.csv").write_text(LOG)
    assert execute(["logs", "import", "log.csv", "--bot", "Shop", "--dry-run"], Terminal(), store) == 0
    out, err = capsys.readouterr()
    assert "ID a, 2026-12-20 23:50\n  User: Days? [PHONE]\n  Bot: 7 days\n  Fields: 渠道=web" in out
    assert "question=问题" in err and not list_profiles(store, "bot")


def test_a_customers_address_in_a_tag_is_masked(store):
    log = log_with(store, [replace(conversation("a", ONE), tags=("vip", "email:jo@example.org"))])
    assert stored(store, log)[0].tags == ("vip", "email:[EMAIL]") and "jo@" not in on_disk(store)
