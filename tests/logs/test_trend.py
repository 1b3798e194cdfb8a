import random
from collections import Counter

import pytest
from msgspec.structs import replace
from sqlalchemy import text

from benchmarks.logs import coverage
from tests.logs.support import BAD, GOOD, at, conversation, day, ignored, judge, log_with, score, stored, traffic
from tests.support import error, scoring_of, serve_verdict, sessions_of
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.logs.changes import change_between
from turnscore.core.logs.drivers import drivers_of
from turnscore.core.logs.gates import usable_gate
from turnscore.core.logs.intake import add_conversations
from turnscore.core.logs.ratings import Scale, rating_in
from turnscore.core.logs.scoring import delete_conversations, today
from turnscore.core.logs.silence import silence_in
from turnscore.core.logs.trend import Counts, period_of, trend
from turnscore.core.schedules.alerts import fall_in
from turnscore.core.store.log_scores import ListFilter, listed
from turnscore.core.store.opinions import give_opinion
from turnscore.core.store.optimisations import add_optimisation, add_trials, examples_of, trial_key, trials_of
from turnscore.core.store.tasks import get_task, list_tasks, update_task
from turnscore.core.store.verifications import verify
from turnscore.core.values.authors import Person, acting_as
from turnscore.core.values.cases import Marks, ScriptTurn
from turnscore.core.values.evidence import Evidence, Passage
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import LogTurn, Selection
from turnscore.core.values.optimisations import Example
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.values.scores import Verdict
from turnscore.core.workspace import default_rule, set_team_zone

WEEK_1, WEEK_2 = Selection(day(0), day(6)), Selection(day(7), day(13))


def test_a_week_weighs_each_day_by_its_traffic(store):
    log = log_with(store, traffic(0, 90, 0) + traffic(1, 0, 10) + traffic(7, 3, 0))
    task_id = score(store, log, WEEK_1, sample=10)
    first, second = trend(store, log, "week")
    assert (first.start, first.conversations, first.scored) == (day(0), 100, 20)
    assert first.usable.value == first.high_usable.value == pytest.approx(0.9)
    assert first.usable.effective_size == pytest.approx(100**2 / (10 * 9**2 + 10))
    assert (
        second.summary | {"period": "2026-12-14", "conversations": 3, "scored": 0, "usable_rate": None}
        == second.summary
    )
    assert get_task(store, task_id).name == "Shop · 2026-12-07 – 2026-12-08"


def test_a_sample_is_random_and_asking_again_takes_only_what_is_lacking(store):
    log = log_with(store, traffic(0, 60, 60))
    assert 5 < Counter(each.score for each in sessions_of(store, score(store, log, sample=30)))[2] < 25
    assert score(store, log, sample=30) is None
    assert len(sessions_of(store, score(store, log, sample=40))) == 10
    assert len(sessions_of(store, score(store, log))) == 80
    assert (period_of(store, log).scored, period_of(store, log).usable.value) == (120, 0.5)


def test_conversations_that_come_after_the_sample_weigh_as_their_number(store):
    log = log_with(store, traffic(0, 20, 0))
    score(store, log, sample=20)
    add_conversations(store, log, traffic(0, 0, 180, name="late"))
    score(store, log, sample=20)
    assert period_of(store, log).usable.value == pytest.approx(0.1)


def test_failures_are_gaps_until_they_are_scored_and_a_grown_conversation_counts_once(store, serve):
    failing = {"on": True}
    server = serve(lambda request: error(500, "no") if failing["on"] and "Sorry" in request.last else judge(request))
    talks = [conversation("a", ("Q", GOOD)), conversation("b", ("Q", BAD)), conversation("c", ("Anyone?", None))]
    log = log_with(store, talks)
    score(store, log, url=server.url)
    period = period_of(store, log)
    assert (period.conversations, period.scored, period.missing, period.unanswered) == (3, 1, 1, 1)
    failing["on"] = False
    add_conversations(store, log, [conversation("c", ("Anyone?", BAD))])
    score(store, log, url=server.url)
    period = period_of(store, log)
    assert (period.scored, period.missing, period.usable.value) == (3, 0, pytest.approx(1 / 3))


def test_missing_scores_weigh_as_their_days_traffic(store, serve):
    log = log_with(store, traffic(0, 2, 0) + traffic(1, 0, 18))
    server = serve(lambda request: error(400, "no") if "Sorry" in request.last else judge(request))
    task_id = score(store, log, sample=2, url=server.url)
    assert [usable_gate(store, log, task_id, limit).passed for limit in (0.1, 0.11)] == [True, False]


def test_a_conversation_that_grew_is_scored_again(store):
    (first,) = traffic(0, 1, 0)
    log = log_with(store, [first])
    score(store, log)
    add_conversations(store, log, [replace(first, turns=first.turns + traffic(0, 0, 1)[0].turns)])
    (session,) = sessions_of(store, score(store, log))
    period = period_of(store, log)
    assert (period.scored, period.high_usable.value, session.bot_turns) == (1, 0, 2)


def test_a_hand_over_with_no_words_is_a_reply(store, serve):
    turn = LogTurn(ScriptTurn("A person, please", evidence=Evidence(handed_over=True)))
    log = log_with(store, [replace(conversation("a", ("Q", None)), turns=(turn,))])
    score(store, log, url=serve(judge).url)
    assert (period_of(store, log).scored, period_of(store, log).unanswered) == (1, 0)


def test_reviewing_leaves_the_trend_alone_and_counts_in_the_gate(store):
    log = log_with(store, traffic(0, 0, 4))
    task_id = score(store, log)
    verify(store, task_id, 1, Marks(2))
    verify(store, task_id, 2, Marks(), excluded=True)
    assert (period_of(store, log).scored, period_of(store, log).usable.value) == (3, 0)
    assert period_of(store, log, verified=True).usable.value == pytest.approx(1 / 3)
    assert score(store, log) is None


def test_a_day_that_a_change_of_zone_made_of_two_samples_weighs_each_by_its_chance(store):
    evening = [replace(each, time=at(0, minute=11 * 60)) for each in traffic(0, 20, 0)]
    log = log_with(store, evening + traffic(1, 0, 180))
    score(store, log, sample=20)
    set_team_zone(store, "Asia/Shanghai")
    (both,) = trend(store, log)
    assert (both.scored, both.usable.value) == (40, pytest.approx(0.1))


def test_the_key_content_judge_alone_is_refused_with_what_is_needed(store):
    log = log_with(store, [conversation("a", ("Q", GOOD))])
    with pytest.raises(UserError, match="Choose a judge model, or a rule with checks"):
        score(store, log)
    assert not list_tasks(store)


def test_days_follow_the_teams_zone(store):
    log = log_with(store, [conversation("a", ("Q", GOOD), time=at(6, minute=10 * 60))])
    assert trend(store, log, "week")[0].start == day(0)
    set_team_zone(store, "Asia/Shanghai")
    assert trend(store, log, "week")[0].start == day(7)


def test_a_split_stands_against_the_users_ratings(store):
    log = log_with(
        store, traffic(0, 6, 0, "a", channel="web", rating="5") + traffic(0, 1, 3, "b", channel="app", rating="2")
    )
    score(store, log)
    split = Counts(store, log, field="channel").by_value()
    assert {name: (each.usable.value, each.satisfied.value) for name, each in split.items()} == {
        "web": (1, 1),
        "app": (0.25, 0),
    }
    assert period_of(store, log).satisfied.value == 0.6
    assert period_of(store, log, Selection(labels=("channel=app",))).conversations == 4


def test_both_ends_of_a_scale_in_words_are_read():
    scales = {"很满意": "很不满意", "比較滿意": "不太滿意", "有幫助": "沒幫助", "Very good": "Very poor"}
    for pair in scales.items():
        assert [Scale(1).is_pleased(rating_in({"满意度": word})) for word in pair] == [True, False]


def test_a_scale_that_cannot_be_told_gives_no_rate(store):
    for top, rate in {1: 0.5, 3: None, 5: 0.5, 7: None, 10: 0.5, 20: None, 100: 0.5}.items():
        log = log_with(store, traffic(0, 1, 0, "a", rating=str(top)) + traffic(0, 1, 0, rating="0"), name=str(top))
        assert period_of(store, log).summary["satisfied_rate"] == rate


def test_commands_say_what_a_rate_leaves_out(store, capsys, tmp_path):
    quick = [conversation(str(n), ("Q", BAD), time=at(n)) for n in (0, 2)]
    log_with(store, quick + traffic(0, 1, 0) + ignored(1, 1))
    for command in (["score", "--check", "not-contains: refund"], ["trend"]):
        assert execute(["logs", *command, "--bot", "Shop"], Terminal(), store) == 0
        notes = capsys.readouterr().err
        assert "Only the checks were tested in 2 conversations" in notes
        assert ("2 of 3 days" in notes) == ("score" in command)
    assert execute(["export", "1", "-o", str(tmp_path / "report.html")], Terminal(), store) == 0
    assert "Only the checks were tested in 2 conversations" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_gate_does_not_pass_on_old_scores_while_the_log_is_silent(store, capsys):
    def status(*flags):
        return execute(["logs", "score", "--bot", "Shop", "--min-usable", "0.9", *flags], Terminal(), store)

    start = (today(log_with(store, [])) - day(0)).days - 5
    log = log_with(store, traffic(start, 12, 0))
    assert [status(), status()] == [0, 0]  # an old file, and a second try
    update_task(store, list_tasks(store)[0].id, created_at=at(start + 1))
    assert [status(), status("--to", str(day(start)))] == [1, 0]
    add_conversations(store, log, traffic(start + 1, 12, 0) + ignored(start + 2, 9))
    assert status() == 1 and "replied in 0 of 9" in capsys.readouterr().err


def test_a_small_logs_quiet_night_and_an_offices_weekend_are_no_silence(store):
    small = log_with(store, [each for n in range(7) for each in traffic(n, 2, 0)] + ignored(8, 1))
    office = log_with(store, [each for n in range(12) if n % 7 < 5 for each in traffic(n, 10, 0)], name="Office")
    for log, last_quiet in ((small, 10), (office, 13)):
        assert [bool(silence_in(store, log, day(n), day(n))) for n in (last_quiet, last_quiet + 1)] == [False, True]


def unretrieved(talk):
    said = replace(talk.turns[0].said, evidence=Evidence((Passage("We open at nine."),)))
    return replace(talk, turns=(LogTurn(said),))


def test_a_fall_is_traced_to_its_field_and_its_cause(store):
    talks = traffic(0, 45, 5, "w", channel="web") + traffic(0, 45, 5, "a", channel="app")
    talks += traffic(7, 45, 5, "w", channel="web") + list(map(unretrieved, traffic(7, 10, 40, "a", channel="app")))
    noise = random.Random(1)
    log = log_with(store, [replace(each, fields=each.fields | {"shop": noise.choice("xyz")}) for each in talks])
    score(store, log)
    change = change_between(*trend(store, log, "week"))
    assert (change.verdict, change.usable.difference) == ("worse", pytest.approx(-0.35))
    assert change.usable.interval.high < 0 and change.usable.p < 0.001
    cause, field = drivers_of(store, log, WEEK_1, WEEK_2)
    assert (field.name, field.effect, field.rates) == ("channel=app", pytest.approx(-0.35), pytest.approx((0.9, 0.2)))
    assert (cause.trait, cause.name, cause.shares) == ("causes", "not_retrieved", pytest.approx((0, 0.4)))
    assert len(listed(store, log, WEEK_2, ListFilter((0,), causes="not_retrieved"))) == 40


def test_a_fall_in_the_high_usable_rate_alone_is_worse_and_is_traced(store, serve):
    def week(number, basic):
        turns = {n: ("Q", "Roughly." if n % 2 and n < 2 * basic else GOOD) for n in range(80)}
        return [conversation(f"{number}-{n}", each, time=at(number), app=str(n % 2)) for n, each in turns.items()]

    log = log_with(store, week(0, 2) + week(7, 30))
    score(store, log, url=serve(lambda request: serve_verdict(request, 1 if "Roughly" in request.last else 2)).url)
    change = change_between(*trend(store, log, "week"))
    assert (change.verdict, change.usable.difference, change.leading.difference) == ("worse", 0, pytest.approx(-0.35))
    assert [each.name for each in drivers_of(store, log, WEEK_1, WEEK_2, change.leading.least)] == ["app=1"]
    assert "High-usable rate: down from 97.5% to 62.5%" in str(fall_in(change, 31))


def test_more_traffic_in_a_weak_group_accounts_for_a_fall(store):
    talks = traffic(0, 90, 0, "w", channel="web") + traffic(0, 2, 8, "a", channel="app")
    log = log_with(store, talks + traffic(7, 50, 0, "w", channel="web") + traffic(7, 10, 40, "a", channel="app"))
    score(store, log)
    (driver,) = drivers_of(store, log, WEEK_1, WEEK_2)
    assert (driver.name, driver.shares) == ("channel=app", pytest.approx((0.1, 0.5)))


def test_what_accounts_for_a_fall_has_the_logs_own_shares_and_the_tables_rates(store):
    talks = [each for n in (0, 1, 7, 8) for each in traffic(n, 130 + 20 * n, 5, "w", channel="web")]
    for n, good, bad in ((0, 40, 5), (1, 60, 15), (7, 30, 90), (8, 5, 60)):
        talks += traffic(n, good, bad, "a", channel="app")
    log = log_with(store, talks)
    score(store, log, sample=60)
    (driver,) = drivers_of(store, log, WEEK_1, WEEK_2)
    table = [Counts(store, log, week, "channel").by_value()["app"].usable.value for week in (WEEK_1, WEEK_2)]
    assert (driver.shares, driver.rates) == (pytest.approx((120 / 410, 185 / 755)), pytest.approx(table))


def test_periods_scored_by_different_rules_get_no_verdict(store):
    log = log_with(store, traffic(0, 30, 0) + traffic(7, 0, 30))
    score(store, log, WEEK_1)
    score(store, log, WEEK_2, rule=default_rule(store, "zh-CN"))
    change = change_between(*trend(store, log, "week"))
    assert change.verdict == "unclear" and "Different rules or judges" in str(change.why_no_verdict[0])


def test_deleting_takes_the_copies_in_tasks_too(store):
    log = log_with(
        store, traffic(0, 2, 0, user="ann") + traffic(7, 1, 0, user="ann") + traffic(7, 0, 1, "b", user="bo")
    )
    old, new = score(store, log, WEEK_1), score(store, log, WEEK_2)
    examples = [Example(new, s.number, s.case_key, s.transcript, Marks(2)) for s in sessions_of(store, new)]
    learning = add_optimisation(store, default_rule(store), KEY_CONTENT_JUDGE, examples, 0)
    add_trials(store, learning, [(new, trial_key("old", each), Verdict()) for each in examples])
    for each in examples:
        verify(store, new, each.number, Marks(2))
        with acting_as(Person("colleague", admin=False)):
            give_opinion(store, scoring_of(store, new), each.number, Marks(1, each.transcript.turns[0].reply))
    assert delete_conversations(store, log, Selection(labels=("user=ann",))) == 3
    (kept,) = examples_of(store, learning)
    assert (kept.transcript.turns[0].reply, list(trials_of(store, learning))) == (BAD, [trial_key("old", kept)])
    assert store.rows(text("SELECT reason FROM opinions")) == [(BAD,)]
    assert (
        [each.id for each in stored(store, log)] == [each.session_id for each in sessions_of(store, new)] == ["b-7-0"]
    )
    assert old not in [task.id for task in list_tasks(store)]
    assert [(each.start, each.scored) for each in trend(store, log)] == [(day(7), 1)]


def test_the_interval_covers_the_true_rate():
    assert min(coverage(trials=200).values()) >= 0.93
