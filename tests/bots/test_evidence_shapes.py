import json
import random

import msgspec
import pytest

from turnscore.core.values.evidence import Evidence, Passage, ToolCall, read_passages, read_tools

FAQ = (Passage("7 days", "faq.md"),)
ORDER = ToolCall("get_order", {"id": 7})


@pytest.mark.parametrize(
    ("given", "passages"),
    [
        (None, None),
        (" ", None),
        ("[]", ()),
        ("[1] 7 days", (Passage("[1] 7 days"),)),
        ("['a', \"b's\"]", (Passage("a"), Passage("b's"))),
        ('[{"text": "7 days", "source": "faq.md"}]', FAQ),
        ({"id": "c9", "pageContent": "7 days", "metadata": {"source": "faq.md"}}, FAQ),
        ([{"slice": "7 days", "meta": {"document": {"id": 3, "name": "faq.md"}}}], FAQ),
        ([{"document.content": "7 days", "document.id": "faq.md"}], FAQ),
        ([{"filename": "faq.md"}], (Passage("", "faq.md"),)),
        ([{"q": "When?", "a": "7 days", "sourceName": "faq.md"}], (Passage("When?\n7 days", "faq.md"),)),
    ],
)
def test_passages_are_read_from_the_usual_shapes(given, passages):
    assert read_passages(given) == passages


@pytest.mark.parametrize(
    ("given", "call"),
    [
        ("get_order", ToolCall("get_order")),
        ('get_order {"id": 7}', ORDER),
        ('get_order({"id": 7})', ORDER),
        ([{"id": "1", "type": "function", "function": {"name": "get_order", "arguments": '{"id": 7}'}}], ORDER),
        ([{"type": "tool_use", "name": "get_order", "input": {"id": 7}}], ORDER),
        ({"tool": "find", "args": "{oops", "output": {"ok": True}}, ToolCall("find", "{oops", '{"ok": true}')),
    ],
)
def test_tool_calls_are_read_from_the_usual_shapes(given, call):
    assert read_tools(given) == (call,)


def test_whatever_is_read_can_be_stored():
    chance = random.Random(1)

    def junk(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([None, 1, float("nan"), True, "", "a\ud83d", "{", "[1", "{1, 2}", "[b'x']"])
        keys = chance.sample(["name", "text", "function", "arguments", "result", "metadata", "source"], 3)
        return chance.choice([[junk(depth - 1)], {key: junk(depth - 1) for key in keys}])

    for value in (junk(4) for _ in range(300)):
        for given in (value, json.dumps(value)):
            evidence = Evidence(read_passages(given), read_tools(given))
            assert msgspec.json.decode(msgspec.json.encode(evidence), type=Evidence) == evidence
