import json
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from tests.analysis.comparing import scored_tasks, scripted
from tests.analysis.histories import FAILED, bot_versions, case_set, finished
from tests.support import endpoint_flags, scoring_of, scripts, sessions_of
from turnscore.core.analysis.comparing.baseline import FileBaseline, TaskBaseline
from turnscore.core.analysis.comparing.gate_results import GateResult
from turnscore.core.analysis.comparing.gates import baseline_gate, parse_rate, usable_gate
from turnscore.core.analysis.comparing.junit import junit_report
from turnscore.core.analysis.export import export_results
from turnscore.core.analysis.figures import figures_of
from turnscore.core.store.tasks import get_task
from turnscore.core.values.i18n import UserError

CONTRACT = ("session_id", "score", "judge_score", "verified_score", "excluded", "flaky", "rule", "judge", "turns")


def exported(store, task_id, keys=None, **changes):
    records = [json.loads(line) | changes for line in export_results(store, scoring_of(store, task_id), "jsonl")]
    return "".join(json.dumps({key: record[key] for key in keys or record}) + "\r\n" for record in records)


def gate(store, baseline, task_id):
    return baseline_gate(baseline.measure(store, scoring_of(store, task_id))).record


@pytest.mark.parametrize(
    ("typed", "rate"),
    [("0.9", 0.9), (".9", 0.9), ("90%", 0.9), (" ９０ ％", 0.9), ("57.9%", 0.579), ("1", 1), ("0", 0), ("100%", 1)],
)
def test_a_rate_is_a_share_or_a_percentage(typed, rate):
    assert parse_rate(typed) == rate


@pytest.mark.parametrize("typed", ["90", "1.5", "0.9%", "101%", "-0.1", "nan", "0,9", "9/10", "", "%"])
def test_an_unclear_rate_is_refused(typed):
    with pytest.raises(UserError, match=r"0\.9"):
        parse_rate(typed)


def test_the_minimum_is_not_met_thanks_to_missing_scores(store, serve):
    tasks = scored_tasks(store, serve, [1] * 9 + [0], [2] * 8 + [None] * 2, [None])
    whole, gaps, nothing = (figures_of(store, scoring_of(store, task)) for task in tasks)
    checks = ((whole, 0.9), (whole, 0.901), (gaps, 0.8), (gaps, 0.9), (nothing, 0))
    assert [usable_gate(each.sessions.usable, "", limit).passed for each, limit in checks] == [
        True,
        False,
        True,
        False,
        False,
    ]


def test_a_flaky_case_without_a_score_cannot_lower_the_rate(store):
    *steady, last = scripts(3)
    set_id = case_set(store, "Set", [*steady, replace(last, flaky=True)])
    figures = figures_of(store, finished(store, set_id, bot_versions(store, "Shop")[0], [2, 0, FAILED]))
    assert [usable_gate(figures.sessions.usable, "", limit).passed for limit in (0.5, 0.51)] == [True, False]


@pytest.mark.slow
def test_a_task_its_export_and_the_contracts_keys_give_one_answer(store, serve):
    runs = {
        (2,) * 12: True,
        (2,) * 10 + (0, 0): True,  # within chance
        (0,) * 8 + (2,) * 4: False,
        (None,) * 8 + (2,) * 4: False,
        (None,) * 12: False,
    }
    before, *tasks = scored_tasks(store, serve, [2] * 11 + [None], *runs)
    baselines = (
        TaskBaseline(store, get_task(store, before)),
        FileBaseline("a", exported(store, before).encode("utf-8-sig")),
        FileBaseline("a", exported(store, before, CONTRACT).encode("utf-16")),
    )
    for task, passes in zip(tasks, runs.values(), strict=True):
        first, whole, bare = (gate(store, baseline, task) for baseline in baselines)
        assert first["passed"] == passes
        first["changed_cases"] = []  # only a task shows both sides' replies
        assert whole == first
        assert bare == first | {"message": f"{first['message']} The baseline's rule was checked by its name only."}
    assert "this very task" in gate(store, baselines[0], before)["message"]


def test_a_gate_that_passes_still_says_what_fell(store):
    (bot,), set_id = bot_versions(store, "Shop"), case_set(store, "Set", scripts(12))
    before, after = finished(store, set_id, bot, [2] * 8 + [0] * 4), finished(store, set_id, bot, [0] * 9 + [2] * 3)
    found = gate(store, TaskBaseline(store, get_task(store, before.task_id)), after.task_id)
    assert (found["passed"], "8 cases turned unusable" in found["message"]) == (True, True)
    assert found["message"].startswith("Some cases scored lower")


def test_a_baseline_that_says_nothing_about_this_run_fails(store, serve):
    (task,) = scored_tasks(store, serve, [2, 2])
    for text, cause in (
        (exported(store, task, method="other criteria"), "other criteria or another judge"),
        (exported(store, task, CONTRACT, judge="another"), "its judge: another"),
        (exported(store, task, CONTRACT, rule="Another v1"), "its rule: Another v1"),
        (exported(store, task, case="another"), "nothing to compare"),
    ):
        found = gate(store, FileBaseline("a", text.encode()), task)
        assert (found["passed"], cause in found["message"]) == (False, True)


@pytest.mark.parametrize("data", [b"", b"question\nhi", b'{"session_id": "s1"}', b"[1]", b"PK\3\4\xff", b"[" * 10**5])
def test_an_unreadable_baseline_is_refused(data):
    with pytest.raises(UserError, match="The baseline old"):
        FileBaseline("old", data)


@pytest.mark.parametrize(("passed", "counts"), [(True, ["4", "0", "0", "2"]), (False, ["4", "2", "1", "0"])])
def test_junit_is_red_exactly_when_a_gate_failed(store, serve, passed, counts):
    (task,) = scored_tasks(store, serve, [2, 0, None])
    gates = {"min_usable": GateResult(passed, "<&\x1b\uffff中")}
    root = ElementTree.fromstring(junit_report(gates, sessions_of(store, task)))
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == counts
    assert root[0][0][0].text == "<&\ufffd\ufffd中"


def test_ci_starts_empty_and_its_judge_moves(serve, turnscore, tmp_path):
    (tmp_path / "cases.csv").write_text("question\n" + "".join(f"question {n}\n" for n in range(12)))

    def run(home, scores, *flags, exits=0):
        arguments = ("run", "cases.csv", *endpoint_flags(serve(scripted(scores)).url), *flags, "--json")
        done = turnscore(*arguments, exits=exits, TURNSCORE_HOME=str(tmp_path / home))
        return json.loads(done.stdout), done.stderr

    run("home", [2] * 12)
    turnscore("export", 1, "-o", "main.jsonl")
    flags = ("--baseline", "main.jsonl", "--min-usable", "90%", "--junit", "out.xml")
    result, _ = run("same", [2] * 11 + [0], *flags)
    assert (result["failed_gates"], result["gates"]["baseline"]["paired"]) == ([], 12)

    result, said = run("worse", [0] * 8 + [2] * 4, *flags, exits=1)
    assert result["failed_gates"] == ["min_usable", "baseline"]
    assert "Gate min_usable FAILED" in said
    assert "Gate baseline FAILED. This run is worse" in said
    assert ElementTree.parse(tmp_path / "out.xml").getroot()[0].get("failures") == "2"

    result, _ = run("home", [2] * 11 + [None], "--baseline", "1", exits=1)
    assert (result["failed_gates"], result["gates"]["baseline"]["comparable"]) == (["max_missing", "baseline"], True)

    for bad in (("--baseline", "cases.csv"), ("--min-usable", "90"), ("--junit", "no/out.xml")):
        run("untouched", [], *bad, exits=2)
    assert not (tmp_path / "untouched").exists()
    assert "neither a file nor a task" in run("home", [], "--baseline", "gone.jsonl", exits=2)[0]["error"]

    refusal, _ = run("unpaid", [], "--baseline", "main.jsonl", "--judge-model", "another", exits=2)
    assert "other criteria or another judge" in refusal["error"]
    turnscore("export", 1, exits=2, TURNSCORE_HOME=str(tmp_path / "unpaid"))
    other = ("--judge-url", serve(scripted([])).url, "--judge-model", "another")
    assert "its judge: judge" in turnscore("rescore", 1, "--baseline", "main.jsonl", *other, exits=2).stderr
