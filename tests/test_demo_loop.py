import pytest

from core import demo
from core.judging.optimiser.proof import difference_of
from core.running import control, optimising
from core.store.judging.optimisations import get_optimisation
from core.store.reviewing.verifications import verify
from core.values import Marks
from tests.support import scoring_of, sessions_of, until


@pytest.mark.parametrize(("partial", "zh_task", "en_task"), [(0, 1, 5), (2, 2, 4)])
def test_a_strict_or_lenient_analyst_gets_a_proven_gain(store, partial, zh_task, en_task):
    tasks = demo.run(store)
    until(lambda: not any(control.work_on(store, task) for task in tasks))
    for task in (zh_task, en_task):
        for session in sessions_of(store, task):
            verify(store, task, session.number, Marks(partial if session.judge_score == 1 else session.judge_score))
        rule_id = scoring_of(store, task).rule.rule_id
        run = optimising.start(store, rule_id, None)
        until(lambda rule_id=rule_id: not optimising.work_on(store, rule_id))
        assert difference_of(get_optimisation(store, run).proof).verdict == "better"
