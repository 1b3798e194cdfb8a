"""The recipes of the docs, read from the page itself, and what each must make of its server."""

import re
import shlex
import threading

from turnscore.core.bots import tidy_bot
from turnscore.core.cli.run_flags import FIELD_FLAGS
from turnscore.core.paths import ROOT
from turnscore.core.tasks import jobs
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.evidence import ToolCall

NAMES = ("ag-ui", "a2a", "responses")
CALLS = {
    "ag-ui": (ToolCall("get_order", {"id": 7}, "shipped"),),
    "a2a": None,
    "responses": (ToolCall("get_order", {"id": 7}),),
}


def options_of(name):
    blocks = re.findall(r"```sh\n(--bot-.*?)```", (ROOT / "docs/bots-and-models.md").read_text("utf-8"), re.DOTALL)
    words = shlex.split(dict(zip(NAMES, blocks, strict=True))[name].replace("\\\n", ""))
    given = list(zip(words[::2], words[1::2], strict=True))
    return {field: "\n".join(text for flag, text in given if flag == its[0]) for field, its in FIELD_FLAGS.items()}


def check_recipe(name, url):
    """The server repeats the questions of its conversation, calls a tool, and fails halfway on "Fail"."""

    def play(*questions):
        bot = Target(tidy_bot(Endpoint("http", url, options=options_of(name), retries=0)))
        return jobs.play(jobs.Participants(bot), Case(tuple(map(ScriptTurn, questions))), threading.Event())

    played, failed = play("你好", "Again"), play("Fail")
    assert (played.failure, [turn.reply for turn in played.turns]) == (None, ["你好", "你好 Again"])
    assert played.turns[0].evidence.tools == CALLS[name]
    assert (failed.turns, failed.failure.cause, "It broke" in failed.failure.detail) == ((), "server", True)
    return played
