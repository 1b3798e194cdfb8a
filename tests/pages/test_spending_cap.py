"""The page shows what was spent of the cap, and can lift it."""

from tests.support import make_task, run_task, scoring_of, scripts, until
from tests.tasks.test_money import A_CALL_COSTS_1
from turnscore.core.store.endpoints import list_profiles
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks import control
from turnscore.core.values.endpoints import Price
from turnscore.pages.widgets import task_actions


def test_the_cap_shows_what_was_spent_and_can_be_lifted(store, serve, tab):
    run_task(store, make_task(store, scripts(4), serve().url, limits=A_CALL_COSTS_1, max_cost=4, concurrency=1))
    assert "Spent 4.00 of the spending cap of 4.00." in tab("task", id=1).text
    stopped = scoring_of(store, 1)
    tab(lambda: task_actions._go_on(control.start, stopped)).click("Resume with no cap")
    until(lambda: not control.work_on(store, 1))
    assert (get_task(store, 1).status, get_task(store, 1).max_cost) == ("done", None)


def test_cached_input_can_be_priced_in_the_form(store, tab):
    page = tab("bots").fill("Name", "Shop").fill("Address (base URL)", "http://127.0.0.1:9/v1").fill("Model name", "m")
    assert "both prices" in page.fill("Price of a million cached tokens in", 0.5).click("Save draft").errors[0]
    page.fill("Price of a million tokens in", 2.0).fill("Price of a million tokens out", 8.0).click("Save draft")
    assert list_profiles(store, "bot")[0].draft.price == Price(2, 8, 0.5)
