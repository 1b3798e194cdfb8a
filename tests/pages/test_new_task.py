"""New task, Run again and Re-score do what they show, whatever a colleague changes meanwhile."""

import pytest

from tests.support import error, make_task, run_task, scoring_of, scripts, until
from tests.tasks.simulating import cast
from turnscore.core.endpoints.profiles import set_default_judge, version_for
from turnscore.core.store import endpoints, rules
from turnscore.core.store.cases import add_cases
from turnscore.core.store.sets import create_set, delete_set
from turnscore.core.store.tasks import get_task, list_tasks, scorings_of
from turnscore.core.tasks import control
from turnscore.core.values.endpoints import Endpoint, Price
from turnscore.core.values.plans import Business
from turnscore.core.values.scores import Criteria
from turnscore.pages.widgets.task_actions import offer_rescore


@pytest.fixture
def server(store, serve):
    """With the sets Old and New, the bots A and B, and a judge model that is not the default."""
    server = serve()
    for name in ("Old", "New"):
        add_cases(store, create_set(store, name), [*scripts(2), *scripts(1, 2, tags=("Refunds",))], "typed")
    for role, name in (("bot", "A"), ("bot", "B"), ("judge", "J")):
        version_for(store, role, Endpoint(url=server.url, model=name), name)
    return server


@pytest.mark.slow
def test_choices_outlast_changes_here_and_elsewhere(store, server, tab):
    other_rule = rules.list_rules(store)[1]
    page = tab("new_task").choose("Bot version", "A v1").choose("Rule", other_rule.label)
    page.choose("Test set", "Old").fill("Type", "recorded").fill("Type", "replay").choose(
        "Cases to run", "Tagged “Refunds”"
    )
    page.fill("Tries of each case", 3)
    assert page.field("Bot calls").value == "6"
    version_for(store, "bot", Endpoint(url=server.url, model="C"), "C")
    set_default_judge(store, endpoints.find_version(store, "judge", "J").endpoint_id)
    page.click("Start later")
    task, scoring = get_task(store, 1), scoring_of(store, 1)
    assert (task.name, task.tag, task.repeats) == ("Old · A v1", "Refunds", 3)
    assert (scoring.rule, scoring.judge.is_model) == (other_rule, False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda store: delete_set(store, 2), "“New” is no longer available"),
        (lambda store: add_cases(store, 2, scripts(1, 3), "typed"), "has just been changed"),
        (lambda store: endpoints.delete_profile(store, 2), "“B v1” is no longer available"),
        (lambda store: rules.delete_rule(store, 1), "“Customer service v1” is no longer available"),
    ],
)
def test_what_has_changed_is_named_and_nothing_starts(store, server, tab, change, words):
    page = tab("new_task")
    change(store)
    assert words in page.click("Start now").errors[0]
    assert list_tasks(store) == []


def test_with_no_default_judge_a_set_keeps_its_last_model(store, server, tab):
    judge = scoring_of(store, make_task(store, [], server.url, set_id=1)).judge
    page = tab("new_task", set=2)
    assert (page.shown("Judge"), page.choose("Test set", "Old").shown("Judge")) == ("Key-content judge", "judge v1")
    endpoints.delete_profile(store, judge.endpoint_id)
    assert tab("new_task", set=1).shown("Judge") == "Key-content judge"


def test_the_form_says_what_becomes_of_cases_with_no_expected_answer(store, server, tab):
    rules.save_rule(store, None, "Quick", Criteria("Right", "Close", "Wrong", checks=("latency: 3000",)))
    page = tab("new_task")
    assert "leave them unscored" in page.text
    assert "3 cases have no expected answer, so the checks alone" in page.choose("Rule", "Quick v1").text


def test_a_number_out_of_range_starts_nothing(store, server, tab):
    page = tab("new_task")
    page.field("Sessions at once").set_value(300)
    assert (page.click("Start now").errors, list_tasks(store)) == (["Enter a number from 1 to 256."], [])


@pytest.mark.parametrize("role", ["bot", "judge"])
def test_run_again_chooses_nothing_in_place_of_what_was_deleted(store, server, tab, role):
    make_task(store, scripts(1), server.url)
    endpoints.delete_profile(store, endpoints.find_version(store, role, role).endpoint_id)
    assert tab("new_task", again=1).errors == [f"“{role} v1” is no longer available. Choose another."]


def test_run_again_keeps_a_description_that_was_never_drawn_up(store, serve, tab):
    make_task(store, [], serve(cast()).url, type="simulation", business=Business("Kettles", 7))
    page = tab("new_task", again=1)
    assert (page.field("The bot's business").value, page.field("Number of sessions").value) == ("Kettles", 7)


@pytest.mark.slow
def test_the_cost_is_estimated_and_a_cap_can_be_raised(store, serve, tab):
    url = serve().url
    for role in ("bot", "judge"):
        endpoints.publish(
            store, endpoints.save_draft(store, role, None, role, Endpoint(url=url, model=role, price=Price(1e5, 0)))
        )
    make_task(store, scripts(4), url, max_cost=3)
    assert "Judge: cost unknown until" in tab("new_task", again=1).text
    run_task(store, 1)
    assert "Judge: costs about 4.00" in tab("new_task", again=1).text
    assert tab("task", id=1).click("Resume").field("Spending cap").value == 6


@pytest.mark.slow
def test_each_task_keeps_its_judge_and_a_failed_rescore_shows(store, serve, tab):
    server = serve()
    for name, judge in (("By model", True), ("By key content", False)):
        run_task(store, make_task(store, scripts(1), server.url, name=name, judge=judge))
    server.handler = lambda request: error(401, "Who?")

    def rescoring():
        offer_rescore(list_tasks(store), rule=rules.list_rules(store)[1])

    page = tab(rescoring)
    assert "By model → judge v1" in page.text
    page.click("Start re-scoring")
    until(lambda: not any(control.work_on(store, task_id) for task_id in (1, 2)))
    assert [scorings_of(store, task_id)[0].judge.name for task_id in (1, 2)] == ["judge", "key-content"]
    assert "failed (Judge: the API key is wrong" in page.go("task", id=1).text
    assert "scored no session" in page.click("Use it anyway").errors[0]
    page.go("task", id=1, scoring=scorings_of(store, 1)[0].id)
    assert "scored no session" in page.click("Make this one current").errors[0]
    assert scoring_of(store, 1) == scorings_of(store, 1)[-1]
