from tests.logs.support import log_with, score, traffic
from tests.support import make_task
from turnscore.core.store.rules import delete_rule, save_rule
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks.choosing import usual_rule
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.scores import Criteria
from turnscore.core.workspace import default_rule


def test_a_set_keeps_its_rule_in_any_language_and_follows_its_edits(store):
    cases = [Case((ScriptTurn("When?", historical_reply="Today."),))]
    ours = save_rule(store, None, "Ours", Criteria("Right", "Close", "Wrong"))
    set_id = get_task(store, make_task(store, cases, rule=ours)).set_id
    make_task(store, cases)
    edited = save_rule(store, ours.rule_id, ours.name, Criteria("Exact", "Close", "Wrong"))
    assert usual_rule(store, set_id, "en").id == usual_rule(store, set_id, "zh-CN").id == edited.id
    score(store, log_with(store, traffic(0, 1, 0)), rule=edited)  # a log's task has no set either
    assert usual_rule(store, None, "zh-CN") == default_rule(store, "zh-CN")
    delete_rule(store, ours.rule_id)
    assert usual_rule(store, set_id, "en") == default_rule(store)
