"""A store, a backup and baseline files of format 1 open whole. format_1/write.py made them, with fake models."""

from collections import defaultdict
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import asdict

from tests.store.releases import Release, assert_same, settle
from tests.support import endpoint_flags, scoring_of
from turnscore.core.access.gate import browser_person
from turnscore.core.access.logins import log_in
from turnscore.core.analysis.audit import corrected_rates
from turnscore.core.analysis.trends import all_points
from turnscore.core.background.lifecycle import resume_all
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.findings import runner as grouping
from turnscore.core.findings.summary import grouped
from turnscore.core.generation.report import file_results, summary
from turnscore.core.learning import control as optimising
from turnscore.core.learning.proof import changed_pairs
from turnscore.core.learning.split import readiness
from turnscore.core.store import endpoints, knowledge, optimisations, rules
from turnscore.core.store.endpoints import get_key
from turnscore.core.store.findings import get_findings, latest_findings
from turnscore.core.store.generations import generations_of
from turnscore.core.store.sessions import Filter, session_numbers
from turnscore.core.store.sets import find_set
from turnscore.core.store.tasks import get_task, scorings_of
from turnscore.core.workspace import open_store

pytestmark = pytest.mark.slow

RELEASE = Release(1)
FOLDER, BACKUP, EXPECTED = RELEASE.folder, RELEASE.backup, RELEASE.expected
GIVEN, API = EXPECTED["given"], EXPECTED["api"]
TASKS = {task["name"]: task["id"] for task in API["/tasks"]["items"]}


def fields(value, *names):
    return {name: getattr(value, name) for name in names}


def findings_of(store, task_name):
    scoring = scoring_of(store, TASKS[task_name])
    found, latest = get_findings(store, scoring.id), latest_findings(store, scoring.id)
    return fields(found, "status", "language", "calls", "author") | {
        "model": found.model.label,
        "problems": [
            [str(each.name), each.suggestion, session_numbers(store, scoring, Filter(problem=each.number))]
            for each in grouped(store, scoring, found).problems
        ],
        "latest": [latest.status, latest.language, latest.failure and latest.failure.cause],
    }


def optimisation_of(store, rule_name):
    (run,) = optimisations.optimisations_of(store, rules.find_rule(store, rule_name).rule_id)
    return run


def generations_in(store):
    return {str(each.id): each for each in generations_of(store, find_set(store, "Generated").id)}


def trend_lines(store):
    """As the release drew them, which broke a line at each change of rule or judge."""
    lines = defaultdict(list)
    for point in all_points(store):
        lines[point.measure].append(point)
    latest_first = sorted(lines.values(), key=lambda line: (line[-1].task.id, line[-1].scoring.id), reverse=True)
    return [[point.task.name for point in line] for line in latest_first]


def test_the_backup_restores_over_a_new_store(store, command):
    store.close()
    assert command(None, "restore", BACKUP, "--json")["with_keys"]
    with closing(open_store(store.home)) as restored, RELEASE.api(restored) as get:
        for path in ("/tasks", "/tasks/1/figures", "/tasks/1/export"):
            assert_same(get(path), API[path])
        judge = default_judge(restored)
        assert get_key(restored, judge.endpoint_id, judge.endpoint.url) == EXPECTED["keys"]["Judge"]


def test_the_old_token_gets_the_same_sets_rules_figures_exports_and_verifications(old):
    with RELEASE.api(old) as get:
        assert_same({path: get(path) for path in API}, API)


def test_the_password_and_the_login_still_hold(old, monkeypatch):
    monkeypatch.setattr(
        "turnscore.core.access.roster.LOGIN_LASTS", timedelta(days=100 * 365)
    )  # the stored login gets older
    assert browser_person(old, "127.0.0.1", GIVEN["login"]) == ("analyst", False)
    assert browser_person(old, "127.0.0.1", log_in(old, "lead", GIVEN["password"], "127.0.0.1")) == ("lead", True)


def test_bots_and_judges_keep_their_settings_and_keys(old):
    def settings(endpoint):
        """Format 1 wrote 60,000 for a context limit that was not set."""
        return asdict(endpoint) | {"context_chars": endpoint.context_chars or 60_000}

    profiles = [*endpoints.list_profiles(old, "bot"), *endpoints.list_profiles(old, "judge")]
    versions = [*endpoints.list_versions(old, "bot"), *endpoints.list_versions(old, "judge")]
    assert {each.name: get_key(old, each.id, each.draft.url) for each in profiles} == EXPECTED["keys"]
    assert_same({each.name: settings(each.draft) for each in profiles}, EXPECTED["drafts"])
    assert_same({each.label: settings(each.endpoint) for each in versions}, EXPECTED["versions"])
    assert default_judge(old).label == "Judge v1"


def test_earlier_scorings_and_the_audit_are_kept(old):
    labels = {name: [each.rule.label for each in scorings_of(old, task)] for name, task in TASKS.items()}
    assert labels == EXPECTED["scorings"]
    assert_same(corrected_rates(old, scoring_of(old, TASKS["Reviewed"])), EXPECTED["audits"]["Reviewed"])


def test_trend_lines_join_what_they_joined(old):
    lines = trend_lines(old)
    for earlier in EXPECTED["trend lines"]["tasks"]:
        assert any(set(earlier) <= set(line) for line in lines), earlier
    assert ["Replay v1", "Replay v2"] in lines
    assert ["Edited rule"] in lines


def test_a_restored_rule_version_continues_its_trend_line(old):
    assert ["First rule", "Restored rule"] in trend_lines(old)


def test_findings_stand_beside_a_failed_regrouping(old):
    assert_same({name: findings_of(old, name) for name in EXPECTED["findings"]}, EXPECTED["findings"])


def test_optimisations_keep_their_proof_and_what_they_learned_from(old):
    for name, expected in EXPECTED["optimisations"].items():
        run = optimisation_of(old, name)
        shown = fields(run, "status", "budget", "calls", "learned", "held_out", "proof", "saved_as", "author") | {
            "judge": run.judge.label if run.judge.is_model else None,
            "proposal": run.proposal and [*rules.texts_of(run.proposal).values(), run.proposal.thresholds],
            "changed": len(changed_pairs(old, run)) if run.proof else 0,
        }
        assert_same(shown, expected)
    latest = rules.list_rules(old)
    assert_same({rule.name: readiness(old, rule.rule_id) for rule in latest}, EXPECTED["readiness"])
    assert {rule.name: sorted(optimisations.learned_from(old, rule.id)) for rule in latest} == EXPECTED["learned"]


def test_documents_and_generations_are_kept(old):
    (base,) = knowledge.list_bases(old)
    assert_same({each.name: asdict(each) for each in knowledge.list_documents(old, base.id)}, EXPECTED["documents"])
    shown = {}
    for number, generation in generations_in(old).items():
        files = file_results(old, generation)
        shown[number] = asdict(generation) | {"files": files, "notes": [*map(str, summary(generation, files))]}
    assert_same(shown, EXPECTED["generations"])


def test_unfinished_tasks_resume_with_the_stored_keys(live, server, command):
    whole = API[f"/tasks/{TASKS['Replay v2']}/figures"]  # the fakes score by the questions alone
    for name in ("Stopped", "Failed", "Never started", "With gaps", "Re-score stopped"):
        server.requests.clear()
        resumed = command(live, "resume", name, "--json")
        assert_same(resumed, {key: whole[key] for key in ("status", "total", "failed", "sessions", "replies")})
        asked = [request.last for request in server.calls("bot")]
        assert ("How long can I return an item?" in asked) == (name in ("Failed", "Never started")), name
        keys = {"bot": EXPECTED["keys"]["Shop bot"], "judge": EXPECTED["keys"]["Judge"]}
        assert all(each.headers["Authorization"] == f"Bearer {keys[each.model]}" for each in server.requests)


def test_work_that_was_running_goes_on(live):
    resume_all(live)
    settle(live)
    assert [get_task(live, name).status for name in ("Interrupted", "Stopped")] == ["done", "stopped"]
    problems = [["Gives up <b>", "Mend it.", [2, 4]], ["Wrong number", "Mend it.", [3, 8]], ["Other problems", "", [6]]]
    assert_same(findings_of(live, "Findings interrupted"), {"status": "done", "problems": problems})
    assert findings_of(live, "Findings stopped")["status"] == "stopped"
    generated = {number: each.generated for number, each in generations_in(live).items()}
    assert generated == {n: each["generated"] for n, each in EXPECTED["generations"].items()} | {"4": 6, "7": 1}


def test_a_stopped_optimisation_resumes(live, server):
    stopped = optimisation_of(live, "Optimisation stopped")
    optimising.resume(live, stopped.id)
    settle(live)
    run = optimisation_of(live, "Optimisation stopped")
    assert (run.status, run.proof.new_agreed, run.proof.pairs) == ("done", 12, 12)
    assert run.calls == stopped.calls + len(server.requests)


def test_new_work_gets_ids_of_its_own_and_meets_an_old_task(live, command):
    new = command(live, "run", "Questions", "--bot", "Shop bot@2", "--baseline", "Replay v2", "--json")
    assert (int(new["task"]), new["gates"]["baseline"]["passed"]) == (len(TASKS) + 1, True)
    grouping.start(live, scoring_of(live, TASKS["Replay by key content"]), default_judge(live), "en")
    settle(live)
    assert findings_of(live, "Replay by key content")["status"] == "done"
    assert_same(findings_of(live, "Reviewed"), EXPECTED["findings"]["Reviewed"])


@pytest.mark.parametrize(("name", "paired"), [("model", 6), ("key-content", 5), ("typed-rule", 5), ("simulation", 2)])
def test_a_baseline_file_gates_a_run_in_a_new_store(old, store, server, command, tmp_path, name, paired):
    cases, baseline = tmp_path / "cases.jsonl", FOLDER / f"baseline-{name}.jsonl"
    command(old, "sets", "export", "Questions", "-o", cases)
    both = endpoint_flags(server.url)
    key_content = [*both[:4], "--max-missing", 1]  # one case has no expected answer
    flags = {"model": both, "simulation": [*both, "--simulate"]}.get(name, key_content)
    if name == "typed-rule":
        rules.save_rule(store, None, "Typed", rules.find_rule(old, "Typed").criteria)
        flags = [*flags, "--rule", "Typed"]
    gate = command(store, "run", cases, *flags, "--baseline", baseline, "--json")["gates"]["baseline"]
    assert_same(gate, {"passed": True, "comparable": True, "paired": paired, "better": 0, "worse": 0})


@pytest.mark.parametrize("other", [["--rule", "House rule"], ["--judge", "key-content"]])
def test_a_baseline_file_still_refuses_another_rule_or_judge(live, capsys, other):
    arguments = ["run", "Questions", "--bot", "Shop bot", "--baseline", str(FOLDER / "baseline-model.jsonl"), *other]
    assert execute(arguments, Terminal(), live) == 2
    assert "other criteria or another judge" in capsys.readouterr().err
