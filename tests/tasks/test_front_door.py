"""A spec gives the same task whoever hands it in, and follows or keeps versions as it says."""

import pytest
from msgspec import json
from msgspec.structs import replace

from tests.support import scoring_of, until
from turnscore.core.actions import running
from turnscore.core.actions.specs import plan_of, spec_of
from turnscore.core.analysis.readings import needs_attention
from turnscore.core.analysis.trends import all_points
from turnscore.core.background.lifecycle import all_running
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store import endpoints, rules
from turnscore.core.store.cases import add_cases
from turnscore.core.store.sets import create_set
from turnscore.core.store.tasks import get_task, list_tasks
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError
from turnscore.core.values.specs import Spec, latest, pinned


@pytest.fixture
def spec(store, serve):
    """Of a bot whose first version knows the answer, and whose second does not."""
    url = serve(lambda request: "It takes 7 days." if request.model == "good" else "No idea.").url
    for model in ("good", "bad"):
        bot = version_for(store, "bot", Endpoint(url=url, model=model), "Shop", given_name="Shop")
    set_id = create_set(store, "Questions")
    add_cases(store, set_id, [Case((ScriptTurn(f"How long for {n}?", "7 days"),)) for n in range(12)], "typed")
    return Spec(set_id=set_id, bot=latest(bot))


def test_versions_that_start_together_are_ordered_by_age(store, spec):
    v2, v1 = endpoints.versions_of(store, spec.bot.id)
    newer, older = running.run(store, [replace(spec, bot=pinned(v2)), replace(spec, bot=pinned(v1))])
    until(lambda: not all_running(store))
    points = all_points(store)
    assert [(point.task.id, point.task.bot) for point in points] == [(older, v1), (newer, v2)]
    assert needs_attention(store, points, points[-1])


def test_a_stored_spec_outlasts_renames_and_a_deleted_rule(store, spec):
    (task_id,) = running.run(store, [replace(spec, checks=("Contains:7",))], start=False)
    again = json.decode(json.encode(spec_of(store, get_task(store, task_id))), type=Spec)
    rule = scoring_of(store, task_id).rule
    endpoints.save_draft(store, "bot", spec.bot.id, "Renamed", Endpoint(url="http://127.0.0.1/v1"))
    endpoints.publish(store, spec.bot.id)
    rules.delete_rule(store, rule.rule_id)
    plan = plan_of(store, again)
    assert (plan.name, plan.rule, rule.added_checks) == ("Questions · Renamed v3", rule, ("contains: 7",))


def test_one_refusal_starts_nothing(store, spec):
    with pytest.raises(UserError, match="Bot: “Shop” has been deleted"):
        running.run(store, [spec, replace(spec, bot=replace(spec.bot, id=99))])
    assert list_tasks(store) == []
