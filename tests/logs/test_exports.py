"""A log's export reads back whole, and its fields and rating scale follow what it holds."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.logs.support import at, conversation, log_with, stored
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.logs.intake import MOST_FIELDS, find_log
from turnscore.core.logs.scoring import delete_conversations
from turnscore.core.logs.trend import period_of
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.logs import LogTurn, Selection

HI = "Hi", "Hello"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_an_export_reads_back_whole_and_keeps_masked_customers_apart(command, store, name):
    evidence = Evidence((Passage("Open at 9", "faq.md"),), (ToolCall("hours", {"day": 1}, "9"),), False)
    turns = (
        LogTurn(ScriptTurn("When?", "At 9", "Nine", evidence, ("tool: hours",)), at(0), 0),
        LogTurn(ScriptTurn("Sure?", None, ""), at(0, 5), 1),
    )
    whole = replace(conversation("c", HI, bot="v2", user="ann"), turns=turns, tags=("a, b",))
    phones = [conversation(f"wa-{tel}", (f"I am {tel}", "Hi", at(1))) for tel in ("13800138000", "13900139000")]
    before = stored(store, log_with(store, [whole, *phones]))
    command("export", "-o", name)
    assert command("import", name)["unchanged"] == 3
    for _ in range(2):
        assert execute(["logs", "import", str(Path(name)), "--bot", "Copy"], Terminal(), store) == 0
    copy = stored(store, find_log(store, "Copy"))
    assert ([each.case for each in copy], copy[2]) == ([each.case for each in before], whole)


def rated(ratings, name="c"):
    return [conversation(f"{name}{n}", HI, rating=str(rating), batch=name) for n, rating in enumerate(ratings)]


@pytest.mark.parametrize(
    ("ratings", "satisfied"),
    [
        ([5] * 9 + [1, 10], 0.9),
        ([1] * 18 + [0, 0, 5], 0.9),
        ([5] * 6 + [8, 9, 10, 10], 0.4),
        ([1] * 19 + [5], 0.05),
        ([5, 10], 0.5),
    ],
)
def test_a_stray_rating_does_not_change_the_scale(store, ratings, satisfied):
    assert period_of(store, log_with(store, rated(ratings))).satisfied.value == pytest.approx(satisfied)


def test_the_scale_and_the_fields_go_with_the_conversations_that_had_them(store):
    wide = conversation("w", HI, batch="odd", **{f"f{n}": "x" for n in range(MOST_FIELDS - 2)})
    log = log_with(store, [*rated([5, 4]), *rated([10, 9], "odd"), wide])
    delete_conversations(store, log, Selection(labels=("batch=odd",)))
    log = log_with(store, [conversation("n", HI, channel="web")])
    assert (log.fields, period_of(store, log).satisfied.value) == (["rating", "batch", "channel"], 1)
