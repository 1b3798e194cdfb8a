import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from turnscore.pages.widgets import once as module
from turnscore.pages.widgets.once import REPEAT_SECONDS, note_click, once


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(module.st, "session_state", {})
    return clock


def test_only_the_same_call_soon_after_is_a_repeat(clock):
    made = []

    def make(name):
        made.append(name)
        return len(made)

    assert [once(make, "a"), once(make, "a"), once(make, "b")] == [1, 1, 2]
    clock.now += REPEAT_SECONDS + 1
    assert once(make, "b") == 3


def test_a_click_during_the_action_gets_its_result_however_slow_the_page(clock):
    begun, clicked, made = threading.Event(), threading.Event(), []

    def make():
        begun.set()
        clicked.wait()
        made.append("task")
        return len(made)

    def second_run():
        begun.wait()
        note_click()
        clicked.set()
        first.result()
        clock.now += 60
        return once(make)

    with ThreadPoolExecutor(2) as runs:
        first = runs.submit(once, make)
        assert runs.submit(second_run).result() == 1
    assert made == ["task"]


def test_a_refused_action_is_tried_again(clock):
    waiting = []

    def take():
        return waiting.pop()

    with pytest.raises(IndexError):
        once(take)
    waiting.append("case")
    assert once(take) == "case"


def test_a_call_that_hangs_holds_up_no_other(clock):
    begun, released = threading.Event(), threading.Event()

    def trial(hangs):
        begun.set()
        return not hangs or released.wait(60)

    with ThreadPoolExecutor(2) as runs:
        hanging = runs.submit(once, trial, True)
        begun.wait()
        try:
            assert runs.submit(lambda: (once(str, "saved"), once(trial, False))).result(30) == ("saved", True)
            assert not hanging.done()
        finally:
            released.set()
