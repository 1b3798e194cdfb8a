"""A log whose questions say what each version makes of them, and a bot and a judge that go by that."""

import json

from tests.logs.support import BAD, GOOD, at, conversation, judge
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal

KINDS = {"fine": (GOOD, GOOD), "stuck": (BAD, BAD), "mended": (BAD, GOOD), "spoilt": (GOOD, BAD)}  # live, and new


def asked(day, fields=None, **counts):
    """`asked(0, mended=5)` is five conversations of that day, with one and the same question."""
    return [
        conversation(f"{kind}-{day}-{n}", (kind, KINDS[kind][0]), time=at(day), **{"topic": kind, **(fields or {})})
        for kind, count in counts.items()
        for n in range(count)
    ]


def endpoints(request):
    """The models are "old", "new" and "judge"."""
    return judge(request) if request.model == "judge" else KINDS[request.last][request.model == "new"]


class Commands:
    """`turnscore` in this process."""

    def __init__(self, store, capsys, url):
        self.store, self._capsys = store, capsys
        self.judge = ("--judge-url", url, "--judge-model", "judge", "--retries", "0")
        self.new = ("--bot-url", url, "--bot-model", "new", "--bot-name", "Shop")

    def __call__(self, *arguments, exits=0):
        status, self.shown = execute(list(map(str, arguments)), Terminal(), self.store), self._capsys.readouterr()
        assert status == exits, self.shown
        return json.loads(self.shown.out) if "--json" in arguments else self.shown.out

    def forecast(self, *flags, exits=0):
        return self("forecast", "--log", "Shop", *self.new, *self.judge, *flags, "--json", exits=exits)

    def score(self, *flags):
        return self("logs", "score", "--bot", "Shop", *self.judge, *flags, "--json")
