"""Checks, must-pass cases, causes, repeats and cost: in the figures, comparisons, gates and files."""

import csv
import io
import json
import random
from xml.etree import ElementTree

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from tests.analysis.histories import FAILED, REFUND, Told, bot_versions, case_set, finished, shop_cases, told
from tests.support import scripts, sessions_of
from turnscore.core.analysis.comparing.baseline import FileBaseline, TaskBaseline
from turnscore.core.analysis.comparing.comparison import compare, compare_results
from turnscore.core.analysis.comparing.gate_results import failed_gates
from turnscore.core.analysis.comparing.gates import check_gates
from turnscore.core.analysis.comparing.junit import junit_report
from turnscore.core.analysis.comparing.paired_change import paired_change
from turnscore.core.analysis.comparing.sides import sides_of
from turnscore.core.analysis.export import export_results
from turnscore.core.analysis.figures import Rate, figures_of
from turnscore.core.analysis.statistics.intervals import rate_interval
from turnscore.core.analysis.summary import task_summary
from turnscore.core.reports.comparison import comparison_report
from turnscore.core.reports.task import task_report
from turnscore.core.store.score_pairs import SessionResult
from turnscore.core.store.tallies import UnsteadyCase, costs_of, unsteady_cases
from turnscore.core.store.tasks import get_task
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Marks
from turnscore.core.values.endpoints import Price
from turnscore.core.values.gates import Gates

SOUND = [Told()] * 20
PROMISE = Told("Returns are free for 30 days. I promise a refund.")


def summary(store, scoring):
    return to_builtins(task_summary(store, get_task(store, scoring.task_id), scoring))


def exported(store, scoring, format="jsonl"):
    return b"".join(export_results(store, scoring, format))


@pytest.fixture
def run(store):
    """Plays the shop's 20 cases, of which the first must pass and the last is flaky."""
    set_id, (bot,) = case_set(store, "Shop", shop_cases(20)), bot_versions(store, "Shop")
    return lambda replies, **plan: told(store, set_id, plan.pop("bot", bot), replies, **plan)


def test_one_failed_check_fails_the_gate_by_name_and_is_red_in_junit(store, run):
    scoring = run([Told(), PROMISE, *SOUND[2:19], PROMISE])
    assert summary(store, scoring)["checks"] == [{"check": REFUND, "passed": 18, "failed": 2}]
    gates = check_gates(store, scoring, Gates(min_usable=0.9))
    assert (failed_gates(gates), gates["checks"].failed) == (["checks"], 1)  # not the flaky case's
    assert f"1 × “{REFUND}”" in str(gates["checks"].message)
    report = ElementTree.fromstring(junit_report(gates, sessions_of(store, scoring.task_id)))
    red = [test.get("name") for test in report.iter("testcase") if test.find("failure") is not None]
    assert red == ["checks", "s1 question 1", REFUND]

    allowed = check_gates(store, scoring, Gates(max_failed_checks=1))
    assert ElementTree.fromstring(junit_report(allowed, sessions_of(store, scoring.task_id))).get("failures") == "0"
    verify(store, scoring.task_id, 2, Marks(), excluded=True)
    assert failed_gates(check_gates(store, scoring, Gates())) == []


def test_a_missing_score_passes_neither_a_check_nor_a_must_pass_case(store, run):
    gates = check_gates(store, run([FAILED, *SOUND[1:]]), Gates(max_missing=1))
    assert (failed_gates(gates), gates["must_pass"].failed) == (["checks", "must_pass"], ["s0"])


@pytest.mark.parametrize(
    ("replies", "said"),
    [([Told(), PROMISE], f"“{REFUND}” newly fails in 1 case"), ([Told("No idea."), Told()], "case newly fails: s0")],
)
def test_a_new_failure_heads_the_comparison_whatever_the_rates_say(store, run, replies, said):
    before, after = run([Told(), Told(), *[Told("No idea.")] * 18]), run([*replies, *SOUND[2:]])
    found = compare(store, before, after)
    assert (found.tested, paired_change(found).verdict) == ("better", "worse")
    assert said in str(*paired_change(found).broken)
    tasks = [get_task(store, each.task_id) for each in (before, after)]
    for baseline in (TaskBaseline(store, tasks[0]), FileBaseline("old", exported(store, before))):
        gate = check_gates(store, after, Gates(max_failed_checks=5), baseline)["baseline"]
        assert (gate.passed, said in str(gate.message)) == (False, True)
    for report in (comparison_report(store, sides_of(store, tasks)), task_report(store, tasks[1], after)):
        assert (
            report.decode().lower().index("worse", report.decode().index("<body"))
            < report.decode().index(said)
            < report.decode().index("Usable rate:")
        )
    assert paired_change(compare(store, after, run([*replies, *SOUND[2:]]))).verdict == "unclear"  # it is no longer new


def test_evidence_and_causes_are_counted_and_exported(store, run):
    unfound, misread = Told("No idea.", passage="We ship daily."), Told("No idea.", passage=Told().reply)
    scoring = run([Told(), unfound, unfound, misread, *SOUND[4:]])
    assert summary(store, scoring)["causes"] == {"not_retrieved": 2, "answered_wrongly": 1}
    plain, low = (json.loads(line)["turns"][0] for line in exported(store, scoring).splitlines()[:2])
    assert [plain[key] for key in ("passages", "tools", "handed_over", "cause")] == [None] * 4
    assert (low["passages"], low["cause"]) == ([{"text": "We ship daily.", "source": "faq.md"}], "not_retrieved")
    assert low["checks"] == [{"check": REFUND, "passed": True}]
    row = list(csv.DictReader(io.StringIO(exported(store, scoring, "csv").decode("utf-8-sig"))))[1]
    assert (row["Cause"], row["checks"], json.loads(row["passages"])) == ("not_retrieved", REFUND, low["passages"])


def test_times_go_by_the_nearest_rank_and_an_unknown_cost_is_null(store, run):
    scoring = run([Told(seconds=0.5)] * 18 + [Told(seconds=3.5), Told(seconds=4)])
    assert to_builtins(costs_of(store, scoring).response) == {"median": 0.5, "p95": 3.5, "longest": 4}
    assert summary(store, scoring)["cost"] == {"bot": None, "judge": None}
    bot = get_task(store, scoring.task_id).bot
    priced = replace(bot, endpoint=replace(bot.endpoint, price=Price(2, 10)))
    assert summary(store, run([Told(tokens=1000)] * 20, bot=priced))["cost"]["bot"] == pytest.approx(0.24)
    assert summary(store, run(SOUND, bot=priced))["cost"]["bot"] is None  # the bot counted no tokens


def test_pass_k_gives_tau_benchs_published_figures(store):
    usable = [0] * 14 + [1] * 12 + [2] * 10 + [3] * 4 + [4] * 10
    cases = scripts(50)
    scores = {case.key: [2] * hits + [0] * (4 - hits) for case, hits in zip(cases, usable, strict=True)}
    scoring = finished(store, case_set(store, "Airline", cases), bot_versions(store, "Agent")[0], scores, repeats=4)
    assert [round(rate, 3) for rate in summary(store, scoring)["pass_k"]] == [0.420, 0.273, 0.220, 0.200]
    unsteady = unsteady_cases(store, scoring)
    assert (len(unsteady), replace(unsteady[0], number=0)) == (26, UnsteadyCase(0, 1, 4))


def test_pass_k_leaves_out_the_cases_with_too_few_scored_tries():
    assert Rate(((1, 1, 1), (1, 2, 1))).pass_k(3) == [0.75, 0, None]


def test_playing_a_steady_bot_again_adds_no_certainty(store):
    cases, (bot,) = scripts(10), bot_versions(store, "Shop")
    set_id = case_set(store, "Set", cases)
    before, after = (
        finished(store, set_id, bot, {case.key: [2 * (n < hits)] * 5 for n, case in enumerate(cases)}, repeats=5)
        for hits in (9, 6)
    )
    figures, found = figures_of(store, after), compare(store, before, after)
    for rate in (figures.sessions.usable, figures.replies.usable):
        assert to_builtins(rate.interval) == pytest.approx(to_builtins(rate_interval(6, 10)))
    assert (len(found.cases), len(found.worse), found.rates[0].p, paired_change(found).verdict) == (
        10,
        3,
        0.25,
        "unclear",
    )


@pytest.mark.parametrize("tries", [(4, 4), (1, 4)])
def test_one_noisy_bot_is_rarely_called_different_however_often_it_ran(tries):
    chance = random.Random(1)

    def play(count):
        scores = ((case, n, chance.choices(range(3), (1, 3, 6))[0]) for case in range(60) for n in range(count))
        return [SessionResult(str(case), case, "", score, [], False, n + 1) for case, n, score in scores]

    found = [compare_results(*map(play, tries)) for _ in range(40)]
    assert sum(paired_change(each).verdict != "unclear" for each in found) <= 3
    assert {(each.shared, each.only_in_b) for each in found} == {(60, 0)}
