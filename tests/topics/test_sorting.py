import json
import threading

import pytest

from benchmarks.topics import adjusted_rand_index, marks
from tests.logs.support import at, conversation, day, judge, log_with, score, stored
from tests.support import error, until
from tests.topics.support import asking, find, model_at, sorter
from turnscore.core.actions import running
from turnscore.core.actions.choices import Choices, applying
from turnscore.core.actions.topics import find_topics
from turnscore.core.background.lifecycle import all_running, resume_all
from turnscore.core.logs.intake import add_conversations, find_log
from turnscore.core.logs.trend import period_of
from turnscore.core.store.topics import list_topics
from turnscore.core.topics import editing
from turnscore.core.topics.asking import sketch
from turnscore.core.topics.finding import latest_run
from turnscore.core.topics.ranking import rank
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Selection
from turnscore.core.values.specs import Spec


def sizes(store, log, days=Selection()):
    return {each.name: each.period.conversations for each in rank(store, log, days).rows}


def topics_by_id(store, log):
    return {each.id: each.fields.get("topic") for each in stored(store, log)}


def test_topics_are_ranked_by_what_they_cost_and_a_second_run_asks_nothing(store, serve):
    log, server = (
        log_with(store, asking("Returns", 0, 16, 4) + asking("Fans", 0, 1, 5) + asking("Noise", 0, 2)),
        serve(sorter),
    )
    score(store, log)
    assert find(store, log, server).conversations == 28
    rows = [each.record for each in rank(store, log).rows]
    assert [(row["topic"], row["conversations"], row["unusable"]) for row in rows] == [
        ("Fans", 6, 5),
        ("Returns", 20, 4),
        (None, 2, 0),
    ]
    assert rows[1]["low"] < rows[1]["usable_rate"] == 0.8 < rows[1]["high"] and rows[2]["unsorted"] == 0
    assert "About Fans." in server.requests[-1].last
    assert find(store, log, server).is_empty and len(server.requests) == 2


def test_a_sample_is_weighed_by_its_days_traffic(store, serve):
    log = log_with(store, asking("Returns", 0, 90) + asking("Returns", 1, 0, 10) + asking("Fans", 2, 0, 20))
    score(store, log, sample=10)
    assert find(store, log, serve(sorter), sample=10).conversations == 30
    returns = next(each for each in rank(store, log).topics if each.name == "Returns")
    assert (returns.period.conversations, returns.share.value, returns.unusable) == pytest.approx((100, 100 / 120, 10))
    assert returns.usable == period_of(store, log, Selection(labels=("topic=Returns",))).usable
    add_conversations(store, log, asking("Late", 2, 7))
    assert rank(store, log).rest.unsorted == 7


def test_a_failed_batch_is_unsorted_until_the_next_run(store, serve):
    log = log_with(store, asking("Returns", 0, 90))
    find(
        store,
        log,
        serve(lambda r: error(400, "no") if "groups" in r.data and len(r.data["items"]) == 10 else sorter(r)),
    )
    ranking = rank(store, log)
    assert (ranking.rest.unsorted, latest_run(store, log)[0].status) == (10, "failed")
    assert str(ranking.caveats[0]) == "Not sorted into topics: 10 (11.1%)."
    assert find(store, log, serve(sorter)).conversations == 10 and sizes(store, log) == {"Returns": 90}


def test_it_keeps_to_its_budget(store, serve):
    log, server = log_with(store, asking("Returns", 0, 90)), serve(sorter)
    find(store, log, server, budget=2)
    assert (len(server.requests), latest_run(store, log)[0].failure.cause) == (2, Cause.BUDGET)


def test_a_topic_is_new_only_if_the_weeks_before_lack_it_when_sorted_again(store, serve):
    def unwilling(request):
        return sorter(request) if "known" not in request.data else json.dumps({"groups": []})

    log = log_with(store, asking("Returns", 0, 60))
    find(store, log, serve(sorter))
    add_conversations(store, log, asking("Lamps", 1, 15))
    find(store, log, serve(unwilling))
    add_conversations(store, log, asking("Returns", 14, 40) + asking("Lamps", 14, 15) + asking("Fans", 14, 15))
    find(store, log, serve(sorter), days=Selection(day(14), day(14)))
    assert {each.name: each.mark for each in rank(store, log).topics} == {"Returns": None, "Lamps": None, "Fans": "new"}
    assert sizes(store, log, Selection(day(1), day(1))) == {"Lamps": 15}


def test_nothing_is_new_while_the_weeks_before_wait_to_be_sorted_again(store, serve):
    log = log_with(
        store, asking("Old", 0, 40, topic="Old") + asking("A", 0, 40, topic="A") + asking("B", 14, 30, topic="B")
    )
    assert rank(store, log).topics[0].mark == "new"
    editing.delete_topic(store, log, "Old")
    assert rank(store, log).topics[0].mark != "new"


def test_the_teams_edits_last_through_imports_and_runs(store, serve):
    given = asking("a", 0, 1, topic="Refund") + asking("b", 0, 1, topic="Refunds") + asking("c", 0, 1, topic="Refunds")
    log, server = log_with(store, given + asking("Fans", 0, 6)), serve(sorter)
    find(store, log, server)
    editing.merge_topic(store, log, "refund", "Refunds")
    editing.change_topic(store, log, "Refunds", "Money back")
    editing.correct(store, log, editing.keys_of(store, log, ["c-0-0"]), "Fans")
    editing.delete_topic(store, log, "Fans")
    editing.add_topic(store, log, "Lamps", "Lights.")
    editing.correct(store, log, editing.keys_of(store, log, ["b-0-0"]), "Lamps")
    add_conversations(store, log, asking("b", 0, 1, topic="Refunds", channel="app") + asking("d", 0, 1, topic="Refund"))
    find(store, log, server)
    assert sizes(store, log) == {"Money back": 2, "Lamps": 1, None: 7}
    assert [each.name for each in list_topics(store, log)] == ["Money back", "Lamps"]
    with pytest.raises(UserError, match="already in use"):
        editing.change_topic(store, log, "Lamps", "money back")


def test_a_run_goes_on_after_a_restart_and_follows_a_rename(store, serve):
    log, gate = log_with(store, asking("Fans", 0, 3)), threading.Event()
    server = serve(lambda request: ("groups" not in request.data or gate.wait()) and sorter(request))
    _, work = find_topics(store, log, judge=model_at(server))
    until(lambda: len(server.requests) == 2)
    editing.change_topic(store, log, "Fans", "Cooling")
    work.stop.set()
    gate.set()
    work.finished.wait()
    resume_all(store)
    until(lambda: latest_run(store, log)[0].status == "done")
    assert sizes(store, log) == {"Cooling": 3}


def test_scoring_sorts_too_once_that_is_switched_on_for_a_tenth_of_the_cost(store, serve):
    def scored(number):
        talks = [
            conversation(
                f"{number}-{n}",
                (f"Fans like model {number}-{n}: quiet enough for a bedroom?", "Yes."),
                time=at(number),
            )
            for n in range(60)
        ]
        add_conversations(store, log, talks)
        with applying(store, Choices(judge=model_at(server)), Spec(type="recorded", log_id=log.bot_id)) as spec:
            running.score_log(store, spec, Selection(day(number), day(number)))
        until(lambda: not all_running(store))

    log, server = log_with(store, []), serve(lambda r: judge(r) if "conversation" in r.data else sorter(r))
    scored(-40)
    assert sizes(store, log) == {None: 60}
    editing.keep_up(store, log, True)
    scored(0)
    assert sizes(store, find_log(store, "Shop")) == {"Fans": 60}
    judging, sorting = (
        [len(str(r.body)) for r in server.requests[60:] if ("items" in r.data) == sorts] for sorts in (False, True)
    )
    assert (len(judging), len(sorting)) == (60, 2) and sorting[-1] < sum(judging) / 10


def test_a_long_conversation_is_shown_by_the_users_first_messages():
    talk = conversation("a", ("Hi", "Hello"), ("My fan\nrattles " * 99, "Sorry"), *[("More", "Yes")] * 9)
    assert sketch(talk.case).startswith("Hi / My fan rattles") and len(sketch(talk.case)) < 260


def test_the_marks_find_a_planted_topic_and_leave_steady_traffic_alone():
    for name, share in marks(weeks=200).items():
        assert share >= 0.8 if name.startswith("planted") else share <= 0.05, name


def test_the_adjusted_rand_index_matches_a_published_example():
    assert adjusted_rand_index([(0, 0), (0, 0), (1, 1), (1, 2)]) == pytest.approx(4 / 7)
