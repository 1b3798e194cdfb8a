import random

import pytest

from turnscore.core.analysis.statistics.paired import paired_difference, pairs_needed
from turnscore.core.learning.proof import Pair, conclusion_of, lean_of, more_verifications, prove
from turnscore.core.learning.proposing import Lesson, tune
from turnscore.core.learning.split import folds_of
from turnscore.core.values.cases import Marks
from turnscore.core.values.optimisations import Example
from turnscore.core.values.scores import Criteria, Grade, Verdict
from turnscore.core.values.sessions import Transcript

RULE = Criteria("Right", "Close", "Wrong")


def example(number, case_key, score=0):
    return Example(1, number, case_key, Transcript(), Marks(score))


@pytest.mark.parametrize("cases", [4, 5, 6, 23, 80])
def test_every_case_is_in_one_fold_and_the_calls_stay_within_three_each(cases):
    folds = folds_of([example(n, f"case {n % cases}") for n in range(2 * cases)])
    assert sorted(each.case_key for fold in folds for each in fold) == sorted(f"case {n}" for n in range(cases))
    assert min(map(len, folds)) >= 1 and 2 * cases + len(folds) + 1 <= 3 * cases


def by_thresholds(share, thresholds):
    return Grade((share >= thresholds.usable) + (share >= thresholds.basic))


def tuning(lessons):
    thresholds = tune(RULE, lessons).criteria.thresholds
    return lambda share: by_thresholds(share, thresholds)


def commonest(lessons):
    scores = [each.people for each in lessons]
    return lambda share: Grade(max(range(3), key=scores.count))


def nearest(lessons):
    return lambda share: Grade(min(lessons, key=lambda each: abs(each.verdict.coverage - share)).people)


def gain_is_claimed(learn, label, luck, count=50):
    """Cross-validates a learner on sessions that differ in one number, as the runner does."""
    lessons = {}
    for n in range(count):
        share = luck.random()
        lessons[str(n)] = Lesson(example(n, str(n), label(share)), Verdict(coverage=share))
    pairs = []
    for fold in folds_of([each.example for each in lessons.values()]):
        rule = learn([each for key, each in lessons.items() if key not in {held.case_key for held in fold}])
        shares = [(each, lessons[each.case_key].verdict.coverage) for each in fold]
        pairs += [Pair(each, by_thresholds(share, RULE.thresholds), rule(share)) for each, share in shares]
    return conclusion_of(prove(pairs, count)) == "better"


@pytest.mark.parametrize(("learn", "weights"), [(commonest, (1, 1, 6)), (nearest, (1, 1, 1)), (nearest, (1, 1, 6))])
def test_random_labels_seldom_claim_a_gain_even_where_one_score_is_common(learn, weights):
    luck = random.Random(0)
    assert sum(gain_is_claimed(learn, lambda _: luck.choices(range(3), weights)[0], luck) for _ in range(40)) <= 2


def test_a_real_gain_is_claimed():
    assert gain_is_claimed(tuning, lambda share: (share > 0.2) + (share > 0.4), random.Random(0))


def test_the_lean_is_named_only_beyond_chance():
    matrices = ((9, 0, 0), (3, 0, 0), (4, 0, 9)), ((9, 3, 4), (0, 0, 0), (0, 0, 9)), ((9, 2, 0), (3, 0, 0), (0, 0, 9))
    assert [lean_of(matrix)[0] for matrix in matrices] == ["lenient", "strict", "even"]


@pytest.mark.parametrize(("pairs", "fixed", "broken"), [(10, 3, 0), (40, 8, 4), (10, 0, 0), (20, 3, 3), (12, 1, 2)])
def test_the_suggested_verifications_would_settle_it(pairs, fixed, broken):
    difference = paired_difference(pairs, fixed, broken)
    more = more_verifications(difference, spare=0)
    times = -(-(pairs + more) // pairs) + 1
    assert more_verifications(paired_difference(pairs * times, fixed * times, broken * times), spare=0) is None
    assert more_verifications(difference, spare=more) == 0


@pytest.mark.parametrize("gain", [0.05, 0.1, 0.3])
def test_the_pairs_needed_would_usually_show_a_gain(gain):
    pairs, chance = pairs_needed(gain, gain), random.Random(0)
    fixed = [sum(chance.random() < gain for _ in range(pairs)) for _ in range(200)]
    shown = {count: paired_difference(pairs, count, 0).verdict == "better" for count in set(fixed)}
    assert 0.8 <= sum(shown[count] for count in fixed) / len(fixed) < 1
