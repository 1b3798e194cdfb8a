"""A scoring for a comparison replaces nothing, and the live history changes only after a warning."""

import pytest

from tests.logs.support import log_with, score, traffic
from tests.support import make_task, run_task, scoring_of, scripts, serve_verdict, until
from turnscore.core.store.tasks import get_task, scorings_of
from turnscore.core.tasks import control
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.pages.widgets.task_actions import offer_rescore

WARNING = "rewrites the live history of “Shop”"


@pytest.mark.slow
def test_a_scoring_made_from_compare_is_compared_and_replaces_nothing(store, serve, tab):
    server = serve(lambda request: "A reply" if request.model == "bot" else serve_verdict(request, 2))
    for judge in (True, False):
        run_task(store, make_task(store, scripts(2), server.url, judge=judge))
    model, before = scoring_of(store, 1), scoring_of(store, 2)
    assert "for this comparison" in tab("compare", tasks="1,2").click("Re-score B like A").text

    page = tab(lambda: offer_rescore([get_task(store, 2)], model.rule, model.judge, for_comparison=True))
    page.click("Start re-scoring")
    until(lambda: not control.work_on(store, 2))
    made = scorings_of(store, 2)[0]
    assert (made.status, made.method, scoring_of(store, 2)) == ("done", model.method, before)
    assert "Re-score B like A" not in tab("compare", tasks="1,2").text

    tab("task", id=2, scoring=made.id).click("Make this one current")
    assert scoring_of(store, 2).id == made.id


def test_comparing_rules_replaces_nothing_either(store, serve, tab):
    url = serve().url
    for judge in (True, False):
        run_task(store, make_task(store, scripts(1), url, judge=judge))
    page = tab("compare_judges", rule=scoring_of(store, 1).rule.rule_id)
    assert "for this comparison" in page.click("Re-score").text


def test_pages_warn_before_the_live_history_is_rewritten(store, tab):
    task_id = score(store, log_with(store, traffic(0, 2, 1)))
    first = scoring_of(store, task_id)
    assert WARNING not in tab("task", id=task_id).text
    assert WARNING in tab("task", id=task_id).click("Re-score").text
    assert WARNING not in tab(lambda: offer_rescore([get_task(store, task_id)], for_comparison=True)).text
    control.rescore(store, task_id, first.rule, KEY_CONTENT_JUDGE).finished.wait()
    assert WARNING in tab("task", id=task_id, scoring=first.id).text
