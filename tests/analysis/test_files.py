"""What the commands print and write of a finished task."""

import csv
import io
import json

import pytest

from tests.analysis.histories import FAILED, REFUND, Told, bot_versions, case_set, finished, shop_cases, told
from tests.support import make_task, scoring_of, scripts
from turnscore.core.analysis.export import export_results
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.store.queue import Recorder
from turnscore.core.testsets.importing import read_cases
from turnscore.core.values.cases import Case, Scenario
from turnscore.core.values.evidence import Evidence, Passage, ToolCall
from turnscore.core.values.sessions import Transcript, Turn


@pytest.fixture
def command(store, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, exits=0):
        assert execute(list(map(str, arguments)), Terminal(), store) == exits
        return "".join(capsys.readouterr())

    return call


def exported(store, scoring, format, language="en"):
    return f"task.{format}", b"".join(export_results(store, scoring, format, language))


def test_commands_give_a_rate_with_what_its_gaps_allow(store, command, tmp_path):
    set_id, (old, new) = case_set(store, "Ten", scripts(10)), bot_versions(store, "Shop", 2)
    a, b = finished(store, set_id, old, [2] * 7 + [0] * 3), finished(store, set_id, new, [2] * 7 + [FAILED] * 3)
    for said in (command("tasks"), command("compare", a.task_id, b.task_id)):
        assert said.count("could be 70.0%–100.0%") == 1
    assert json.loads(command("tasks", "--json"))[0]["usable_bounds"] == {"low": 0.7, "high": 1}
    command("export", b.task_id, "-o", "task.html", "--language", "zh")
    command("compare", a.task_id, b.task_id, "-o", "both.html", "--language", "zh-TW")
    assert "Shop v2 在 7 个已评分会话中的可用率为 100.0%" in (tmp_path / "task.html").read_text("utf-8")
    assert "計入缺失：70.0%–100.0%" in (tmp_path / "both.html").read_text("utf-8")


def test_the_terminal_names_a_failed_check(store, command):
    task_id = told(
        store,
        case_set(store, "Shop", shop_cases(3)),
        *bot_versions(store, "Shop"),
        [Told(), Told("I promise."), Told()],
    ).task_id
    assert f"Gate checks FAILED. Failed checks: 1; allowed: 0. 1 × “{REFUND}”." in command("resume", task_id, exits=1)
    assert "Gate must_pass passed" in command("resume", task_id, "--max-failed-checks", 1)


@pytest.mark.parametrize(("format", "language"), [("csv", "zh-CN"), ("xlsx", "en"), ("jsonl", "en")])
def test_evidence_and_checks_survive_an_export_and_an_import(store, format, language):
    set_id, (bot,) = case_set(store, "Shop", shop_cases(2)), bot_versions(store, "Shop")
    scoring = told(store, set_id, bot, [Told(passage="We ship daily."), Told("I promise.")])
    cases = read_cases([exported(store, scoring, format, language)]).cases
    assert [(case.must_pass, case.turns[0].checks, case.turns[0].evidence) for case in cases] == [
        (True, (REFUND,), Evidence((Passage("We ship daily.", "faq.md"),))),
        (False, (REFUND,), Evidence()),
    ]


def test_a_table_holds_a_simulations_scenario_outcome_and_ending(store):
    case = Case(scenario=Scenario("A parcel is late.", "A date is given."), checks=("tool: track",))
    scoring = scoring_of(store, make_task(store, [case], "http://127.0.0.1:1/v1", type="simulation"))
    evidence = Evidence(tools=(ToolCall("track", {"id": 7}, "Monday"),), handed_over=False)
    with Recorder(store, scoring) as recorder:
        recorder.played(1, Transcript((Turn("Where is it?", "Monday.", evidence=evidence),), ending="gave_up"))
    (row,) = csv.DictReader(io.StringIO(exported(store, scoring, "csv")[1].decode("utf-8-sig")))
    assert [row[title] for title in ("Scenario", "Expected outcome", "Ending")] == [
        "A parcel is late.",
        "A date is given.",
        "gave_up",
    ]
    (read,) = read_cases([exported(store, scoring, "csv")]).cases
    assert (read.outcome, read.checks, read.turns[0].evidence) == ("A date is given.", case.checks, evidence)
