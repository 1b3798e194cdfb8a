import itertools
import threading
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from tests.forecasts.support import asked, endpoints
from tests.logs.support import GOOD, day, log_with
from tests.support import error, serve_verdict, until
from turnscore.core.actions import forecasting
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.forecasts.result import result_of
from turnscore.core.logs.scoring import conversations_of, delete_conversations
from turnscore.core.store.cases import get_cases
from turnscore.core.store.forecasts import draw_sample, list_forecasts
from turnscore.core.store.tasks import list_tasks
from turnscore.core.tasks import control
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.logs import Selection
from turnscore.core.values.specs import Spec, pinned

BUSY_AND_QUIET = [*asked(0, mended=30, fine=50), *asked(1, spoilt=2, stuck=18)]


def save_old(store, server):
    return version_for(store, "bot", Endpoint(url=server.url, model="old"), "old", given_name="Shop")


def test_it_tells_the_change_on_the_traffic_and_leaves_the_log_alone(store, command, server):
    log_with(store, BUSY_AND_QUIET)
    command.score()
    trend, before = command("logs", "trend", "--bot", "Shop", "--json"), len(server.calls("judge"))
    found = command.forecast("-o", "pr.md")
    assert "Verdicts that serve again: 100" in command.shown.err
    rate = found["usable_rate"]
    assert (found["verdict"], rate["a"], rate["b"], found["usable_a_day"]) == ("better", 0.52, 0.8, 14)
    assert (len(found["fixed"]), sorted(found["broken"])) == (30, ["spoilt-1-0", "spoilt-1-1"])
    assert [(each["topic"], each["difference"]) for each in found["topics"]][::3] == [("mended", 1), ("spoilt", -1)]
    assert "“mended” gains most." in found["summary"]
    assert len(server.calls("judge")) - before == 32  # the conversations that changed
    assert "about 14 more" in Path("pr.md").read_text("utf-8")
    assert command("logs", "trend", "--bot", "Shop", "--json") == trend
    assert command("compare", found["a"]["task"], found["task"], "--json")["usable_rate"] == rate
    assert command.score()["task"] == "1"  # the log's own last task, and no side of the forecast


def test_each_day_gives_the_start_of_its_order_in_proportion(store, command, server):
    log = log_with(store, BUSY_AND_QUIET)
    command.score("--sample", 10)
    small, large = (draw_sample(store, log, Selection(), size) for size in (20, 50))
    assert large[:20] == small
    assert Counter(each.time.date() for _, each in conversations_of(store, large)) == {day(0): 40, day(1): 10}
    before, found = len(server.calls("judge")), command.forecast("--sample", 20)
    assert len(server.calls("judge")) - before == (16 - 10) + found["better"] + found["worse"]


def test_a_quiet_day_has_its_chance_too(store):
    log = log_with(store, [*asked(0, fine=16), *(each for n in range(1, 5) for each in asked(n, stuck=1))])
    samples = (draw_sample(store, replace(log, seed=str(seed)), Selection(), 5) for seed in range(40))
    drawn = Counter(key for sample in samples for key in sample)
    quiet = sum(drawn[key] for key, each in conversations_of(store, list(drawn)) if each.time.date() != day(0))
    assert 25 <= quiet <= 55  # a fifth of the 200


@pytest.mark.parametrize("against", [(), ("--against", "Shop")])
def test_an_unchanged_bot_shares_every_verdict_of_a_noisy_judge(store, command, server, against):
    log_with(store, asked(0, fine=20, stuck=20))
    save_old(store, server)
    scores = itertools.cycle((0, 1, 2))
    server.handler = lambda asked: serve_verdict(asked, next(scores)) if asked.model == "judge" else endpoints(asked)
    found = command.forecast(*against)
    assert (found["verdict"], found["better"], found["worse"], len(server.calls("judge"))) == ("unclear", 0, 0, 40)
    assert len(server.calls("old")) == 40 * bool(against)


def test_against_a_replay_it_says_how_far_that_is_from_live(store, command, server):
    log_with(store, asked(0, fine=10, mended=10))
    save_old(store, server)
    command.score()
    server.handler = lambda request: GOOD if request.model == "old" else endpoints(request)
    said = command("forecast", "--log", "Shop", *command.new, "--against", "Shop")
    assert "100.0% to 100.0%" in said
    assert "The replay of Shop v1 is +50.0 points from the live rate of 50.0%" in said


def test_worse_exits_1_and_junit_shows_what_broke(store, command):
    log_with(store, asked(0, spoilt=8, stuck=5, fine=5))
    found = command.forecast("--junit", "out.xml", "-o", "out.html", exits=1)
    assert (found["verdict"], found["failed_gates"]) == ("worse", ["forecast"])
    red = [each.get("name").split()[0] for each in ElementTree.parse("out.xml").iterfind(".//testcase[failure]")]
    assert sorted(red) == ["forecast", *sorted(found["broken"])]
    assert "is worse than the live bot" in Path("out.html").read_text("utf-8")
    set_id, _ = forecasting.keep_broken(store, result_of(store, found["task"]), "Broken")
    assert [(t.question, t.expected) for each in get_cases(store, set_id) for t in each.content.turns] == [
        ("spoilt", GOOD)
    ]


def test_a_candidate_that_fails_gets_no_verdict_and_resumes(store, command, server):
    log_with(store, asked(0, fine=12, mended=8))
    server.handler = lambda asked: error(500, "down") if asked.last == "fine" else endpoints(asked)
    found = command.forecast(exits=1)
    assert (found["verdict"], found["failed_gates"]) == ("unclear", ["max_missing", "forecast"])
    server.handler = endpoints
    assert command("resume", found["a"]["task"], "--json")["verdict"] == "better"
    assert len(server.calls("judge")) == 28


def test_it_is_extended_once_at_a_stricter_level_and_pays_only_for_the_rest(store, command, server):
    log_with(store, asked(0, mended=7, fine=23))
    task = command.forecast("--sample", 10)["task"]
    found = command("forecast", "--extend", task, "--json")
    assert (found["paired"], len(server.calls("new")), len(server.calls("judge"))) == (30, 30, 37)
    assert (found["verdict"], found["extended"]) == ("unclear", True)
    assert 0.01 < found["usable_rate"]["p"] < 0.04
    assert "only just" in found["warnings"][0]
    assert "only once" in command("forecast", "--extend", task, "--json", exits=2)["error"]


def test_an_estimate_stores_and_calls_nothing(store, command, server):
    log_with(store, BUSY_AND_QUIET)
    found = command.forecast("--estimate", "--sample", 50, "--where", "topic=fine")
    assert [found[key] for key in ("sample", "conversations", "bot_calls", "judge_calls")] == [50, 50, 50, 100]
    assert (list_tasks(store), server.requests) == ([], [])


@pytest.mark.parametrize(
    ("flags", "said"),
    [(("--sample", 0), "from 1 to"), (("--from", "2030-01-01"), "no answered"), (("--against", "Gone"), "Gone")],
)
def test_what_cannot_run_is_refused(store, command, flags, said):
    log_with(store, asked(0, fine=1))
    assert said in command.forecast(*flags, exits=2)["error"]
    assert list_tasks(store) == []


def test_by_default_it_takes_the_last_seven_days_with_traffic(store, command):
    log_with(store, [each for n in (0, 1, 2, 4, 5, 6, 7, 9) for each in asked(n, fine=1)])
    found = command.forecast()
    assert (found["from"], found["to"], found["days"]) == (str(day(1)), str(day(9)), 7)


def test_a_test_set_that_disagrees_is_named(store, command, server):
    log_with(store, asked(0, spoilt=8, fine=4))
    Path("faq.csv").write_text("question,expected\n" + "".join(f"mended,answer {n}\n" for n in range(8)))
    for model in ("old", "new"):
        command("run", "faq.csv", "--bot-url", server.url, "--bot-model", model, "--bot-name", "Shop", *command.judge)
    (warning,) = command.forecast(exits=1)["warnings"]
    assert warning.startswith("The test set “faq” disagrees: usable moves +100.0 points on it, and -66.7")


def test_one_cap_covers_both_sides(store, command, server):
    log_with(store, asked(0, mended=40))
    found = command.forecast("--judge-price", "100000,0", "--max-cost", 10, exits=1)  # a call costs 1
    assert (found["status"], found["verdict"], len(server.calls("judge"))) == ("stopped", "unclear", 10)
    assert found["warnings"][0] == "The forecast has not finished."


def test_either_side_stands_for_both(store, server):
    log, gate = log_with(store, asked(0, fine=3)), threading.Event()
    server.handler = lambda request: gate.wait(30) and endpoints(request)
    judge = version_for(store, "judge", Endpoint(url=server.url, model="judge"), "judge")
    spec = Spec(log_id=log.bot_id, bot=pinned(save_old(store, server)), judge=pinned(judge))
    a, b = result_of(store, forecasting.forecast(store, spec)).forecast.task_ids
    until(lambda: server.requests)
    assert control.work_on(store, a) is control.work_on(store, b) is not None
    control.stop(store, a)
    gate.set()
    control.delete(store, a)
    assert (list_tasks(store), list_forecasts(store)) == ([], [])


def test_deleting_conversations_takes_their_replays(store, command):
    log = log_with(store, asked(0, fine=3, mended=2))
    task = command.forecast()["task"]
    delete_conversations(store, log, Selection(labels=("topic=mended",)))
    assert len(result_of(store, task).comparison.pairs) == 3
    delete_conversations(store, log, Selection(last=day(0)))
    assert (list_tasks(store), list_forecasts(store)) == ([], [])


def test_a_schedule_forecasts_and_alerts(store, command, server):
    log_with(store, asked(0, spoilt=8, fine=4))
    task = command.forecast(exits=1)["task"]
    command("schedules", "add", "Nightly", "--task", task)
    said = command("schedules", "run", "Nightly", exits=1)
    assert "A forecast on 12" in said
    assert "The forecast is that this version is worse." in said
    assert len(list_forecasts(store)) == 2


def test_a_schedule_keeps_to_the_version_that_was_called_a_test_system(store, command):
    log_with(store, asked(0, fine=3))
    task = command.forecast()["task"]
    following = command("schedules", "add", "Latest", "--task", task, "--json")["bot"]
    assert command("schedules", "add", "Acting", "--task", task, "--test-system", "--json")["bot"] == f"{following}@1"


def test_a_personal_filter_is_stored_as_the_logs_pseudonym(store, command):
    log = log_with(store, [*asked(0, {"email": "ann@example.com"}, fine=3), *asked(0, stuck=2)])
    typed = ("--where", "email=ann@example.com", "--where", "topic=fine")
    kept = [f"email={log.pseudonym('ann@example.com')}", "topic=fine"]
    found = command.forecast(*typed)
    assert (found["where"], found["paired"]) == (kept, 3)
    for name, flags in (("Typed", typed), ("Repeated", ())):
        assert command("schedules", "add", name, "--task", found["task"], *flags, "--json")["where"] == kept
