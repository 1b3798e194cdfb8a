import pytest
from msgspec.structs import replace

from tests.analysis.histories import FAILED, UNSCORED, bot_versions, case_set, finished, rescored
from tests.support import scripts
from turnscore.core.analysis.comparing.rule_comparison import (
    Method,
    compare_rules,
    methods_on_offer,
    pairing_of,
    rivals_of,
    sessions_in_cell,
)
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.reports.rules import rules_report
from turnscore.core.store.history import complete_scorings
from turnscore.core.store.rules import save_rule
from turnscore.core.store.tables.rules import learned_cases, lineage
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Marks
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.values.scores import Criteria


def method(rule, judge=KEY_CONTENT_JUDGE):
    return Method(rule, judge, fingerprint_of(judge))


@pytest.fixture
def versions(store):
    first = save_rule(store, None, "Rule", Criteria("Right", "Close", "Wrong"))
    later = [save_rule(store, first.rule_id, "Rule", Criteria(text, "Close", "Wrong")) for text in ("Exact", "Kind")]
    return [first, *later]


@pytest.fixture
def scored(store, versions):
    """Makes a task that the first version scores and the second re-scores, and returns its ID."""
    bot = bot_versions(store, "Shop")[0]

    def make(old, new=None, people=(), cases=None, **options):
        set_id = case_set(store, f"Set {len(complete_scorings(store))}", cases or scripts(len(old)))
        scoring = finished(store, set_id, bot, old, rule=versions[0], **options)
        if new:
            rescored(store, scoring, versions[1], new)
        for number, score in enumerate(people, 1):
            verify(store, scoring.task_id, number, Marks(score))
        return scoring.task_id

    return make


def pairing(store, first, second):
    return pairing_of(complete_scorings(store), method(first), method(second))


def compared(store, first, second):
    return compare_rules(store, pairing(store, first, second))


def report(store, first, second):
    both = pairing(store, first, second)
    return rules_report(compare_rules(store, both), both, ("Old <b>", "New"), "en").decode()


def test_figures_are_the_judges_own_on_the_sessions_that_both_scored(store, versions, scored):
    cases = scripts(7)
    cases[3] = replace(cases[3], flaky=True)
    task_id = scored([2, 2, 0, 0, 2, FAILED, 1], [2, 0, 0, 1, UNSCORED, FAILED, 2], people=[0], cases=cases)
    verify(store, task_id, 7, Marks(), excluded=True)
    scored([1, 1, 1])
    found = compared(store, *versions[:2])
    assert found.changes == ((1, 1, 0), (0, 0, 0), (1, 0, 1))
    assert (found.first.quality.usable.value, found.second.quality.usable.value) == (2 / 3, 1 / 3)
    assert (found.first.quality.mean, found.second.quality.mean, found.unpaired) == (1, 0.75, 2)


@pytest.mark.parametrize(("mended", "verdict"), [(5, "unclear"), (6, "better")])
def test_a_version_is_trusted_only_beyond_noise(store, versions, scored, mended, verdict):
    scored([0] * (mended + 4), [2] * mended + [0] * 4, people=[2] * mended + [0] * 4)
    found = compared(store, *versions[:2])
    assert (found.closer.verdict, found.first.agreement.share, found.second.agreement.share) == (
        verdict,
        4 / (mended + 4),
        1,
    )
    assert compared(store, versions[1], versions[0]).closer.verdict == verdict.replace("better", "worse")
    said = "Trust New" if verdict == "better" else "No session on which they differ is left"
    assert said in report(store, *versions[:2])


def test_a_judge_that_does_no_better_than_guessing_is_never_trusted(store, versions, scored):
    scored([1] * 12, [2] * 9 + [0, 2, 2], people=[2] * 10 + [0, 0])
    found = compared(store, *versions[:2])
    assert (found.closer.verdict, found.second.agreement.kappa < 0, found.trusted) == ("better", True, None)
    assert "Trust New" not in report(store, *versions[:2])
    assert "Neither has earned trust" in report(store, *versions[:2])


def test_a_restored_version_is_compared_by_its_originals_scores(store, versions, scored):
    scored([2], [0])
    restored = save_rule(store, versions[0].rule_id, "Rule", versions[0].criteria)
    scorings = complete_scorings(store)
    newest, *others = methods = methods_on_offer(scorings, [*versions, restored])
    assert (newest.rule, newest.same_as, [each.rule.number for each in others]) == (restored, (1,), [3, 2])
    assert compare_rules(store, pairing_of(scorings, rivals_of(newest, methods, scorings)[0], newest)).changed == 1


def test_there_is_no_verdict_without_verifications(store, versions, scored):
    scored([0, 2], [0, 2])
    assert "the same score to every session" in report(store, *versions[:2])
    task_id = scored([0, 2, 1, 1], [2, 2, 0, UNSCORED])
    found = compared(store, *versions[:2])
    assert (found.closer, found.disputed) == (None, {task_id: 2})
    for said in ("They differ on 2 sessions", "score from both: 1", "Old &lt;b&gt;", "needs 80% of the key content"):
        assert said in report(store, *versions[:2])


def test_cases_that_one_version_learned_from_leave_the_agreement_of_both(store, versions, scored):
    scored([0] * 8, [2] * 8, people=[2] * 8)
    store.execute(lineage.insert().values(rule_version_id=versions[1].id, optimisation_id=1))
    store.insert_many(learned_cases, ({"optimisation_id": 1, "case_key": case.key} for case in scripts(6)))
    for order in (versions[:2], versions[1::-1]):
        found = compared(store, *order)
        assert (found.learned, found.first.agreement.count, found.second.agreement.count) == (6, 2, 2)
        assert (found.closer.verdict, found.first.quality.scored) == ("unclear", 8)


@pytest.mark.slow
def test_repeating_a_task_adds_no_certainty(store, versions, scored):
    scored([0, 0, 2, 2], [2, 2, 2, 2], people=[2, 2, 2, 2])
    once = compared(store, *versions[:2])
    for _ in range(3):
        scored([0, 0, 2, 2], [2, 2, 2, 2], people=[2, 2, 2, 2])
    repeated = compared(store, *versions[:2])
    assert repeated.closer == once.closer
    assert repeated.first.quality.scored == 16
    assert repeated.first.quality.usable.interval.low < 0.1  # sixteen independent sessions would give 0.25


def test_the_sessions_behind_a_cell(store, versions, scored):
    older, newer = scored([2, 0, 2], [0, 2, 0]), scored([2, 2], [2, 0])
    pages = [sessions_in_cell(store, pairing(store, *versions[:2]), 2, 0, slice(n, n + 2)) for n in (0, 2)]
    assert [[(a.task_id, b.number, a.judge_score, b.judge_score) for a, b in page] for page in pages] == [
        [(newer, 2, 2, 0), (older, 1, 2, 0)],
        [(older, 3, 2, 0)],
    ]


def test_another_judge_is_another_method_and_shared_tasks_come_first(store, versions, scored):
    judge = version_for(store, "judge", Endpoint(url="http://127.0.0.1/v1", model="judge"), "judge")
    scored([2], judge=judge)
    scored([2], [0])
    scorings = complete_scorings(store)
    methods = methods_on_offer(scorings, versions)
    first, second, unused = (method(version) for version in versions)
    assert methods == [unused, second, first, method(versions[0], judge)]
    assert rivals_of(second, methods, scorings)[0] == first
    assert rivals_of(unused, methods, scorings)[0] == second
    assert pairing_of(scorings, method(versions[0], judge), second).first == ()
