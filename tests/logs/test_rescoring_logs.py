"""What a re-score does to the live history, and that it says so first."""

import pytest

from tests.logs.support import judge, log_with, score, traffic
from tests.support import error, make_task, run_task, scoring_of, scripts
from tests.tasks.test_rescoring import outdate
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.logs.trend import trend
from turnscore.core.tasks import control
from turnscore.core.values.i18n import UserError

WARNING = "rewrites the live history of “Shop”"


def test_a_scoring_for_a_comparison_leaves_the_live_trend(store):
    log = log_with(store, traffic(0, 3, 1))
    first = scoring_of(store, score(store, log))
    before, strict = trend(store, log, "week"), first.rule.with_checks(["contains: nothing says this"])
    control.rescore(store, first.task_id, strict, first.judge, for_comparison=True).finished.wait()
    assert trend(store, log, "week") == before
    control.rescore(store, first.task_id, strict, first.judge).finished.wait()
    assert trend(store, log, "week")[0].usable.value == 0


def test_the_command_and_the_api_say_so_first(store, serve, send, capsys):
    live = score(store, log_with(store, traffic(0, 3, 1)))
    run_task(store, other := make_task(store, scripts(1), serve().url))
    assert WARNING in send("GET", f"/api/tasks/{live}")["rescore_warning"]
    assert send("GET", f"/api/tasks/{other}")["rescore_warning"] is None
    assert execute(["rescore", str(live)], Terminal(), store) == 0
    assert WARNING in capsys.readouterr().err.splitlines()[0]
    assert WARNING in send("POST", f"/api/tasks/{live}/rescore", 202)["rescore_warning"]
    control.stop(store, live, wait=True)


def test_a_retry_after_an_upgrade_does_not_rewrite_it_unannounced(store, serve):
    server = serve(lambda request: error(400, "No") if "Sorry" in request.last else judge(request))
    outdate(store, task_id := score(store, log_with(store, traffic(0, 3, 1)), url=server.url))
    with pytest.raises(UserError, match="rewrite the live history"):
        control.resume(store, task_id)
