"""One bad conversation of a request costs only itself."""

import gzip
import json
import re

import pytest

from turnscore.core.store.logs import list_logs

TURN = {"question": "Days?", "reply": "7 days."}
DEEP = '{"a":' * 500 + "1" + "}" * 500


def good(name):
    return {"id": name, "time": "2026-12-21 14:05", "turns": [TURN]}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (good("x") | {"time": "teatime"}, "Item 2: .*2.*is not a time"),
        (good("x") | {"turns": [TURN | {"tool_calls": [{"name": "f", "arguments": DEEP}]}]}, "Item 2: .*nested"),
        (good("x") | {"turns": [TURN | {"question": f"{n}?"} for n in range(501)]}, "500"),
        (good("x") | {f"field {n}": "y" for n in range(201)}, "2.*200 fields"),
        ({"turns": [TURN]}, "2.*an ID or a time"),
        (7, "Item 2: .*not a JSON object"),
    ],
    ids=range(6),
)
def test_the_others_are_stored(send, bad, cause):
    answer = send("POST", "/api/logs/Shop", json=[good("a"), bad, good("b"), good("c")])
    (rejected,) = answer["rejected"]
    assert answer["added"] == 3 and re.search(cause, rejected), rejected
    assert send("POST", "/api/logs/Shop", 400, json=[bad])["error"]
    assert send("GET", "/api/logs")["items"] == [{"name": "Shop", "conversations": 3, "fields": []}]


def test_a_broken_line_is_rejected_and_a_second_gzip_member_is_read(send):
    members = (gzip.compress(f"{line}\n".encode()) for line in (json.dumps(good("a")), "{oops", json.dumps(good("b"))))
    answer = send("POST", "/api/logs/Shop", body=b"".join(members), headers={"Content-Encoding": "gzip"})
    assert (answer["added"], len(answer["rejected"])) == (2, 1)


def test_a_request_that_is_mostly_bad_is_refused_whole(send, store):
    body = {"conversations": [good("a"), *(good(str(n)) | {"time": "teatime"} for n in range(101))]}
    assert "is not a time" in send("POST", "/api/logs/Shop", 400, json=body)["error"] and not list_logs(store)
