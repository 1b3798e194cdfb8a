from tests.forecasts.support import asked, endpoints
from tests.logs.support import day, log_with, score
from tests.support import until
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store.forecasts import list_forecasts
from turnscore.core.store.schedules import list_schedules
from turnscore.core.store.sets import list_sets
from turnscore.core.tasks import control
from turnscore.core.values.endpoints import Endpoint


def test_from_the_form_to_a_release_that_came_true(store, serve, tab):
    url, log = serve(endpoints).url, log_with(store, asked(0, {"version": "1"}, mended=12, spoilt=1, fine=7))
    for model in ("old", "new"):
        version_for(store, "bot", Endpoint(url=url, model=model), model, given_name="Shop")
    score(store, log, url=url)
    page = tab("new_forecast")
    assert (page.shown("Version to try"), page.shown("Hold it against")) == ("Shop v2", "A replay of Shop v1")
    assert "Questions to the bot: 40." in page.text
    page.click("Start")
    (forecast,) = list_forecasts(store)
    until(lambda: not control.work_on(store, forecast.task_id))
    page.go("forecast", id=forecast.task_id)
    assert "Shop v2 is better than Shop v1" in page.text
    assert "is 0.0 points from the live rate of 40.0%" in page.text
    page.click("Keep 1 broken conversation as tests")
    assert [each.size for each in list_sets(store)] == [1]

    assert "one side of a forecast" in page.go("task", id=forecast.baseline_task_id).text
    assert "B is better than A" in page.go("compare", tasks=",".join(map(str, forecast.task_ids))).text
    assert page.go("task", id=forecast.task_id, tab="findings").errors == []

    page.go("schedules", task=forecast.task_id).click("Save")
    plan = list_schedules(store)[0].plan
    assert (plan.is_forecast, plan.against.number, plan.sample) == (True, 1, 20)
    confirm = "It is a test system, so it may act"
    page.go("schedules", task=forecast.task_id).fill(confirm, True).choose("Hold it against", "What the live bot said")
    assert not page.field(confirm).value  # it was confirmed of other bots

    assert "v2 has not been released." in page.go("forecasts").text
    score(store, log_with(store, asked(1, {"version": "2"}, fine=19, stuck=1)), url=url)
    assert f"2 was released on {day(1)}." in page.go("forecasts").text
    assert "预测应验" in page.speak("zh-CN").text
    assert '"name":"What followed"' in page.speak("en").go("logs").app.get("plotly_chart")[0].proto.spec
