"""Slips on the command line, and what a command chooses or leaves behind. These run in this process, for speed."""

import json
import threading

import pytest

from tests.support import make_task, scripts, tagged
from turnscore.core.cli import terminal
from turnscore.core.cli.main import execute, main
from turnscore.core.cli.terminal import Terminal
from turnscore.core.store import endpoints, sets
from turnscore.core.store.tasks import list_tasks
from turnscore.core.tasks import control

URL = "http://127.0.0.1:1/v1"  # never called: each command that names it is refused first
BOT = ["--bot-url", URL]


@pytest.fixture
def command(store, tmp_path, monkeypatch, capsys):
    """Gives the command's JSON."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "set.csv").write_text("question,ground_truth,historical_reply\nDays?,7 days,In 7 days\n")

    def call(*arguments, exits=0):
        assert execute([*arguments, "--json"], Terminal(), store) == exits
        return json.loads(capsys.readouterr().out)

    return call


def test_bad_usage_names_its_cause_and_stores_nothing(command, store, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", URL)
    monkeypatch.setenv("OPENAI_API_KEY", "two secrets")
    for flags, cause in [
        ([*BOT, "--rule", "absent"], "“absent”. Choose from: “Customer service”"),
        ([*BOT, "--judge", "absent"], "Choose from: “key-content”"),
        (["--bot", "absent"], "in the dashboard"),
        (["--recorded", "--concurrency", "0"], "Concurrency"),
        (BOT, "The API key holds a space"),
        ([*BOT, "--judge-url", "localhost:1", "--judge-model", "m"], "Judge: The address"),
        (["--bot-url", "localhost:1"], "Bot: The address"),
        ([*BOT, "--judge-url", "", "--judge-model", ""], "--judge-url: it is empty"),
        ([*BOT, "--judge", ""], "--judge: it is empty"),
        ([*BOT, "--rule", " "], "--rule: it is empty"),
        ([*BOT, "--min_usable", "90%"], "Did you mean --min-usable?\nFor the usage: turnscore run --help"),
        ([*BOT, "--bot-key=secret"], "TURNSCORE_BOT_KEY"),
        (["--bot", "Shop", "bot"], "in quotes"),
        (["--recorded", "--timeout", "5"], "--timeout is for"),
        ([], "--bot-url is required"),
    ]:
        refusal = command("run", "set.csv", *flags, exits=2)["error"]
        assert cause in refusal and "secret" not in refusal
    assert list_tasks(store) == sets.list_sets(store) == endpoints.list_profiles(store, "bot") == []


def test_a_refused_rescore_stores_no_judge(command, store):
    make_task(store, scripts(1), URL)
    known = endpoints.list_versions(store, "judge")
    for model in ("judge", "another"):
        assert "no played" in command("rescore", "1", "--judge-url", URL, "--judge-model", model, exits=2)["error"]
    assert endpoints.list_versions(store, "judge") == known


def test_the_rule_is_the_starter_in_the_cases_language_whatever_ran_before(command, tmp_path):
    (tmp_path / "tw.csv").write_text("question,ground_truth,historical_reply\n這個能退貨嗎？,可以,可以\n", "utf-8")
    assert command("run", "tw.csv", "--recorded")["rule"] == "客服通用規則 v1"
    assert command("run", "set.csv", "--recorded", "--rule", "Knowledge Q&A")["rule"] == "Knowledge Q&A v1"
    assert command("run", "set.csv", "--recorded")["rule"] == "Customer service v1"
    assert [(each["task"], each["name"]) for each in command("tasks")] == [("3", "set"), ("2", "set"), ("1", "tw")]


def test_ctrl_c_stops_every_task_of_the_demo(command, store, serve, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    answering = threading.Event()
    url = serve(lambda request: answering.wait(60) and tagged(request)).url
    task_ids = [make_task(store, scripts(1), url) for _ in range(2)]
    for task_id in task_ids:
        control.start(store, task_id)
    monkeypatch.setattr("turnscore.core.demo.run", lambda _: task_ids)
    monkeypatch.setattr("turnscore.core.background.window.GRACE_SECONDS", 0)
    monkeypatch.setattr(Terminal, "progress", interrupt)
    assert [task["status"] for task in command("demo", exits=1)] == ["stopped"] * 2
    answering.set()


def test_flags_before_the_command_and_a_bad_port_are_explained(capsys):
    assert main(["--json", "sets", "list"]) == main(["--port", "99999"]) == 2
    assert [line[:30] for line in capsys.readouterr().err.splitlines()] == [
        "turnscore: Flags go after the ",
        "turnscore: --port must be from",
    ]


def test_progress_in_a_log_is_plain_lines(capsys, monkeypatch):
    Terminal().progress("Task 1", [(1, 2000), (2000, 2000)])
    monkeypatch.setattr(terminal, "LOG_SECONDS", 0)
    Terminal().progress("Task 2", [(1, 2000)])
    assert capsys.readouterr().err == "Task 1: started\nTask 2: started\nTask 2: 1 of 2,000\n"


def test_resume_does_not_ignore_a_cap_on_a_task_that_is_running(store, serve, capsys):
    released = threading.Event()
    server = serve(lambda _: str(released.wait(2)))
    work = control.start(store, make_task(store, scripts(1), server.url, judge=False))
    assert execute(["resume", "--max-cost", "1"], Terminal(), store) == 2
    assert "Stop it first" in capsys.readouterr().err
    released.set()
    work.finished.wait()
