"""Small writes that come at once, and the answers that they need not ask for again."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import urllib3
from sqlalchemy import text

from benchmarks.months import as_trace
from tests.api.hosting import hosted
from tests.logs.support import conversation, log_with, stored
from tests.support import until
from turnscore.core.store.batching import Batches
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.store.tables.accounts import settings


def test_those_who_wait_are_written_together_and_an_error_is_only_its_causers():
    release, written = threading.Event(), []

    def write(key, items):
        release.wait(60)
        if "bad" in items:
            raise ValueError(key)
        written.append(sorted(items))
        return [f"{key} {item}" for item in items]

    batches, waiting = Batches(write), [("a", "1"), ("a", "2"), ("a", "3"), ("b", "4"), ("b", "bad")]
    with ThreadPoolExecutor(6) as pool:
        first = pool.submit(batches.write, "a", "0")
        until(lambda: batches._turn.locked() and not batches._waiting)
        *good, bad = (pool.submit(batches.write, *each) for each in waiting)
        until(lambda: len(batches._waiting) == len(waiting))
        assert not first.done()
        release.set()
    assert [each.result() for each in good] == ["a 1", "a 2", "a 3", "b 4"]
    assert isinstance(bad.exception(), ValueError)
    assert written == [["0"], ["1", "2", "3"], ["4"]]


@pytest.mark.parametrize(
    "change",
    [
        lambda store: set_setting(store, "n", 2),
        lambda store: store.execute(text("INSERT INTO settings VALUES ('n', '2')")),
        lambda store: store.insert_many(settings, [{"name": "n", "value": "2"}]),
    ],
)
def test_a_remembered_answer_follows_commits_and_rollbacks(store, change):
    def seen_by_another():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(get_setting, store, "n", 1).result()

    assert get_setting(store, "n", 1) == 1
    with pytest.raises(ZeroDivisionError), store.write():
        change(store)
        assert (get_setting(store, "n", 1), seen_by_another()) == (2, 1)
        raise ZeroDivisionError
    assert get_setting(store, "n", 1) == 1
    with store.write():
        change(store)
        assert seen_by_another() == 1
    assert get_setting(store, "n", 1) == seen_by_another() == 2


def test_senders_at_once_each_get_their_own_answer(store):
    log = log_with(store, [conversation(name, ("Hello?", "Hello.")) for name in ("old", "long")])

    def post(path, body):
        return urllib3.request("POST", f"http://127.0.0.1:{port}{path}", json=body).json()

    def talk(name, turns=1):
        return [{"id": name, "turns": [{"question": f"{name} {n}?", "reply": "Yes."} for n in range(turns)]}]

    with hosted(store) as port, ThreadPoolExecutor(8) as pool:
        bodies = [talk("long", 500), talk("old"), talk("twice"), talk("twice"), *map(talk, "abcd")]
        answers = list(pool.map(partial(post, "/api/logs/Shop"), bodies))
        traces = [as_trace() for _ in range(4)]
        assert list(pool.map(lambda request: post(*request), traces * 2)) == [{}] * 8
    assert "more than 500 turns" in answers.pop(0)["error"]
    counts = [(each["added"], each["extended"], each["unchanged"]) for each in answers]
    assert (counts[0], sorted(counts[1:3]), counts[3:]) == ((0, 1, 0), [(0, 0, 1), (1, 0, 0)], [(1, 0, 0)] * 4)
    assert len(stored(store, log)) == 2 + 5 + 4
