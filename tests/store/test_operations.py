"""A full disk, the log, the health route and a clean stop."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
import urllib3
from sqlalchemy import text

from tests.support import error, make_task, run_task, scoring_of, scripts, serve_verdict, sessions_of, tagged, until
from turnscore.core.background.lifecycle import resume_all
from turnscore.core.findings import runner as findings
from turnscore.core.generation import runner as generating
from turnscore.core.generation.plans import plan_cases
from turnscore.core.knowledge.extracting import upload
from turnscore.core.learning import control as optimising
from turnscore.core.paths import ROOT
from turnscore.core.store import knowledge, optimisations
from turnscore.core.store.database import StoreError
from turnscore.core.store.findings import get_findings
from turnscore.core.store.generations import get_generation
from turnscore.core.store.tasks import get_task, record_status, update_task
from turnscore.core.tasks import control
from turnscore.core.testsets.appending import ensure_set
from turnscore.core.values.cases import Case, Marks, ScriptTurn
from turnscore.core.values.failures import Cause

pytestmark = pytest.mark.slow

resource = pytest.importorskip("resource")


@contextmanager
def full_disk():
    """The kernel refuses every write to a file by this process."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def held_back(calls):
    """The bot answers once for each of the semaphore's releases, and the judge at once."""
    return lambda request: (request.model == "judge" or calls.acquire()) and tagged(request)


def scored(store, task_id):
    return {session.number: session.score for session in sessions_of(store, task_id) if session.score is not None}


@pytest.mark.parametrize("invalidated", [False, True])
def test_a_full_disk_stops_a_task_and_loses_nothing(store, serve, invalidated):
    calls = threading.Semaphore(20)
    server = serve(held_back(calls))
    task_id = make_task(store, scripts(60), server.url, concurrency=4)
    work = control.start(store, task_id)
    until(lambda: len(server.requests) == 44 and len(scored(store, task_id)) == 20)
    stored = scored(store, task_id)
    with full_disk():
        if invalidated:
            with pytest.raises(StoreError, match="FATAL"):
                store.execute(text("CHECKPOINT"))
        calls.release(1000)
        assert work.finished.wait(60)
        task = get_task(store, task_id)
        assert (task.status, task.failure.cause) == ("failed", Cause.STORE)
        assert scored(store, task_id) == stored != {}
        with pytest.raises(StoreError):
            control.start(store, task_id)
    run_task(store, task_id)
    assert get_task(store, task_id).status == "done"
    assert len(scored(store, task_id)) == 60
    assert scored(store, task_id).items() > stored.items()


def test_starting_on_a_full_disk_fails_only_the_task(store, serve):
    task_id = make_task(store, scripts(1), serve().url)
    record_status(store, task_id, "running", None)
    with full_disk():
        resume_all(store)
        until(lambda: get_task(store, task_id).status == "failed")
    assert get_task(store, task_id).failure.cause == Cause.STORE


def _findings(store, scoring):
    return findings.start(store, scoring, scoring.judge, "en"), lambda: get_findings(store, scoring.id)


def _optimisation(store, scoring):
    own = optimising.start(store, scoring.rule.rule_id, scoring.judge)
    return optimising.work_on(store, scoring.rule.rule_id), lambda: optimisations.get_optimisation(store, own)


def _generation(store, scoring):
    text = b"Returns are accepted within 30 days of delivery, provided that the item is unused and in its box."
    file = upload(store, knowledge.ensure_base(store, "Manuals"), "returns.txt", text)
    own = plan_cases(store, ensure_set(store, "Shop"), scoring.judge, [file], 1)
    return generating.start(store, own), lambda: get_generation(store, own)


@pytest.mark.parametrize("start", [_findings, _optimisation, _generation])
def test_other_work_fails_the_same_way_on_a_full_disk(store, serve, start, caplog):
    def answer(request):
        return serve_verdict(request, 1) if "conversation" in request.data else "{}"

    answering = threading.Event()
    server = serve(lambda request: answering.wait(60) and answer(request))
    turns = [ScriptTurn(f"question {n}", historical_reply="reply") for n in range(40)]
    cases = [Case((turn,), marks=Marks(n % 3, "why", (n % 3,))) for n, turn in enumerate(turns)]
    answering.set()
    run_task(store, task_id := make_task(store, cases, server.url, bot=False))
    answering.clear()
    server.requests.clear()
    caplog.set_level("INFO", "turnscore")
    work, stored = start(store, scoring_of(store, task_id))
    until(lambda: server.requests)
    with full_disk():
        answering.set()
        assert work.finished.wait(60)
        assert (stored().status, stored().failure.cause) == ("failed", Cause.STORE)
    assert " 1 failed (turnscore: store) at " in caplog.messages[-1]


def test_the_log_names_a_failure_without_the_other_sides_words(store, serve, caplog):
    caplog.set_level("INFO", "turnscore")
    run_task(store, make_task(store, scripts(1), serve(lambda request: error(401, request.last)).url))
    assert caplog.messages == ["Task 1 started", "Task 1 failed (bot: key) at 1 of 1"]


def test_no_logger_writes_an_exceptions_text():
    program = """
import logging, sys, threading
from turnscore.core.log import start_logging
def fail():
    try: {}[sys.argv[1]]
    except KeyError as error: raise ValueError(sys.argv[1]) from error
start_logging()
try: fail()
except ValueError as error:
    library = logging.getLogger("library")
    library.exception("one"), library.error(error), library.error("two %r", error)
threading.Thread(target=fail).start()
"""
    log = subprocess.run([sys.executable, "-c", program, "sk-hidden"], cwd=ROOT, capture_output=True, text=True).stderr
    assert "sk-hidden" not in log
    assert (log.count("ValueError"), log.count("caused by KeyError")) == (4, 2)


@contextmanager
def dashboard(launch, log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def healthy():
        assert process.poll() is None, log.read_text()
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=False).json() == {"status": "ok"}

    environment = os.environ | {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    with log.open("a") as output:
        process = subprocess.Popen([sys.executable, *launch], cwd=ROOT, env=environment, stdout=output, stderr=output)
    try:
        until(healthy)
        yield process
    finally:
        process.kill()
        process.wait()


def test_sigterm_stops_cleanly_and_the_task_goes_on_at_the_next_start(store, serve, turnscore, tmp_path):
    calls = threading.Semaphore(0)
    server, log = serve(held_back(calls)), tmp_path / "log"
    task_id = make_task(store, scripts(30), server.url)
    update_task(store, task_id, concurrency=2)
    record_status(store, task_id, "running", None)
    store.close()
    for launch in (
        ["-m", "streamlit", "run", "app.py"],
        ["-c", "from turnscore.core.cli.main import *; run_and_exit()"],
    ):
        with dashboard(launch, log) as process:
            waiting = len(server.calls("judge")) + 4
            calls.release(6)
            until(lambda waiting=waiting: len(server.calls("judge")) >= waiting)
            backup = json.loads(turnscore("backup", "--json").stdout)["file"]
            process.terminate()  # with calls in flight that never come back
            process.wait(60)
    assert log.read_text().count("Task 1 started") == log.read_text().count("Stopped.") == 2
    assert "Traceback" not in log.read_text()
    assert "question" not in log.read_text()
    assert get_task(store, task_id).status == "running"
    assert 0 < len(scored(store, task_id)) < 30
    store.close()
    calls.release(1000)
    turnscore("restore", backup)
    assert turnscore.json("resume", task_id)["sessions"]["scored"] == 30
