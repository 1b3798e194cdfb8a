"""Starting an installed server on loopback, and talking to it as a task does."""

import os
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.support import until
from turnscore.core.bots import tidy_bot
from turnscore.core.calls import http
from turnscore.core.paths import ROOT
from turnscore.core.tasks import jobs
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import CallError


def installed(path):
    if not (found := ROOT / ".servers" / path).exists():
        pytest.skip(f".servers/{path} is missing; run tests/integration/install.sh")
    return found


@contextmanager
def running(command, folder, ready, **environment):
    """Runs the command in `folder`, from when `ready()` holds. Its output is in server.log there."""
    log = folder / "server.log"
    with log.open("w") as output:
        options = {"cwd": folder, "env": os.environ | environment, "stdout": output, "stderr": subprocess.STDOUT}
        process = subprocess.Popen(list(map(str, command)), **options)
    try:
        until(lambda: process.poll() is not None or ready(), seconds=300)
        assert process.poll() is None, log.read_text("utf-8")
        yield
    finally:
        process.kill()
        process.wait()


def answers(url):
    with suppress(CallError):
        return bool(http.get(url, {}, 5))


def play(endpoint, *questions, key=""):
    case = Case(tuple(map(ScriptTurn, questions)))
    return jobs.play(jobs.Participants(Target(tidy_bot(endpoint), key)), case, threading.Event())


def replies(transcript):
    assert transcript.failure is None
    return [turn.reply for turn in transcript.turns]
