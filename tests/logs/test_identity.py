"""Which conversation a row of a file belongs to."""

import json
from pathlib import Path

import pytest
from sqlalchemy import text

from tests.logs.support import at, conversation, log_with
from turnscore.core.logs.intake import add_conversations, find_log
from turnscore.core.workspace import set_team_zone


@pytest.fixture
def upload(command):
    def run(*files, flags=()):
        """Each file is a header and rows, with spaces between them."""
        for number, rows in enumerate(files):
            Path(f"{number}.csv").write_text(rows.replace(" ", "\n"))
        return command("import", *(f"{number}.csv" for number in range(len(files))), *flags)

    return run


@pytest.fixture
def questions(command):
    return lambda: sorted(
        "".join(turn["question"] for turn in json.loads(line)["turns"]) for line in command("export").splitlines()
    )


def test_equal_rows_without_ids_differ_by_their_count(upload):
    def rows(good, bad):
        return "question,reply" + " Q,Good" * good + "".join(f" Q,Bad{n}" for n in range(bad))

    day = "--day", "2026-12-21"
    assert upload(rows(90, 10), rows(40, 10), flags=day)["added"] == 100
    assert [upload(rows(good, 10), flags=day)["added"] for good in (90, 30, 95)] == [0, 0, 5]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("header", ["id,turn,time", "id,row,time"])
def test_daily_files_that_use_the_same_ids_stay_apart(upload, questions, header, together):
    files = [
        f"{header},question,reply S1,1,2026-12-{day}T09:00,a,Hello S1,2,2026-12-{day}T09:01,{asked},Yes"
        for day, asked in ((21, "b"), (14, "b"), (22, "c"))
    ]
    for _ in range(2):
        for each in [files] if together else zip(files):
            upload(*each)
        assert questions() == ["ab", "ab", "ac"]


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("S1,,2026-12-20T23:58,a,A", "S1,,2026-12-21T00:03,b,B"),
        ("S1,1,2026-12-14T09:00,a,A", "S1,2,2026-12-21T09:00,b,B"),
        ("S1,2,2026-12-21T09:00,b,B", "S1,1,2026-12-14T09:00,a,A"),
        ("S1,,2026-12-14T09:00,a,A", "S1,,2026-12-21T09:00,a,A S1,,2026-12-21T09:00,b,B"),
        ("S1,,2026-12-14T09:00,a,Misread", "S1,,2026-12-14T09:00,a,A S1,,2026-12-21T09:00,b,B"),
        (f"{'f' * 32},,2026-12-14T09:00,a,A", f"{'f' * 32},,2026-12-21T09:00,b,B"),
    ],
)
def test_a_conversation_goes_on_in_another_file(upload, questions, first, then):
    for rows in (first, then, then):
        upload(f"session_id,turn,time,question,reply {rows}")
    assert questions() == ["ab"]


def test_an_id_that_a_program_sends_is_never_reused(store):
    log = log_with(store, [conversation("1", ("Hi", "Hello"))])
    assert add_conversations(store, log, [conversation("1", ("Still?", "Yes"), time=at(30))]).extended == 1


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Pacific/Auckland"])
def test_an_overlap_after_a_change_of_zone_adds_only_what_is_new(upload, questions, store, zone):
    a, b, c = (f"S1,2026-12-21T09:0{n},{asked},Yes" for n, asked in enumerate("abc"))
    header, nameless = "session_id,time,question,reply", ",2026-12-21T10:00,x,Yes"
    upload(f"{header} {a} {b} {nameless}")
    set_team_zone(store, zone)
    assert upload(f"{header} {b} {c} {nameless}")["added"] == 0
    assert questions() == ["abc", "x"]


def test_masking_does_not_change_what_a_conversation_is(upload):
    rows = "time,question,reply 2026-12-21,Tel:13800138000,Yes 2026-12-21,1,Yes"
    assert [upload(rows, flags=flags)["added"] for flags in (["--no-mask"], [])] == [2, 0]
    assert upload("time,question,reply 2026-12-21,2,Yes")["added"] == 1


@pytest.mark.parametrize("ids", [("", ""), ("S1", "S2"), ("a" * 32, "b" * 32)])
def test_what_was_erased_by_a_field_does_not_return(upload, command, store, ids):
    header = "session_id,time,question,reply,user"
    ann, bob = (f"{name},2026-12-21T09:00,Secret?,Yes,{user}" for name, user in zip(ids, ("ann", "bob"), strict=True))
    upload(f"{header} {ann} {bob}")
    command("export", "-o", "before.xlsx")
    command("delete", "--where", "user=ann", "--yes")
    assert "Secret" not in str(store.rows(text("SELECT * FROM log_erased")))
    for taken in (upload(f"{header} {ann} {bob}"), upload(f"{header} {bob} {ann}"), command("import", "before.xlsx")):
        assert (taken["added"], taken["erased"], taken["unchanged"]) == (0, 1, 1)
    assert "ann" not in command("export")
    assert upload(f"{header} {ids[0][:2]},2026-12-22T09:00,Other?,Yes,cy")["added"] == 1
    assert [upload(f"{header} {ann} {bob}", flags=flags)["added"] for flags in (["--with-erased"], [])] == [1, 0]


def test_an_erased_conversation_is_not_sent_back_and_one_deleted_by_day_can_be_imported_again(upload, command, store):
    rows = "id,time,question,reply,user 1,2026-12-21,Q,A,ann 2,2026-12-22,Q,A,bob"
    upload(rows)
    command("delete", "--where", "user=ann", "--yes")
    command("delete", "--from", "2026-12-22", "--yes")
    assert add_conversations(store, find_log(store, "Shop"), [conversation("1", ("More", "Yes"))]).erased == 1
    assert upload(rows)["added"] == 1
