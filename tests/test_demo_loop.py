import pytest
from msgspec.structs import replace

from tests.support import scoring_of, scripts, sessions_of, until
from turnscore.core import demo
from turnscore.core.actions import running
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.learning import control as optimising
from turnscore.core.learning.proof import conclusion_of
from turnscore.core.store.cases import add_cases
from turnscore.core.store.endpoints import list_profiles, save_draft
from turnscore.core.store.optimisations import get_optimisation
from turnscore.core.store.rules import list_rules, save_rule
from turnscore.core.store.sets import describe_set, list_sets
from turnscore.core.store.tasks import get_task, list_tasks
from turnscore.core.store.verifications import verify
from turnscore.core.tasks import control
from turnscore.core.values.cases import Marks
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.values.specs import Spec, pinned

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("partial", "zh_task", "en_task"), [(0, 1, 5), (2, 2, 4)])
def test_a_strict_or_lenient_analyst_gets_a_proven_gain(store, partial, zh_task, en_task):
    tasks = demo.run(store)
    until(lambda: not any(control.work_on(store, task) for task in tasks))
    for task in (zh_task, en_task):
        for session in sessions_of(store, task):
            verify(store, task, session.number, Marks(partial if session.judge_score == 1 else session.judge_score))
        rule_id = scoring_of(store, task).rule.rule_id
        run = optimising.start(store, rule_id, KEY_CONTENT_JUDGE)
        until(lambda rule_id=rule_id: not optimising.work_on(store, rule_id))
        assert conclusion_of(get_optimisation(store, run).proof) == "better"


def test_removing_the_demo_keeps_what_people_have_worked_on(store):
    verified, rescored, _, _, _, english = tasks = demo.run(store)
    until(lambda: not any(control.work_on(store, task) for task in tasks))
    verify(store, verified, 1, Marks(0))
    assert control.rescore(store, rescored, list_rules(store)[0], KEY_CONTENT_JUDGE).finished.wait(60)
    last, rule = get_task(store, english), scoring_of(store, english).rule
    assert (last.bot.name, get_task(store, verified).bot.name) == ("Demo shop bot", "演示商店机器人")
    add_cases(store, last.set_id, scripts(1), "typed")
    save_rule(store, rule.rule_id, rule.name, replace(rule.criteria, usable="All of it."))
    own = Spec(name="Mine", set_id=last.set_id, rule=pinned(list_rules(store)[0]), bot=pinned(last.bot))
    running.run(store, [own], start=False)

    kept_tasks = ["Mine", "演示商店问题集 · v2", "演示商店问题集 · v1"]
    assert demo.remove(store) == [*kept_tasks, "Demo shop questions", "演示规则", "Demo rule"]
    assert [task.name for task in list_tasks(store)] == kept_tasks
    assert [each.size for each in list_sets(store)] == [53]
    assert sessions_of(store, verified)[0].verified_score == 0
    assert not demo.is_present(store)


def test_a_demo_set_keeps_its_bot_and_stays_once_linked_to_ones_own(store, monkeypatch):
    monkeypatch.setattr(control, "start", lambda *_, **__: None)
    first = get_task(store, demo.run(store)[0])
    save_draft(store, "bot", first.bot.endpoint_id, "Once called otherwise", first.bot.endpoint)
    assert get_task(store, demo.run(store)[0]).bot.endpoint_id == first.bot.endpoint_id
    assert len(list_profiles(store, "bot")) == len(list_sets(store)) == 2
    own = version_for(store, "bot", Endpoint(url="http://127.0.0.1:9/v1", model="own"), "Own")
    describe_set(store, first.set_id, first.set_name, "", [own.endpoint_id])
    assert demo.remove(store) == [first.set_name]
